//! Does one job of the search, and counts what that costs.

use super::feature::Feature;
use super::trial::{Trial, WORK_OF_PLAIN_RUN};
use super::{Archive, solve, splice, vary};
use crate::generate::composition::Composition;
use crate::generate::data::{Input, NewValue};
use crate::generate::play::MOST_WORK;
use std::sync::Arc;

/// Once so many runs have been given up, later ones are given up sooner.
const PATIENT_TRIES: u64 = 2;
/// They may then do this many times the work of the heaviest run that came to its end.
const ROOM_TO_GROW: u64 = 8;

pub enum Job<'p> {
    Run(Input),
    /// Makes many edits to a trial in few runs.
    RunTogether(Arc<Trial<'p>>, Vec<NewValue>),
    /// Makes some comparisons of a trial come out in other ways.
    Solve(Arc<Trial<'p>>, Vec<solve::Aim>),
    /// The same, with all the changes in one run.
    SolveTogether(Arc<Trial<'p>>, Vec<solve::Aim>),
    /// Leads the run that got to one end of a pair on to the other.
    Splice {
        host: splice::Reached<'p>,
        guide: splice::Reached<'p>,
    },
}

/// Makes the runs of one job.
pub struct Worker<'a, 'p> {
    pub composition: &'a Composition<'p>,
    archive: &'a Archive<'p>,
    /// The job's share of the budget.
    allowed_effort: u64,
    /// After how much work a run is given up.
    most_work: u64,
    /// The trials that improve on the archive.
    improvements: Archive<'p>,
    latest: Option<Arc<Trial<'p>>>,
    report: Report<'p>,
}

/// A job has spent its share of the budget.
pub struct OutOfRuns;

impl<'a, 'p> Worker<'a, 'p> {
    pub fn new(
        composition: &'a Composition<'p>,
        archive: &'a Archive<'p>,
        allowed_effort: u64,
        most_work: u64,
    ) -> Self {
        Self {
            composition,
            archive,
            allowed_effort,
            most_work,
            improvements: Archive::default(),
            latest: None,
            report: Report::default(),
        }
    }

    pub fn work(mut self, job: Job<'p>) -> Report<'p> {
        // What a job found before its runs were spent counts all the same.
        _ = match job {
            Job::Run(input) => self.run(input).map(drop),
            Job::RunTogether(trial, edits) => vary::run_together(&mut self, &trial, &edits),
            Job::Solve(trial, aims) => solve::solve(&mut self, &trial, &aims),
            Job::SolveTogether(trial, mut aims) => {
                solve::solve_together(&mut self, &trial, &mut aims)
            }
            Job::Splice { host, guide } => splice::splice(&mut self, &host, &guide),
        };
        Report {
            trials: self.improvements.trials(),
            ..self.report
        }
    }

    pub fn run(&mut self, input: Input) -> Result<Arc<Trial<'p>>, OutOfRuns> {
        if self.report.effort >= self.allowed_effort {
            return Err(OutOfRuns);
        }
        let mut trial = Trial::run(self.composition, input, self.most_work);
        self.report.runs += 1;
        self.report.effort += trial.effort;
        self.report.weights.add(Weights::of(&trial));
        // What the job would try next is much the same, and would take as long.
        if trial.is_over_budget {
            self.allowed_effort = 0;
        }
        // With the wires cut, a defect may come of an answer that the real partner never gives.
        // Such a run counts only for the pairs that no other covers.
        let is_new = |feature: Feature| !self.archive.has(feature);
        let is_new_defect = |feature| matches!(feature, Feature::Defect(..)) && is_new(feature);
        if trial.input.alone && trial.features().any(is_new_defect) {
            let is_new_pair = |feature| matches!(feature, Feature::Covered(_)) && is_new(feature);
            trial.ranks.retain(|&(feature, _)| is_new_pair(feature));
        }
        if self.report.first_unusable.is_none() {
            self.report.first_unusable.clone_from(&trial.unusable);
        }
        let trial = Arc::new(trial);
        if self.archive.is_improved_by(&trial) {
            self.improvements.add(&trial);
        }
        self.latest = Some(trial.clone());
        Ok(trial)
    }

    /// The run that it made last. A solver stops at the one that hits its aim.
    pub fn latest(&self) -> Option<Arc<Trial<'p>>> {
        self.latest.clone()
    }
}

/// What a job did.
#[derive(Default)]
pub struct Report<'p> {
    /// Those that improve on the archive.
    pub trials: Vec<Arc<Trial<'p>>>,
    pub runs: u64,
    /// The runs, with the heavy ones counted several times.
    pub effort: u64,
    pub weights: Weights,
    pub first_unusable: Option<String>,
}

/// How heavy some runs were. A loop that cannot be run to its end must not take all the budget.
#[derive(Clone, Copy, Default)]
pub struct Weights {
    given_up: u64,
    /// The greatest effort of the others.
    heaviest: u64,
}

impl Weights {
    fn of(trial: &Trial) -> Self {
        Self {
            given_up: trial.is_over_budget.into(),
            heaviest: if trial.is_over_budget {
                0
            } else {
                trial.effort
            },
        }
    }

    pub fn add(&mut self, other: Self) {
        self.given_up += other.given_up;
        self.heaviest = self.heaviest.max(other.heaviest);
    }

    /// After how much work the next run is given up.
    pub fn most_work(self) -> u64 {
        match self.given_up < PATIENT_TRIES {
            true => MOST_WORK,
            false => MOST_WORK.min(ROOM_TO_GROW * self.heaviest.max(1) * WORK_OF_PLAIN_RUN),
        }
    }
}
