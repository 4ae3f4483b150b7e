//! Finds the inputs that are worth keeping as cases.
//!
//! # The words
//!
//! - An [`Input`] is all that decides a run: a script of the tester's *moves*, and a value for each
//!   *choice*, such as a text in a message, the length of a list, or whether a partner faults.
//! - A [`Feature`] is something that a run may do and that a suite should have: it covers a pair,
//!   makes a condition false, or has a comparison's left side just below its right.
//! - A [`Trial`] is a run, boiled down to its input, its features and its comparisons.
//! - Several runs may have one feature. Its [`Rank`](feature::Rank) says which makes the better
//!   case: above all, one without a defect.
//! - The [`Archive`] keeps the best trial for each feature.
//!
//! # How it proceeds
//!
//! It runs a few plain inputs. Each trial that brings a new feature, or a better rank, is varied in
//! one way at a time ([`vary`]), and its comparisons are made to come out differently ([`solve`]).
//! When that brings nothing more, the prover is asked about the pairs that are left. For those that
//! it cannot rule out, the search tries harder: it joins the runs that got to either end
//! ([`splice`]), tries every variation of every trial, and then several at once by chance
//! ([`random`]). Wired processes are also searched each alone. In the end, [`select`] keeps few
//! trials that together have every feature, [`merge`] makes one of several where it can, [`shrink`]
//! makes them short, and [`highlights`] says what each is there for.
//!
//! The budget counts work: a run that does more than a plain one counts as several.
//!
//! # An example
//!
//! ```text
//! receive order;  if order/amount > 1000 then invoke approve;  reply
//! ```
//!
//! 1. The first input only says "start". The run needs an amount, and 3 is made up. Its features
//!    are the pair "amount decides the `if`, false", and the comparison `3 > 1000` with the left
//!    side less, at a distance of 997.
//! 2. That trial is new, so its comparison is solved. One choice has the value of the left side, so
//!    the runs with 1000, 1001 and 999 follow.
//! 3. The run with 999 has no new feature, but it is nearer to the boundary, and takes the place
//!    of the first. The run with 1001 gets to the `invoke`, and so makes a new choice: whether
//!    `approve` answers with a fault. Varying that trial tries the fault.
//! 4. No pair is open, and [`QUIET_RUNS`] more runs bring nothing. Four trials are kept: 999, 1000,
//!    1001, and 1001 with the fault.
//!
//! A map is searched like the process around it: its conditions and its lookups in tables report
//! their comparisons, and each mapping is an obligation.
//!
//! The jobs of a batch all see the same archive, and their results are merged in order. So the
//! number of threads does not change the result.

mod archive;
mod comparison;
mod feature;
mod highlights;
mod in_messages;
mod in_trace;
mod linear;
mod merge;
mod numbers;
mod random;
mod select;
mod shrink;
mod solve;
mod sources;
mod splice;
mod tables;
mod texts;
mod trial;
mod vary;
mod worker;

pub(super) use archive::Archive;
pub(super) use feature::{Feature, HowEnded};
pub(super) use highlights::place_name;
pub(super) use select::ChosenRun;

use super::Goal;
use super::composition::Composition;
use super::data::{Filling, Input, Move};
use super::obligations::About;
use crate::prove::crosses;
use crate::trace::Place;
use emtf_bpel::model::AnnotationKind;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use trial::Trial;
use vary::Variations;
use worker::{Job, OutOfRuns, Weights, Worker};

/// How many jobs see the same archive.
const BATCH: usize = 64;
/// How much of the budget a batch should take, if each job made one run.
const BATCH_EFFORT: u64 = 512;
/// Once nothing is open, the search ends after this many runs that bring nothing new.
const QUIET_RUNS: u64 = 32;
/// How many of the processes that fit one partner link are tried for a pair between processes.
const MOST_WIRINGS: usize = 8;

/// What a search found.
pub(super) struct SearchResult<'p> {
    pub archive: Archive<'p>,
    pub cases: Vec<ChosenRun>,
    /// The proof for each obligation that is infeasible.
    pub proofs: BTreeMap<usize, String>,
    pub runs: u64,
    /// Of the runs that could not be cases, why the first could not.
    pub first_unusable: Option<String>,
}

struct Search<'a, 'p> {
    composition: &'a Composition<'p>,
    goal: &'a Goal,
    archive: Archive<'p>,
    jobs: VecDeque<Job<'p>>,
    /// The trials that brought something new, and are yet to be varied.
    to_vary: VecDeque<Arc<Trial<'p>>>,
    /// The trials of the archive whose every variation is yet to be tried.
    to_exhaust: VecDeque<Weak<Trial<'p>>>,
    variations: Variations,
    /// The ends of pairs whose runs have been spliced, the host's first.
    spliced: BTreeSet<[Feature; 2]>,
    /// `None` until the prover has been asked.
    proofs: Option<BTreeMap<usize, String>>,
    runs: u64,
    /// The same, with the long ones counted several times. This is what the budget limits.
    effort: u64,
    /// The effort since a trial last brought something new.
    fruitless_effort: u64,
    weights: Weights,
    /// The search has gone on to the processes alone, with their wires cut.
    alone: bool,
    first_unusable: Option<String>,
}

