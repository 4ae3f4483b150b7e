//! The interpreter.
//!
//! An instance is a tree of frames, one for each activity under way. A frame that can go on is a
//! task in the [`world`]'s queue, and the schedule picks among those. Instances never touch each
//! other: messages, answers and timers all pass through that queue.
//!
//! A [`Stepper`] does one task. It keeps to control, and has two helpers with state of their own:
//! [`data::View`] reads and writes values, and [`order::Sequencing`] keeps links and isolation.

mod activities;

mod compensation;

mod data;
mod events;

mod faults;
mod frames;
mod inbox;

#[cfg(feature = "soap")]
mod live;
mod messages;
mod observe;

mod order;
mod routing;
mod scopes;
mod state;
mod step;

mod waits;
mod world;

use crate::fault::{Abort, Cause, Fallible, Stop, Wait};
use crate::trace::Trace;
use crate::{Answer, Message, Partners, Port, Program, Settings};
pub(crate) use data::{build_literal, habits, written};
pub(crate) use observe::{Known, Listener};

use frames::Frames;
use slab::Slab;
use state::{Caller, Delivery, Instance};
use std::time::Duration;
use step::Stepper;

use world::{Running, Task, World};
#[cfg(feature = "soap")]
pub(crate) use {data::ADDRESSING, live::correlation_values};

/// One execution of a [`Program`], with any number of instances.
///
/// Nothing happens until a method lets it. After a [`Stop`], each of those returns that stop.
///
/// ```no_run
/// use emtf_dataflow::{Message, NoPartners, Program, Run, Schedule, Settings};
///
/// let program = Program::load(&["reminder.bpel"], &Default::default())?;
/// let mut settings = Settings::default();
/// settings.schedule = Schedule::Reversed;
/// let mut run = Run::new(&program, NoPartners, settings);
/// run.send(program.port(None, None, "start")?, Message::new());
/// run.advance(std::time::Duration::from_secs(24 * 3600))?;
/// assert_eq!(run.live_instances(), 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Where messages go
///
/// - A message waits until an activity takes it. It goes to the instance whose correlation values
///   it has. Where no set decides, a callback goes to the instance that asked for it, and any other
///   message to the oldest instance that waits. A caller need not take its callback.
/// - A message that could both start an instance and continue one starts none until the live
///   instances all wait.
/// - A call goes to its partner link's present endpoint. A copy may set that from a WS-Addressing
///   reference, a `soap:address` or a bare URL. No address is ever contacted: one that names a
///   loaded process reaches it, and any other is shown to the partners.
/// - A fault that ends an instance goes to every caller whose request is still open.
pub struct Run<'p, P> {
    program: &'p Program,
    partners: P,
    instances: Slab<(Frames, Instance)>,
    world: World,
    stopped: Option<Stop>,
    /// The key of the instance that the last task was for.
    running: Option<usize>,
}

/// A message that was sent to a [`Run`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Request(u64);

impl<'p, P: Partners> Run<'p, P> {
    /// A run in which nothing has happened yet.
    pub fn new(program: &'p Program, partners: P, settings: Settings) -> Self {
        Self {
            program,
            partners,
            instances: Slab::new(),
            world: World::new(settings),
            stopped: None,
            running: None,
        }
    }

    /// Queues a message for a port of this program. It waits there until an instance takes it.
    pub fn send(&mut self, port: Port, message: Message) -> Request {
        let request = Request(self.world.serial());
        self.world.post(Delivery {
            port,
            message,
            caller: Caller::Outside(request),
            sender: None,
            addressee: None,
            reply_to: None,
        });
        request
    }

    /// Goes on until everything waits. No time passes.
    ///
    /// # Errors
    ///
    /// The run stopped.
    pub fn settle(&mut self) -> Result<(), Stop> {
        if let Some(stop) = &self.stopped {
            return Err(stop.clone());
        }
        while let Some(task) = self.world.next_task() {
            if let Err(abort) = self.perform(task) {
                let cause = match abort {
                    Abort::Stop(cause) => *cause,
                    Abort::Fault(fault) => Cause::Invalid(fault.to_string()),
                };
                let at = self.world.at;
                let location = at.map(|at| self.program.location(at)).unwrap_or_default();
                return Err(self
                    .stopped
                    .insert(Stop {
                        cause,
                        at,
                        location,
                    })
                    .clone());
            }
        }
        Ok(())
    }

    /// Lets this much time pass, and fires each timer that falls due.
    ///
    /// # Errors
    ///
    /// The run stopped.
    pub fn advance(&mut self, time: Duration) -> Result<(), Stop> {
        let end = self.world.after(time);
        self.settle()?;
        while self.world.fire_timers(end) {
            self.settle()?;
        }
        self.world.monitor.now = end;
        Ok(())
    }

