//! A group of processes that are wired together, with all that the search looks up about it.

use super::data::Vocabulary;
use super::obligations::Obligations;
use crate::program::{CallPlan, MessagePlan, Shape};
use crate::trace::Place;
use crate::xml::schema::Types;
use crate::{Program, QName};
use emtf_bpel::Endpoint;
use emtf_bpel::model::*;
use rustc_hash::FxHashMap;

pub(super) struct Composition<'p> {
    pub program: &'p Program,
    /// The positions of its processes in the program.
    pub members: Vec<usize>,
    /// Those of the whole program.
    pub obligations: &'p Obligations<'p>,
    /// The positions of the obligations that lie in a member.
    pub own_obligations: Vec<usize>,
    /// The activities that create instances. Those that no member calls come first.
    pub starts: Vec<Place>,
    pub vocabulary: Vocabulary<'p>,
    /// Each activity that gets a message, and where it keeps that.
    calls: FxHashMap<Place, (&'p Call, &'p Payload)>,
    /// Something can happen while a partner takes its time.
    pub is_concurrent: bool,
    /// A `pick` has an alarm, whose time counts from where the `pick` begins.
    pub has_alarms: bool,
    /// A member calls a member.
    pub is_wired: bool,
    /// The most processes that fit one partner link.
    pub wirings: usize,
}

/// One of the two messages of an operation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Leg {
    Request,
    Answer,
}

impl<'p> Composition<'p> {
    pub fn new(program: &'p Program, members: Vec<usize>, obligations: &'p Obligations) -> Self {
        let (project, wiring) = (&program.project, &program.project.wiring);
        let processes = || members.iter().map(|&member| &project.processes[member]);
        let (mut starts, mut calls) = (Vec::new(), FxHashMap::default());
        let (mut is_concurrent, mut has_alarms) = (false, false);
        for (&member, process) in members.iter().zip(processes()) {
            for Inbound { call, payload } in process.inbounds() {
                calls.insert(place(member, call.site), (call, payload));
                if process[process[call.site].activity].is_start() {
                    starts.push(place(member, call.site));
                }
            }
            for activity in &process.activities {
                match &activity.kind {
                    Kind::Invoke(invoke) => {
                        let Invoke { call, output, .. } = &**invoke;
                        calls.insert(place(member, call.site), (call, output));
                    }
                    Kind::Pick { alarms, .. } => has_alarms |= !alarms.is_empty(),
                    Kind::Flow { .. } => is_concurrent = true,
                    Kind::ForEach(each) => is_concurrent |= each.parallel,
                    Kind::Scope(scope) => {
                        let Scope { events, alarms, .. } = &process[*scope];
                        is_concurrent |= !events.is_empty() || !alarms.is_empty();
                    }
                    _ => {}
                }
            }
        }
        let is_member = |end: &Endpoint| members.contains(&end.process);
        let own_wires = wiring.wires.iter().filter(|(from, _)| is_member(from));
        let is_own = |at: &usize| members.contains(&obligations.process(*at));
        let mut composition = Self {
            program,
            obligations,
            own_obligations: (0..obligations.all.len()).filter(is_own).collect(),
            starts: Vec::new(),
            vocabulary: Vocabulary::of(program, &members),
            calls,
            is_concurrent,
            has_alarms,
            is_wired: (wiring.wires.keys().chain(wiring.dynamic.keys())).any(is_member),
            wirings: own_wires.map(|(_, to)| to.len()).max().unwrap_or(1),
            members,
        };
        starts.sort_by_key(|&start| composition.callers(start).next().is_some());
        composition.starts = starts;
        composition
    }

    pub fn process(&self, at: Place) -> &'p Process {
        &self.program.project.processes[at.process as usize]
    }

    pub fn processes(&self) -> impl Iterator<Item = &'p Process> {
        let all = &self.program.project.processes;
        self.members.iter().map(|&member| &all[member])
    }

    /// The activity that a place is, or is in.
    pub fn activity(&self, at: Place) -> &'p Activity {
        let process = self.process(at);
        &process[process[at.site].activity]
    }

    pub fn types(&self, at: Place) -> Types<'p> {
        Types(&self.process(at).definitions)
    }

    /// The call of a `receive`, an `onMessage`, an `onEvent` or an `invoke`.
    pub fn call(&self, at: Place) -> &'p Call {
        self.calls[&at].0
    }

    pub fn plan(&self, at: Place) -> &'p CallPlan {
        self.program.plans[at.process as usize].call(at.site)
    }

    pub fn message_plan(&self, at: Place, leg: Leg) -> &'p MessagePlan {
        &self.plan(at).messages[leg as usize]
    }

    /// The parts of a variable of the process that a place is in.
    pub fn parts_of(&self, at: Place, variable: VariableId) -> &'p [Shape] {
        &self.program.plans[at.process as usize].layout.variables[variable.index()].1
    }

    /// The parts of the message that an activity gets. Without WSDL, those of its variable.
    pub fn parts(&self, at: Place, leg: Leg) -> &'p [Shape] {
        match (&self.message_plan(at, leg).parts, self.calls[&at]) {
            (Some(parts), _) => parts,
            (None, (_, Payload::Variable(variable))) => self.parts_of(at, *variable),
            (None, _) => &[],
        }
    }

    /// The other processes that are wired to the partner link of an activity.
    pub fn callers(&self, at: Place) -> impl Iterator<Item = usize> {
        let (process, link) = (at.process as usize, self.call(at).partner_link);
        let leads_here = move |to: &Endpoint| to.process == process && Some(to.link) == link;
        (self.program.project.wiring.wires.iter())
            .filter(move |(from, to)| from.process != process && to.iter().any(leads_here))
            .map(|(from, _)| from.process)
    }

    /// The faults that the handlers around a place name, each with the variable for its data.
    pub fn caught_around(&self, at: Place) -> Vec<(&'p QName, Option<VariableId>)> {
        let process = self.process(at);
        let catches_of = |id: ActivityId| match process[id].kind {
            Kind::Scope(scope) => &process[scope].catches[..],
            _ => &[],
        };
        let around = process.ancestors(process[at.site].activity);
        let named = |catch: &'p Catch| Some((catch.fault.as_ref()?, catch.variable));
        around.flat_map(catches_of).filter_map(named).collect()
    }

    /// Whether a fault at a place could make any handler run.
    pub fn has_handlers(&self, at: Place) -> bool {
        let scopes = self.process(at).scopes.iter();
        scopes.flat_map(Scope::recovery_bodies).next().is_some()
    }
}

pub(super) fn place(process: usize, site: SiteId) -> Place {
    let process = process as u32;
    Place { process, site }
}
