//! Makes one run of two that each got to one end of an open pair.
//!
//! A turn that is new only on the way from one end to the other is no new feature, so the search
//! would not keep the run that took it. That is usual between processes: one run has passed a
//! Mediator's filter, and another has found a deep branch of the process behind it.

use super::feature::Feature;
use super::solve::{self, Aim};
use super::trial::Trial;
use super::{OutOfRuns, Worker};
use crate::generate::data::{Choice, Chosen, Domain, Filling, Input, Move, NewValue};
use std::sync::Arc;

/// At how many comparisons a run is steered.
const MOST_TURNS: usize = 8;

/// One end of a pair, and a run that got there.
#[derive(Clone)]
pub struct Reached<'p> {
    pub process: u32,
    pub feature: Feature,
    pub trial: Arc<Trial<'p>>,
}

/// Gives the `host` the choices of the `guide`, and steers it wherever it still leaves the guide's way.
pub(super) fn splice<'p>(
    worker: &mut Worker<'_, 'p>,
    host: &Reached<'p>,
    guide: &Reached<'p>,
) -> Result<(), OutOfRuns> {
    let keeps_its_end = |trial: &Arc<Trial>| trial.rank(host.feature).is_some();
    let input = joined(&host.trial.input, guide);
    let mut trial = host.trial.clone();
    for input in with_all_fields(&host.trial, &input)
        .into_iter()
        .chain([input])
    {
        let tried = worker.run(input)?;
        if keeps_its_end(&tried) {
            trial = tried;
            break;
        }
    }
    let mut settled = 0;
    for _ in 0..MOST_TURNS {
        if trial.rank(guide.feature).is_some() {
            break;
        }
        let Some(aim) = wrong_turn(&trial, &guide.trial, settled) else {
            break;
        };
        settled = aim.position + 1;
        let before = &trial.comparisons[aim.position];
        let has_turned = |steered: &Arc<Trial>| {
            let after = steered.counterpart(before);
            after.is_some_and(|after| after.comparison.held != before.comparison.held)
        };
        solve::solve(worker, &trial, &[aim])?;
        if let Some(steered) = worker.latest().filter(has_turned).filter(keeps_its_end) {
            trial = steered;
        }
    }
    Ok(())
}

/// The host's own choices win, but in the guide's process the conversation is the guide's.
fn joined(host: &Input, guide: &Reached) -> Input {
    let (mut input, other) = (host.clone(), &guide.trial.input);
    for (key, value) in &other.values {
        input.values.entry(*key).or_insert_with(|| value.clone());
    }
    for (family, parser) in &other.documents {
        input.documents.entry(*family).or_insert(*parser);
    }
    let is_start = |made: &Move| matches!(made, Move::Start(_));
    let is_for_guide = |made: &Move| made.place().is_some_and(|at| at.process == guide.process);
    input
        .script
        .retain(|made| is_start(made) || !is_for_guide(made));
    input
        .script
        .extend(other.script.iter().filter(|made| !is_start(made)));
    input.stops_with_script = false;
    input
}

/// The smallest run to a place leaves out what is optional, and what is absent cannot be steered.
fn with_all_fields(host: &Trial, input: &Input) -> Option<Input> {
    let is_absent = |choice: &&Choice| {
        matches!(choice.domain, Domain::Count { max: 1.., .. }) && choice.value == Chosen::Number(0)
    };
    let present = |choice: &Choice| NewValue {
        key: choice.key,
        value: Chosen::Number(1),
    };
    let edits = Vec::from_iter(host.choices.iter().filter(is_absent).map(present));
    (!edits.is_empty()).then(|| Input {
        filling: Filling::Distinct,
        ..input.with_all(&edits)
    })
}

/// The first comparison from a position on that came out otherwise than in the guide.
fn wrong_turn(trial: &Trial, guide: &Trial, from: usize) -> Option<Aim> {
    let mut comparisons = trial.comparisons.iter().enumerate().skip(from);
    comparisons.find_map(|(position, own)| {
        let guides = guide.counterpart(own)?;
        let side = guides.side()?;
        (guides.comparison.held != own.comparison.held).then_some(Aim { position, side })
    })
}
