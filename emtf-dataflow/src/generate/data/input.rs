//! All that decides a run. The same input always gives the same run.

use super::{ChoiceKey, Chosen, MadeUp};
use crate::Schedule;
use crate::trace::Place;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Input {
    /// The choices that the search has made on purpose.
    pub values: BTreeMap<ChoiceKey, Chosen>,
    /// Those that earlier runs made up. Any other is made by `filling` when a run needs it.
    pub filled: Arc<FxHashMap<ChoiceKey, Chosen>>,
    /// The families of strings that hold XML, each with the place that parses it.
    pub documents: BTreeMap<u64, Place>,
    /// The value for any further member of a family: one that met the assumptions, or one that
    /// is to be repeated.
    pub family_values: BTreeMap<u64, Chosen>,
    pub script: Vec<Move>,
    /// The conversation stops with the script, and is not led on to its end.
    pub stops_with_script: bool,
    pub filling: Filling,
    pub schedule: Schedule,
    /// The wires between the processes are cut, and the tester plays every partner.
    pub alone: bool,
    /// Which process answers, where several fit a partner link.
    pub wiring: usize,
    pub seed: u64,
    pub made_up: MadeUp,
}

impl Input {
    /// The same input with one choice settled in another way.
    pub fn with(&self, key: ChoiceKey, value: Chosen) -> Self {
        let mut changed = self.clone();
        changed.values.insert(key, value);
        changed
    }

    pub fn with_all<'e>(&self, edits: impl IntoIterator<Item = &'e NewValue>) -> Self {
        let mut changed = self.clone();
        let values = edits.into_iter().map(|edit| (edit.key, edit.value.clone()));
        changed.values.extend(values);
        changed
    }

    pub fn with_schedule(&self, schedule: Schedule) -> Self {
        let mut changed = self.clone();
        changed.schedule = schedule;
        changed
    }
}

/// Another value for one choice.
#[derive(Clone, PartialEq)]
pub struct NewValue {
    pub key: ChoiceKey,
    pub value: Chosen,
}

/// What the tester does next in a conversation. A place is the activity that a message is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Move {
    /// Sends a message that creates an instance.
    Start(Place),
    /// Sends the message that an activity waits for.
    Send(Place),
    /// The same, and the next message follows before anything runs.
    SendTogether(Place),
    /// Sends such a message with foreign values for the activity's correlation of this number.
    SendStray(Place, u8),
    /// Sends the message that an activity waited for, and no longer does.
    SendLate(Place),
    /// Lets time pass until the next timer is due.
    Wait,
    /// Lets time pass until just before that.
    WaitAlmost,
}

impl Move {
    /// The activity that it sends a message to.
    pub fn place(self) -> Option<Place> {
        match self {
            Self::Start(at)
            | Self::Send(at)
            | Self::SendTogether(at)
            | Self::SendStray(at, _)
            | Self::SendLate(at) => Some(at),
            Self::Wait | Self::WaitAlmost => None,
        }
    }

    /// A probe should have no effect. It checks that a message is not taken, or that a timer does
    /// not fire early.
    pub fn is_probe(self) -> bool {
        matches!(
            self,
            Self::SendStray(..) | Self::SendLate(_) | Self::WaitAlmost
        )
    }
}

/// How the choices are made that an input leaves open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filling {
    /// Small values that all differ, and one of whatever is optional.
    #[default]
    Distinct,
    /// The same, with numbers in the strings too.
    Digits,
    /// Elements of one name have one value, so that a request and an answer agree.
    Alike,
    /// Nothing that is optional.
    Sparse,
}
