//! What a run may achieve, and how well.

use super::comparison::Clause;
use crate::generate::composition::Composition;
use crate::generate::data::Move;
use crate::generate::defects::DefectKind;
use crate::generate::obligations::{About, PointId};
use crate::generate::play::AnnotationId;
use crate::trace::Place;
use emtf_bpel::model::Kind;
use std::cmp::Ordering;

/// Something that a run may do, and that the search wants to have seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Feature {
    /// It met the obligation at this position.
    Covered(usize),
    /// It met the obligation, and the value went on to where it can be seen.
    Observed(usize),
    Defect(Place, DefectKind),
    Began(Place),
    Skipped(Place),
    /// A condition had this result.
    Decided(Place, bool),
    Ended {
        process: u32,
        how: HowEnded,
    },
    /// An instance of this process came to a normal end.
    EndedNormally(u32),
    /// A condition came to its result in one way of several.
    Clauses {
        at: Place,
        in_map: Option<PointId>,
        /// How many names it looked for, which tells apart clauses that compare nothing.
        names: u8,
        /// The result of each of its first comparisons, as the bits below a leading one.
        results: u8,
        held: bool,
    },
    /// The left side of a comparison was less than the right, equal to it, or greater.
    Side(Clause, Ordering),
    Rounds(Place, RoundCount),
    /// A loop of a map had several rounds.
    SeveralInMap(PointId),
    Answered(Place, OddAnswer),
    /// A call that had faulted was made again, and did not.
    CalledAgain(Place),
    /// The tester made a probe, or sent a message just before a timer was due.
    Probed(Move),
    /// Time stood just before a timer whose milliseconds have this many bits. Inputs may set
    /// timers to any length, so only the magnitude counts.
    NearTimer(u32),
    /// A Boolean of this family of choices had this value; or a list had several items.
    Valued(u64, bool),
    /// Two Booleans differed, or only one of two optional neighbours was there. So neither of
    /// these families of choices can pass for the other.
    Differed(u64, u64),
    /// The target of a link began.
    Joined {
        at: Place,
        is_reversed: bool,
    },
    /// One partner was called while another took its time.
    Overlapped {
        slow: Place,
        other: Place,
    },
    /// A partner took a one-way call only after the time of any alarm.
    Lingered(Place),
    /// A stub or a sample took effect, or the condition of an annotation was judged.
    Annotated(AnnotationId),
    /// One move followed another. This leads the search to new conversations, and needs no case.
    Followed(Move, Move),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum HowEnded {
    Completed,
    /// A fault handler of the process completed.
    Handled,
    Faulted,
    Exited,
}

/// What a partner may answer in the place of a plain reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum OddAnswer {
    /// A reply with foreign correlation values.
    Stray,
    /// A declared fault, by the fingerprints of its operation's name and its own. Its place is that
    /// of the scope, as one call stands for all that have the same handlers.
    Fault { operation: u64, name: u64 },
}

/// How often a loop went round.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RoundCount {
    #[default]
    Never,
    Once,
    Several,
}

impl RoundCount {
    pub fn plus_one(self) -> Self {
        match self {
            Self::Never => Self::Once,
            _ => Self::Several,
        }
    }
}

impl Feature {
    /// That a run got to the activity which a place is, or is in.
    pub fn got_to(composition: &Composition, at: Place) -> Self {
        let site = composition.activity(at).site;
        Self::Began(Place { site, ..at })
    }

    /// That a run got to the definition of an obligation, and to its use with the wanted outcome.
    pub fn of_ends(composition: &Composition, obligation: usize) -> [Self; 2] {
        let obligations = composition.obligations;
        let [from, to] = obligations.ends(obligation);
        let used = match (
            obligations.about(obligation),
            obligations.all[obligation].outcome,
        ) {
            (About::Pair(_), Some(held)) => Self::Decided(to, held),
            _ => Self::got_to(composition, to),
        };
        [Self::got_to(composition, from), used]
    }

    /// The process in whose messages a fault at this feature would show.
    pub fn shows_in(self, composition: &Composition) -> Option<u32> {
        match self {
            Self::Observed(obligation) => Some(composition.obligations.process(obligation) as u32),
            Self::Began(at)
            | Self::Clauses { at, .. }
            | Self::Side(Clause { at, .. }, _)
            | Self::Rounds(at, _)
            | Self::Joined { at, .. } => Some(at.process),
            Self::SeveralInMap(point) => Some(point.process),
            _ => None,
        }
    }

    /// Whether it decides a value, and not the way that a run takes.
    pub fn is_about_value(self, composition: &Composition) -> bool {
        match self {
            Self::Clauses { at, .. } | Self::Side(Clause { at, .. }, _) => {
                matches!(composition.activity(at).kind, Kind::Assign { .. })
            }
            Self::SeveralInMap(_) | Self::Valued(..) | Self::Differed(..) => true,
            _ => false,
        }
    }

    pub fn is_ending(self) -> bool {
        matches!(self, Self::Ended { .. } | Self::EndedNormally(_))
    }

    /// Whether a suite should have a case for it, if the best run that has it ranks so.
    pub fn deserves_case(self, rank: Rank) -> bool {
        match self {
            Self::Followed(..) => false,
            // These only sharpen a suite, so they are kept only from runs that are quite ordinary.
            Self::Valued(..) | Self::Differed(..) | Self::Overlapped { .. } | Self::Lingered(_) => {
                rank.health < Health::Defective && rank.setup == Setup::FirstWiring
            }
            _ => rank.health != Health::Unusable,
        }
    }
}

/// How good a case for one feature a run would be. Less is better, and earlier fields count more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub health: Health,
    /// Some of what the feature's process sent went to another process, where no case sees it.
    pub is_hidden: bool,
    pub setup: Setup,
    pub penalty: Penalty,
    /// Its case could not be run against a real engine.
    pub needs_executor: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    Sound,
    SendsInvalidMessage,
    /// It shows any other defect, or gives a word for a string that must hold XML.
    Defective,
    /// It broke an assumption or could not finish. It is no case, but may lead to one.
    Unusable,
}

/// How the processes of a run were wired, from the most usual way to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setup {
    FirstWiring,
    OtherWiring,
    Alone,
}

/// How likely it is that a fault at a feature would go unnoticed in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Penalty {
    None,
    /// Values are equal or neutral, or only a one-way message follows a probe.
    Slight,
    /// Nothing follows a probe or a delay that would show its effect.
    Grave,
    /// A probe was taken, and so is none.
    Worthless,
    /// For a comparison, the bits of the distance of its sides. They are in the same order as it.
    Distance(u64),
}

impl Penalty {
    /// The sides of a comparison are at most one apart, which is as near as matters.
    pub const AT_BOUNDARY: Self = Self::distance(1.0);

    pub const fn distance(difference: f64) -> Self {
        Self::Distance(difference.abs().max(1.0).to_bits())
    }
}

/// The features of one run, as they are found.
#[derive(Default)]
pub struct Features(pub Vec<(Feature, Penalty)>);

impl Features {
    pub fn add(&mut self, feature: Feature) {
        self.add_with(feature, Penalty::None);
    }

    pub fn add_with(&mut self, feature: Feature, penalty: Penalty) {
        self.0.push((feature, penalty));
    }
}
