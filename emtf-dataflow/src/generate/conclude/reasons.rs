//! Says how far a search got with what it did not achieve.

use crate::generate::composition::Composition;
use crate::generate::defects::Symptom;
use crate::generate::obligations::About;
use crate::generate::record::{describe_turns, location};
use crate::generate::search::{Feature, HowEnded, SearchResult};
use emtf_bpel::resources::PointKind;

pub fn why_open(composition: &Composition, found: &SearchResult, at: usize) -> String {
    let (obligations, archive) = (composition.obligations, &found.archive);
    let (obligation, [from, to]) = (&obligations.all[at], obligations.ends(at));
    let began = |at| Feature::got_to(composition, at);
    let [definition, usage] = [from, to].map(|end| location(composition.program, end));
    let decided = obligation.outcome.map(|held| Feature::Decided(to, held));
    let is_only_unusable =
        |feature: Feature| archive.rank(feature).is_some() && !archive.has(feature);
    if let Some(reason) = &found.first_unusable
        && [began(from), began(to)]
            .into_iter()
            .chain(decided)
            .any(is_only_unusable)
    {
        return format!("the runs that got there cannot be cases: {reason}");
    }
    match (obligations.about(at), obligation.outcome, &obligation.path) {
        (About::Map(_), ..) if !archive.has(began(to)) => {
            format!("no run got to the map at {usage}")
        }
        _ if !archive.has(began(from)) => format!("no run got to the definition at {definition}"),
        _ if !archive.has(began(to)) => format!("no run got to the use at {usage}"),
        _ if obligations.blind_calls.contains(&to) => {
            format!(
                "a source of the map at {usage} has no definition, so a case would record blanks"
            )
        }
        (About::Map(at), outcome, _) => {
            let (file, line) = (
                at.file.file_name().unwrap_or_default().display(),
                at.point.line,
            );
            let wanted = match (at.point.kind, outcome) {
                (PointKind::Loop, Some(true)) => "gave a round to the loop",
                (PointKind::Loop, _) => "came without a round to the loop",
                (_, Some(true)) => "met the condition",
                (_, Some(false)) => "failed the condition",
                (_, None) => "got a value from the mapping",
            };
            format!("no run {wanted} at {file}:{line}")
        }
        (_, Some(outcome), _) if !archive.has(Feature::Decided(to, outcome)) => {
            format!("no run made the condition at {usage} {outcome}")
        }
        (.., Some(path)) => {
            let turns = describe_turns(composition.process(to), &path.turns);
            format!("no run took the value from {definition} to {usage} by way of {turns}")
        }
        _ => format!("runs got to {definition} and to {usage}, but none with the value intact"),
    }
}

/// Why no case runs a process to a normal end. `first_lost` is why a run did not become a case.
pub fn why_no_end(
    composition: &Composition,
    found: &SearchResult,
    process: u32,
    symptoms: &[&Symptom],
    first_lost: Option<&str>,
) -> String {
    if composition
        .starts
        .iter()
        .all(|start| start.process != process)
    {
        return "no activity creates an instance".into();
    }
    let has_ended = |how| found.archive.has(Feature::Ended { process, how });
    let is_fatal = |symptom: &&&Symptom| symptom.at.process == process && symptom.kind.cuts_short();
    match (
        first_lost,
        symptoms.iter().find(is_fatal),
        &found.first_unusable,
    ) {
        (Some(lost), ..) if found.archive.has(Feature::EndedNormally(process)) => lost.into(),
        (_, Some(fatal), _) => format!(
            "{}: {}",
            location(composition.program, fatal.at),
            fatal.message
        ),
        _ if has_ended(HowEnded::Completed) || has_ended(HowEnded::Handled) => {
            "every instance that ends goes through a `catchAll`".into()
        }
        _ if has_ended(HowEnded::Exited) => {
            "every instance that ends does so by `exit`, after a fault or before its reply".into()
        }
        _ if has_ended(HowEnded::Faulted) => "every instance that ends does so with a fault".into(),
        (.., Some(unusable)) => unusable.clone(),
        _ => "it goes on waiting in every run".into(),
    }
}
