//! Oracle's fault policies, which see a partner's fault before the process does.

use crate::exec::Stepper;
use crate::exec::data::View;
use crate::exec::state::*;
use crate::exec::world::Task;
use crate::fault::{Abort, Fallible, Fault};
use crate::trace::Ending;
use emtf_bpel::model::{Call, Recovery};
use std::sync::Arc;
use std::time::Duration;

/// An action, by the position of its policy among those of the call and its own in that policy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ChosenAction {
    policy: usize,
    action: usize,
}

/// A `retry` action that is under way.
#[derive(Clone, Copy)]
pub(super) struct Retrying {
    chosen: ChosenAction,
    /// How often it has made the call again.
    done: u32,
}

impl Stepper<'_, '_> {
    /// Goes on with a call that has faulted. Unless a policy takes the fault, it is raised.
    pub fn call_failed(&mut self, frame: FrameId, call: &Call, fault: Fault) -> Fallible<()> {
        let chosen = (self.data(frame))
            .noting_comparisons(call.site, |view| action_for(view, call, &fault))?;
        match chosen
            .map(|chosen| self.follow(frame, call, chosen))
            .transpose()?
        {
            Some(Next::Done) => Ok(()),
            Some(Next::GoOn) | None => Err(fault.into()),
        }
    }

    /// Takes the action that follows a retry which has succeeded. Says whether the process goes on.
    pub fn call_succeeded(&mut self, frame: FrameId, call: &Call) -> Fallible<bool> {
        let Some(Retrying { chosen, .. }) =
            self.frames.pending(frame).and_then(|it| it.retrying.take())
        else {
            return Ok(true);
        };
        let policy = self.process.policies_of(call).nth(chosen.policy);
        let next = policy.and_then(|policy| match policy.actions[chosen.action] {
            Recovery::Retry(retry) => retry.on_success,
            _ => None,
        });
        next.map_or(Ok(true), |action| {
            Ok(self.follow(frame, call, ChosenAction { action, ..chosen })? == Next::GoOn)
        })
    }

    /// Takes an action, and those that it leads to.
    fn follow(&mut self, frame: FrameId, call: &Call, first: ChosenAction) -> Fallible<Next> {
        let Some(policy) = self.process.policies_of(call).nth(first.policy) else {
            return Ok(Next::GoOn);
        };
        let mut next = Some(first.action);
        while let Some(action) = next {
            // Actions may name each other in a circle.
            self.world.count_steps(1)?;
            next = match &policy.actions[action] {
                Recovery::Rethrow => return Ok(Next::GoOn),
                Recovery::Abort => return Ok(self.abort()),
                Recovery::HumanIntervention => None,
                Recovery::Opaque(name) => return Err(Abort::opaque(name)),
                Recovery::Java { returns, otherwise } => {
                    let result = self.choice_of(frame, "javaAction")?;
                    let named = returns
                        .iter()
                        .find(|(value, _)| Some(&**value) == result.as_deref());
                    named.map(|(_, action)| *action).or(*otherwise)
                }
                Recovery::Retry(retry) => {
                    let chosen = ChosenAction { action, ..first };
                    let earlier = self.frames.pending(frame).and_then(|it| it.retrying);
                    let done = earlier
                        .filter(|it| it.chosen == chosen)
                        .map_or(0, |it| it.done);
                    if done < retry.count {
                        let factor = if retry.backs_off {
                            2_u64.saturating_pow(done)
                        } else {
                            1
                        };
                        let seconds = u64::from(retry.interval).saturating_mul(factor);
                        return Ok(self.call_again(
                            frame,
                            seconds,
                            Some(Retrying {
                                chosen,
                                done: done + 1,
                            }),
                        ));
                    }
                    retry.on_failure
                }
            };
        }
        // What no action settles is left to an operator.
        Ok(
            match self.choice_of(frame, "humanIntervention")?.as_deref() {
                Some("retry") => self.call_again(frame, 0, None),
                Some("rethrow") => Next::GoOn,
                _ => self.abort(),
            },
        )
    }

    /// What the stub of an action chooses. One that faults chooses nothing, since only the
    /// partner's own fault can get to the process.
    fn choice_of(&mut self, frame: FrameId, action: &str) -> Fallible<Option<Arc<str>>> {
        match self.data(frame).stubbed(action) {
            Err(Abort::Fault(_)) => Ok(None),
            result => Ok(Some(result?.string())),
        }
    }

    fn abort(&mut self) -> Next {
        self.instance.ending = Some(Ending::Exited);
        Next::Done
    }

    fn call_again(&mut self, frame: FrameId, seconds: u64, retrying: Option<Retrying>) -> Next {
        let number = self.world.serial();
        if let Some(pending) = self.frames.pending(frame) {
            (pending.number, pending.held, pending.retrying) = (number, 0, retrying);
        }
        let (due, handle) = (
            self.world.after(Duration::from_secs(seconds)),
            self.frames.handle(frame),
        );
        self.frames[frame].timer = self.world.set_timer(due, Task::Resume(handle));
        Next::Done
    }
}

/// That of the first condition which a fault meets, in any policy of its call.
fn action_for(view: &mut View, call: &Call, fault: &Fault) -> Fallible<Option<ChosenAction>> {
    for (policy, own) in view.process.policies_of(call).enumerate() {
        for condition in own.conditions.iter().filter(|it| it.is_for(&fault.name)) {
            let test = condition.test.as_ref();
            if test.map_or(Ok(true), |test| view.holds_of(test, fault))? {
                let action = condition.action;
                return Ok(Some(ChosenAction { policy, action }));
            }
        }
    }
    Ok(None)
}

/// What a policy leaves for the process to do.
#[derive(PartialEq, Eq)]
enum Next {
    /// It gets the fault or the answer.
    GoOn,
    /// Nothing: the call is made again, or the instance has ended.
    Done,
}