pub(super) fn search<'p>(composition: &Composition<'p>, goal: &Goal) -> SearchResult<'p> {
    let mut search = Search {
        composition,
        goal,
        archive: Archive::default(),
        jobs: VecDeque::new(),
        to_vary: VecDeque::new(),
        to_exhaust: VecDeque::new(),
        variations: Variations::new(goal.seed),
        spliced: BTreeSet::new(),
        proofs: None,
        runs: 0,
        effort: 0,
        fruitless_effort: 0,
        weights: Weights::default(),
        alone: false,
        first_unusable: None,
    };
    search.queue_plain_inputs();
    // The last tenth of the budget is for making the cases short.
    let budget = goal.runs - goal.runs / 10;
    while search.effort < budget {
        if search.jobs.is_empty() {
            search.queue_next_jobs();
        }
        if search.jobs.is_empty() {
            break;
        }
        search.run_batch(budget - search.effort);
    }
    search.ask_prover();
    let (cases, runs) = select::cases(
        composition,
        &search.archive,
        (goal.runs / 10).max(goal.runs.saturating_sub(search.effort)),
    );
    SearchResult {
        archive: search.archive,
        cases,
        proofs: search.proofs.unwrap_or_default(),
        runs: search.runs + runs,
        first_unusable: search.first_unusable,
    }
}

