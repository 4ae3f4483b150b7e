//! The best trial for each feature.

use super::feature::{Feature, Health, Rank};
use super::trial::Trial;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Its size is bounded by that of the processes, however long the search goes on.
#[derive(Default)]
pub struct Archive<'p>(FxHashMap<Feature, Best<'p>>);

pub struct Best<'p> {
    pub rank: Rank,
    pub trial: Arc<Trial<'p>>,
}

impl<'p> Archive<'p> {
    pub fn rank(&self, feature: Feature) -> Option<Rank> {
        self.0.get(&feature).map(|best| best.rank)
    }

    pub fn trial(&self, feature: Feature) -> Option<&Arc<Trial<'p>>> {
        self.0.get(&feature).map(|best| &best.trial)
    }

    /// Whether a run that can be a case has a feature.
    pub fn has(&self, feature: Feature) -> bool {
        (self.rank(feature)).is_some_and(|rank| rank.health != Health::Unusable)
    }

    /// In the order of their features.
    pub fn entries(&self) -> impl Iterator<Item = (Feature, &Best<'p>)> {
        let mut entries = Vec::from_iter(self.0.iter().map(|(feature, best)| (*feature, best)));
        entries.sort_unstable_by_key(|(feature, _)| *feature);
        entries.into_iter()
    }

    /// Of two trials with the same rank, the smaller is better.
    fn is_beaten(&self, feature: Feature, rank: Rank, trial: &Trial) -> bool {
        let best = self.0.get(&feature);
        best.is_none_or(|best| (rank, trial.size) < (best.rank, best.trial.size))
    }

    pub fn is_improved_by(&self, trial: &Trial) -> bool {
        (trial.ranks.iter()).any(|&(feature, rank)| self.is_beaten(feature, rank, trial))
    }

    /// Says whether the trial brought something new, and not only a smaller way to what was known.
    pub fn add(&mut self, trial: &Arc<Trial<'p>>) -> bool {
        let mut is_new = false;
        for &(feature, rank) in &trial.ranks {
            if self.is_beaten(feature, rank, trial) {
                let trial = trial.clone();
                let old = self.0.insert(feature, Best { rank, trial });
                is_new |= old.is_none_or(|old| rank < old.rank);
            }
        }
        is_new
    }

    /// Each trial once, in the order of their features.
    pub fn trials(&self) -> Vec<Arc<Trial<'p>>> {
        let mut first_features = FxHashMap::default();
        for (&feature, Best { trial, .. }) in &self.0 {
            let (first, _) = first_features
                .entry(Arc::as_ptr(trial))
                .or_insert((feature, trial));
            *first = feature.min(*first);
        }
        let mut trials = Vec::from_iter(first_features.into_values());
        trials.sort_unstable_by_key(|(first, _)| *first);
        trials.into_iter().map(|(_, trial)| trial.clone()).collect()
    }
}
