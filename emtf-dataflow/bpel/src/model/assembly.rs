//! What the files around a process add to it.

use super::Process;
use crate::QName;
use crate::xml::{ReadError, Source};
use crate::xpath::XPath;
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// What a process takes from its descriptor, and from the files which that names.
#[derive(Clone, Debug, Default)]
pub struct Assembly {
    /// The fault policies that apply to its calls, in the order in which they are tried.
    pub policies: Vec<FaultPolicy>,
    /// The properties that `deploy.xml` gives it, each with its value as XML or as text.
    pub properties: Vec<(QName, super::Literal)>,
    /// The standalone subprocesses that it calls.
    pub subprocesses: Vec<Subprocess>,
    /// For a Mediator plan, the service that it offers and the references that it calls.
    pub interfaces: Vec<Interface>,
    /// The files that all this was read from, apart from the descriptor.
    pub files: Vec<PathBuf>,
    /// Those that cannot be read.
    pub broken: Vec<ReadError>,
}

/// A `.sbpel` file. Its root element is copied to the end of [`Process::source`], where it is read
/// like an inline subprocess. [`Process::locate`] leads from the copy's lines back to the file.
#[derive(Clone, Debug)]
pub struct Subprocess {
    /// The file.
    pub source: Source,
    /// The line in it on which its root element begins.
    pub first_line: u32,
    /// The lines of the copy.
    pub lines: RangeInclusive<u32>,
}

/// A service or a reference of a component.
#[derive(Clone, Debug)]
pub struct Interface {
    /// Its name, by which wires know it.
    pub name: String,
    /// Whether the component offers it.
    pub is_service: bool,
    /// The port type of its requests.
    pub port_type: Option<QName>,
    /// That of its callbacks.
    pub callback: Option<QName>,
}

/// What Oracle does about a partner's fault before any handler of the process sees it.
#[derive(Clone, Debug)]
pub struct FaultPolicy {
    /// The calls that it is bound to.
    pub calls: PolicyScope,
    /// The first that fits a fault decides.
    pub conditions: Vec<PolicyCondition>,
    /// Conditions and other actions name these by position.
    pub actions: Vec<Recovery>,
}

/// The calls that a fault policy is bound to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PolicyScope {
    /// Those on the partner link of this name.
    Link(String),
    /// Those of this port type.
    PortType(QName),
    /// All.
    All,
}

/// Which faults lead to an action.
#[derive(Clone, Debug)]
pub struct PolicyCondition {
    /// Their name; `None` is any.
    pub fault: Option<QName>,
    /// What must hold of their data, whose parts are `$fault.part`.
    pub test: Option<XPath>,
    /// The action.
    pub action: usize,
}

impl PolicyCondition {
    /// Whether it is about the faults of this name.
    pub fn is_for(&self, fault: &QName) -> bool {
        self.fault.as_ref().is_none_or(|name| name == fault)
    }
}

/// An action of a fault policy.
#[derive(Clone, Debug)]
pub enum Recovery {
    /// Makes the call again.
    Retry(Retry),
    /// Leaves the fault to the process.
    Rethrow,
    /// Ends the instance.
    Abort,
    /// Waits for an operator to choose.
    HumanIntervention,
    /// Calls Java, whose result chooses the next action.
    Java {
        /// The action for each result.
        returns: Vec<(String, usize)>,
        /// That for any other.
        otherwise: Option<usize>,
    },
    /// An action of this name, which cannot run here.
    Opaque(String),
}

/// How often a call is made again, and what follows.
#[derive(Clone, Copy, Debug)]
pub struct Retry {
    /// The most calls after the first.
    pub count: u32,
    /// The seconds before each.
    pub interval: u32,
    /// Whether that time doubles with each call.
    pub backs_off: bool,
    /// The action after a call has succeeded.
    pub on_success: Option<usize>,
    /// The action after all have failed.
    pub on_failure: Option<usize>,
}

impl Process {
    /// The file that a line of [`Self::source`] comes from, and its number there. These differ
    /// only for the lines of a standalone subprocess.
    pub fn locate(&self, line: u32) -> (&Source, u32) {
        let all = &self.assembly.subprocesses;
        match (all.iter().find(|it| it.lines.contains(&line)), all.first()) {
            (Some(it), _) => (&it.source, line - it.lines.start() + it.first_line),
            // Only the process's end tag follows the copies.
            (None, Some(first)) => (&self.source, line.min(first.lines.start() - 1)),
            (None, None) => (&self.source, line),
        }
    }

    /// The fault policies for a call, in the order in which they are tried.
    pub fn policies_of<'p>(
        &'p self,
        call: &'p super::Call,
    ) -> impl Iterator<Item = &'p FaultPolicy> {
        self.assembly
            .policies
            .iter()
            .filter(|policy| match &policy.calls {
                PolicyScope::Link(name) => call
                    .partner_link
                    .is_some_and(|link| self[link].name == *name),
                PolicyScope::PortType(name) => call.port_type.as_ref() == Some(name),
                PolicyScope::All => true,
            })
    }
}