impl<'p> Search<'_, 'p> {
    /// Heavy runs come in smaller batches, so that the search can stop in time.
    fn batch_size(&self) -> usize {
        let usual_effort = (self.effort / self.runs.max(1)).max(1);
        (BATCH_EFFORT / usual_effort).clamp(2, BATCH as u64) as usize
    }

    fn run_batch(&mut self, effort_left: u64) {
        let count = self
            .jobs
            .len()
            .min(self.batch_size())
            .min(effort_left as usize);
        let jobs: Vec<_> = self.jobs.drain(..count).collect();
        let (share, most_work) = (effort_left / count as u64, self.weights.most_work());
        let work = |job| Worker::new(self.composition, &self.archive, share, most_work).work(job);
        for report in jobs.into_par_iter().map(work).collect::<Vec<_>>() {
            self.runs += report.runs;
            self.effort += report.effort;
            self.fruitless_effort += report.effort.max(1);
            self.weights.add(report.weights);
            self.goal.progress.runs.fetch_add(report.runs, Relaxed);
            self.first_unusable = self.first_unusable.take().or(report.first_unusable);
            for trial in report.trials {
                if self.archive.add(&trial) {
                    self.fruitless_effort = 0;
                    self.to_vary.push_back(trial.clone());
                }
                if !trial.is_over_budget {
                    self.to_exhaust.push_back(Arc::downgrade(&trial));
                }
            }
        }
        self.to_exhaust.retain(|trial| trial.strong_count() > 0);
    }

    /// Queues the most promising kind of job that is left. It queues none once the search is over.
    fn queue_next_jobs(&mut self) {
        while self.jobs.len() < BATCH
            && let Some(trial) = self.to_vary.pop_front()
        {
            let untried = self
                .variations
                .untried(self.composition, &self.archive, &trial);
            self.jobs.extend(untried);
        }
        if self.jobs.is_empty() && self.proofs.is_none() {
            self.ask_prover();
            self.queue_inputs_across_processes();
        }
        if self.jobs.is_empty() {
            self.queue_splices();
        }
        if !self.jobs.is_empty() {
            return;
        }
        let wants_more = self.wants_more();
        let patience = QUIET_RUNS.max(if wants_more { self.goal.runs / 10 } else { 0 });
        let has_had_its_share =
            self.fruitless_effort > patience / 4 || self.effort > self.goal.runs / 2;
        if self.composition.is_wired && !self.alone && (!wants_more || has_had_its_share) {
            self.alone = true;
            self.fruitless_effort = 0;
            self.variations = Variations::new(self.goal.seed);
            self.queue_plain_inputs();
            self.queue_hidden_trials_alone();
        } else if self.fruitless_effort <= patience {
            if wants_more {
                self.queue_all_variations();
            }
            let (mut trials, chance) = (self.archive.trials(), &mut self.variations.chance);
            // Runs that were given up are dear, so they are varied only if there are no others.
            if trials.iter().any(|trial| !trial.is_over_budget) {
                trials.retain(|trial| !trial.is_over_budget);
            }
            let changed =
                (0..BATCH / 2).filter_map(|_| random::change(self.composition, &trials, chance));
            self.jobs.extend(changed.map(Job::Run));
        }
    }

    fn input(&self, script: Vec<Move>, filling: Filling) -> Input {
        Input {
            script,
            filling,
            alone: self.alone,
            seed: self.goal.seed,
            ..Input::default()
        }
    }

    fn queue_plain_inputs(&mut self) {
        for filling in [
            Filling::Distinct,
            Filling::Digits,
            Filling::Alike,
            Filling::Sparse,
        ] {
            for &start in &self.composition.starts {
                let input = self.input(vec![Move::Start(start)], filling);
                self.jobs.push_back(Job::Run(input));
            }
        }
    }

    /// What one process sent to another shows once the wires are cut. The way there is known.
    fn queue_hidden_trials_alone(&mut self) {
        for trial in self.archive.trials() {
            if !trial.hidden_senders.is_empty() {
                let input = Input {
                    alone: true,
                    wiring: 0,
                    ..trial.input.clone()
                };
                self.jobs.push_back(Job::Run(input));
            }
        }
    }

    /// A pair between processes may need another wiring, or both processes started from outside.
    fn queue_inputs_across_processes(&mut self) {
        let composition = self.composition;
        let starts_of = |process: usize| {
            let starts = composition.starts.iter().copied();
            starts
                .filter(move |start| start.process as usize == process)
                .map(Move::Start)
        };
        let mut scripts = BTreeSet::new();
        let chains =
            self.open_obligations()
                .filter_map(|open| match composition.obligations.about(open) {
                    About::Pair(pair) => Some(&pair.chain),
                    About::Map(_) => None,
                });
        for chain in chains.filter(|chain| crosses(chain)) {
            for sender in starts_of(chain.from.process) {
                scripts.insert(vec![sender]);
                for user in starts_of(chain.to.process) {
                    scripts.extend([vec![user], vec![sender, user]]);
                }
            }
        }
        for script in scripts.into_iter().take(BATCH) {
            for wiring in 0..composition.wirings.min(MOST_WIRINGS) {
                for filling in [Filling::Distinct, Filling::Alike] {
                    let input = self.input(script.clone(), filling);
                    self.jobs.push_back(Job::Run(Input { wiring, ..input }));
                }
            }
        }
    }

    /// For each open pair whose ends were both reached, though not by one run.
    fn queue_splices(&mut self) {
        let obligations = self.composition.obligations;
        for open in Vec::from_iter(self.open_obligations()) {
            let [from, to] = obligations.ends(open);
            let [defined, used] = Feature::of_ends(self.composition, open);
            let end = |at: Place, feature| {
                let (process, trial) = (at.process, self.archive.trial(feature)?.clone());
                Some(splice::Reached {
                    process,
                    feature,
                    trial,
                })
            };
            let Some((from, to)) = end(from, defined).zip(end(to, used)) else {
                continue;
            };
            for (host, guide) in [(from.clone(), to.clone()), (to, from)] {
                if host.trial.rank(guide.feature).is_none()
                    && self.spliced.insert([host.feature, guide.feature])
                {
                    self.jobs.push_back(Job::Splice { host, guide });
                }
            }
        }
    }

    fn queue_all_variations(&mut self) {
        while self.jobs.len() < BATCH / 2
            && let Some(trial) = self.to_exhaust.pop_front()
        {
            if let Some(trial) = trial.upgrade() {
                let all = self.variations.all(self.composition, &self.archive, &trial);
                self.jobs.extend(all);
            }
        }
    }

    /// Those that are neither covered nor proved infeasible.
    fn open_obligations(&self) -> impl Iterator<Item = usize> {
        let is_proved = |at| self.proofs.iter().any(|proofs| proofs.contains_key(&at));
        let own = self.composition.own_obligations.iter().copied();
        own.filter(move |&at| !self.archive.has(Feature::Covered(at)) && !is_proved(at))
    }

    fn ask_prover(&mut self) {
        if self.proofs.is_none() {
            let open: Vec<_> = self.open_obligations().collect();
            self.proofs = Some(self.composition.obligations.infeasible(&open));
        }
    }

    /// Whether something is open, a process has not come to its end, or an `expect` may yet break.
    fn wants_more(&self) -> bool {
        let has_ended = |&process: &usize| self.archive.has(Feature::EndedNormally(process as u32));
        let mut annotations = self
            .composition
            .processes()
            .flat_map(|process| &process.annotations);
        self.open_obligations().next().is_some()
            || !self.composition.members.iter().all(has_ended)
            || annotations.any(|annotation| matches!(annotation.kind, AnnotationKind::Expect(_)))
    }
}