    /// Lets time pass until something holds, and says whether it came to hold.
    ///
    /// # Errors
    ///
    /// The run stopped.
    pub fn advance_until(&mut self, mut done: impl FnMut(&Self) -> bool) -> Result<bool, Stop> {
        loop {
            self.settle()?;
            if done(self) {
                return Ok(true);
            }
            if !self.world.fire_timers(i64::MAX) {
                return Ok(false);
            }
        }
    }

    /// Lets time pass until a request has its answer, and takes that.
    ///
    /// # Errors
    ///
    /// The run stopped, or is in a deadlock. After a deadlock it can go on with other messages.
    pub fn await_answer(&mut self, request: Request) -> Result<Answer, Stop> {
        self.advance_until(|run| run.answer(request).is_some())?;
        self.take_answer(request).ok_or_else(|| Stop {
            cause: Cause::Deadlock(self.waits()),
            at: None,
            location: String::new(),
        })
    }

    /// The answer to a request, if it has come.
    pub fn answer(&self, request: Request) -> Option<&Answer> {
        self.world.answers.get(&request)
    }

    /// Like [`Self::answer`], and forgets it.
    pub fn take_answer(&mut self, request: Request) -> Option<Answer> {
        self.world.answers.remove(&request)
    }

    /// What each branch waits for, and each message that nothing has taken.
    pub fn waits(&self) -> Vec<Wait> {
        waits::describe(self.program, &self.instances, &self.world)
    }

    /// Why the run cannot go on, if it cannot.
    pub fn stopped(&self) -> Option<&Stop> {
        self.stopped.as_ref()
    }

    /// How many instances have begun and not ended.
    pub fn live_instances(&self) -> usize {
        self.instances.len()
    }

    /// The simulated time since the run began.
    pub fn elapsed(&self) -> Duration {
        self.world.elapsed()
    }

    /// The time until the next timer is due.
    pub fn next_timer(&self) -> Option<Duration> {
        self.world.next_timer()
    }

    /// What has happened.
    pub fn trace(&self) -> &Trace {
        &self.world.trace
    }

    /// How much of [`crate::Budget::work`] it has used.
    pub(crate) fn work(&self) -> u64 {
        self.world.monitor.work()
    }

    /// Takes the trace and renews the budget, so that a run can go on in level memory.
    pub fn take_trace(&mut self) -> Trace {
        self.world.renew();
        std::mem::take(&mut self.world.trace)
    }

    /// The partners that it was given.
    pub fn partners(&self) -> &P {
        &self.partners
    }

    /// The partners that it was given, to change them.
    pub fn partners_mut(&mut self) -> &mut P {
        &mut self.partners
    }

    pub(crate) fn count_identifiers_from(&mut self, last: u64) {
        (self.world.identifiers, self.world.instance_ids_from) = (last, last);
    }

    fn perform(&mut self, task: Task) -> Fallible<()> {
        self.running = match &task {
            Task::Resume(handle) | Task::Answer(handle, _) => Some(handle.instance),
            Task::Route { .. } => None,
        };
        self.world.count_steps(1)?;
        let (handle, answer) = match task {
            Task::Route { port, idle } => return self.route(port, idle),
            Task::Resume(handle) => (handle, None),
            Task::Answer(handle, answer) => (handle, Some(answer)),
        };
        // A frame may have been terminated since its task was queued.
        let instance = self.instances.get(handle.instance);
        if !instance.is_some_and(|(frames, _)| frames.is_alive(handle)) {
            return Ok(());
        }
        self.step(handle.instance, |step| {
            let outcome = match answer {
                Some(answer) => step.answered(handle.frame, answer),
                None => step.resume(handle.frame),
            };
            step.recover(handle.frame, outcome)
        })
    }

    /// Works on an instance, and clears it away if that ends it.
    fn step(
        &mut self,
        key: usize,
        work: impl FnOnce(&mut Stepper<'_, 'p>) -> Fallible<()>,
    ) -> Fallible<()> {
        self.running = Some(key);
        let (program, (frames, instance)) = (self.program, &mut self.instances[key]);
        self.world.running = Running {
            process: instance.process,
            number: instance.number,
        };
        let (process, plan) = (
            &program.project.processes[instance.process],
            &program.plans[instance.process],
        );
        let mut step = Stepper {
            program,
            process,
            plan,
            frames,
            instance,
            world: &mut self.world,
            partners: &mut self.partners,
        };
        work(&mut step)?;
        if let Some(ending) = step.instance.ending.take() {
            step.close(ending);
            self.instances.remove(key);
        }
        Ok(self.world.monitor.spend(0)?)
    }
}
