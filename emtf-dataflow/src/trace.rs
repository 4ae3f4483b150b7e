//! What a run did: which write each read saw, and how each condition went.

use crate::{Fault, Message};
use emtf_bpel::model::{PartnerLinkId, SetId, SiteId, VariableId};
use std::sync::Arc;

pub use crate::xml::xpath::comparison::{Comparison, Operand, Relation};
pub use crate::xml::xslt::Pass;

/// The record of a run.
///
/// ```
/// # fn show(program: &emtf_dataflow::Program, trace: &emtf_dataflow::trace::Trace) {
/// for pair in trace.pairs() {
///     let ((_, from), (_, to)) = (program.locate(pair.write.at), program.locate(pair.read));
///     println!("{:?}: {from} -> {to}", program.name_of(pair.data));
/// }
/// # }
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Trace {
    /// All that happened, in order.
    pub events: Vec<Event>,
    /// Each time that several branches could go on, the one that did. As
    /// [`crate::Schedule::Choices`], these repeat the run.
    pub choices: Vec<u32>,
}

impl Trace {
    /// Each read with the write that it saw. A value that another process sent gives two pairs:
    /// one with the activity that received it, and one with its writer in the sender.
    pub fn pairs(&self) -> impl Iterator<Item = Pair<'_>> {
        let reads = self.events.iter().filter_map(|event| match &event.kind {
            EventKind::Read { saw, path } => Some((event.at, &**saw, path.as_deref())),
            _ => None,
        });
        reads.flat_map(|(read, saw, path)| {
            let writes = [Some(saw), saw.sent.as_deref()].into_iter().flatten();
            writes.map(move |write| Pair {
                write,
                read,
                data: saw.data,
                path,
            })
        })
    }

    /// How each instance that has ended did so, with its number.
    pub fn endings(&self) -> impl Iterator<Item = (u32, &Ending)> {
        self.endings_from(0)
    }

    pub(crate) fn endings_from(&self, event: usize) -> impl Iterator<Item = (u32, &Ending)> {
        self.events[event..]
            .iter()
            .filter_map(|event| match &event.kind {
                EventKind::Ended(ending) => Some((event.instance, ending)),
                _ => None,
            })
    }
}

/// A definition and a use of it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pair<'a> {
    /// The definition.
    pub write: &'a Write,
    /// The use.
    pub read: Place,
    /// What is read there.
    pub data: Data,
    /// Where in it, as in [`EventKind::Read`].
    pub path: Option<&'a str>,
}

/// An element of a process's file. [`crate::Program::locate`] gives its file and line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Place {
    #[doc(hidden)]
    pub process: u32,
    #[doc(hidden)]
    pub site: SiteId,
}

/// A variable, a part, a correlation set or a partner link. [`crate::Program::name_of`] names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Data {
    pub(crate) process: u32,
    pub(crate) item: Item,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Item {
    Variable(VariableId, Option<u32>),
    Set(SetId),
    PartnerLink(PartnerLinkId),
}

/// One definition, as it happened.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Write {
    /// Counts the writes of a run, from 0.
    pub number: u64,
    /// Where it happened.
    pub at: Place,
    /// What was written.
    pub data: Data,
    /// The node below the variable's or the part's own element, such as `item[2]/@id`.
    pub path: Option<Box<str>>,
    /// If the node that was read came in a message from another process, its writer there.
    pub sent: Option<Arc<Write>>,
}

/// One thing that happened.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Event {
    /// Counts the instances of a run, from 1.
    pub instance: u32,
    /// Where it happened.
    pub at: Place,
    /// What happened.
    pub kind: EventKind,
}

/// The kinds of [`Event`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum EventKind {
    /// An activity or a handler began.
    Began,
    /// An activity was skipped, because its join condition was false.
    Skipped,
    /// Data was written. A fault later in the same `assign` undoes it.
    Wrote(Arc<Write>),
    /// Data was read. One evaluation has one such event for each write that it depends on.
    #[non_exhaustive]
    Read {
        /// The write.
        saw: Arc<Write>,
        /// The first node of that write that was read, spelt like [`Write::path`].
        path: Option<Box<str>>,
    },
    /// A condition was evaluated.
    #[non_exhaustive]
    Decided {
        /// Its result.
        held: bool,
        /// The comparisons that it made, up to 64.
        comparisons: Vec<Comparison>,
        /// Fingerprints of the names in the steps that it took. A skipped clause takes none.
        #[doc(hidden)]
        names: Vec<u64>,
    },
    /// The source of a copy, or the fault policies of a call, made these comparisons, up to 64.
    Compared(Vec<Comparison>),
    /// A map ran, to its end or to a fault.
    #[non_exhaustive]
    Mapped {
        /// Its position among the maps of its process.
        map: usize,
        /// How its mappings, conditions and loops went.
        passes: Vec<Pass>,
    },
    /// An `assume` or an `expect` was judged. One that cannot be evaluated does not hold.
    #[non_exhaustive]
    Checked {
        /// Its position among the annotations of its process.
        annotation: usize,
        /// Whether it is an `assume`.
        assumed: bool,
        /// Its result.
        held: bool,
        /// The comparisons that it made, up to 64.
        comparisons: Vec<Comparison>,
    },
    /// A request, a reply or a fault's data left the process.
    Sent(Message),
    /// A request or a reply was taken.
    Received(Message),
    /// A fault was raised.
    Faulted(Box<Fault>),
    /// The instance ended.
    Ended(Ending),
}

/// How an instance ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Ending {
    /// Its activity completed.
    Completed,
    /// A fault handler of the process completed.
    Handled(Box<Fault>),
    /// Nothing handled this fault.
    Faulted(Box<Fault>),
    /// By `exit`, or by `exitOnStandardFault`.
    Exited,
}
