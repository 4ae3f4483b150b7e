//! Makes the messages that the processes get: the tester's requests, and the partners' answers.

use super::{AnnotationId, PartnerCall, UsedStub};
use crate::exec::Known;
use crate::generate::composition::{Composition, Leg};
use crate::generate::data::{ChoiceKey, Choices, Input, Maker, Pin, literal_xml};
use crate::program::{MessagePlan, Shape};
use crate::trace::Place;
use crate::xml::schema::Validate;
use crate::{Answer, Call, Fault, Message, OpaqueStep, Partners, QName, Response, Stub, Xml};
use emtf_bpel::model::Kind;
use emtf_bpel::model::{AnnotationKind, Pattern};
use emtf_bpel::ns;
use rustc_hash::FxHashMap;
use std::time::Duration;

/// Too little time for most alarms.
const SHORT_DELAY: Duration = Duration::from_millis(500);
/// Too much time for nearly all alarms.
pub const LONG_DELAY: Duration = Duration::from_secs(400 * 86_400);

/// Plays all that lies outside the processes, as the choices of an input have it.
pub struct Surroundings<'c, 'p> {
    pub composition: &'c Composition<'p>,
    pub choices: Choices<'c, 'p>,
    /// How often each message, call or opaque step has come up.
    occurrences: FxHashMap<ChoiceKey, u32>,
    pub calls: Vec<PartnerCall>,
    pub stubs: Vec<UsedStub>,
    /// The number of the tester's current step.
    pub step: usize,
    /// The stubs and samples that took effect.
    pub annotations: Vec<AnnotationId>,
    /// Why a message could not be made valid.
    pub invalid: Option<String>,
}

/// A fault that a partner or an opaque step may raise.
#[derive(Clone)]
pub struct PossibleFault<'p> {
    pub name: QName,
    /// The parts of its data, if it has data.
    parts: Option<&'p [Shape]>,
}

impl<'c, 'p> Surroundings<'c, 'p> {
    pub fn new(composition: &'c Composition<'p>, input: &'c Input) -> Self {
        Self {
            composition,
            choices: Choices::new(input),
            occurrences: FxHashMap::default(),
            calls: Vec::new(),
            stubs: Vec::new(),
            step: 0,
            annotations: Vec::new(),
            invalid: None,
        }
    }

    /// The key of the next time that something comes up.
    pub fn next_key(&mut self, family: ChoiceKey) -> ChoiceKey {
        let count = self.occurrences.entry(family).or_default();
        *count += 1;
        family.nth(*count)
    }

    /// A message for an activity that waits. Its correlation number `stray` gets foreign values.
    pub fn request(&mut self, at: Place, known: &Known, stray: Option<usize>) -> Message {
        let key = self.next_key(ChoiceKey::at(at).number(stray.is_some().into()));
        let pins = self.correlation_pins(key, at, Leg::Request, known, stray);
        self.incoming(key, at, Leg::Request, pins)
    }

    /// Pins the values that the correlations of an activity ask for.
    fn correlation_pins(
        &mut self,
        key: ChoiceKey,
        at: Place,
        leg: Leg,
        known: &Known,
        stray: Option<usize>,
    ) -> Vec<Pin<'p>> {
        let correlations = &self.composition.call(at).correlations;
        let probes = &self.composition.message_plan(at, leg).probes;
        let mut pins = Vec::new();
        for (correlation, (probes, values)) in probes.iter().zip(known).enumerate() {
            if leg == Leg::Answer && correlations[correlation].pattern == Pattern::Request {
                continue;
            }
            let properties = probes.iter().zip(values.iter().flatten());
            for (property, (probe, value)) in properties.enumerate() {
                let Some((part, query)) = &probe.alias else {
                    continue;
                };
                // One property is left unpinned, and so gets a value that nothing else has.
                let is_foreign = stray == Some(correlation)
                    && property
                        == self
                            .choices
                            .position(key.named("#foreign"), probes.len(), 0);
                if !is_foreign {
                    pins.push(Pin::new(part.as_deref(), query.as_ref(), Xml::text(value)));
                }
            }
        }
        pins
    }

    /// A request or an answer, which keeps to the samples that its activity is annotated with.
    fn incoming(&mut self, key: ChoiceKey, at: Place, leg: Leg, mut pins: Vec<Pin<'p>>) -> Message {
        let process = self.composition.process(at);
        let mut samples = Vec::new();
        for (position, annotation) in process.annotations.iter().enumerate() {
            match &annotation.kind {
                _ if annotation.site != at.site => {}
                AnnotationKind::Assume(_) => self.choices.is_assumed = true,
                AnnotationKind::Samples { of, values } => {
                    let sample = self.choices.item(key.named(&of.text), values);
                    if let Some(pin) = sample.and_then(|it| Pin::at(process, of, literal_xml(it))) {
                        samples.push((AnnotationId::new(at.process, position), pins.len()));
                        pins.push(pin);
                    }
                }
                _ => {}
            }
        }
        let message = self.make(key, at, self.composition.parts(at, leg), &pins);
        self.choices.is_assumed = false;
        samples.retain(|&(_, pin)| pins[pin].is_placed.get());
        self.annotations
            .extend(samples.into_iter().map(|(id, _)| id));
        message
    }

    /// Makes a message, and notes if it is not valid.
    pub fn make(
        &mut self,
        key: ChoiceKey,
        at: Place,
        parts: &'p [Shape],
        pins: &[Pin<'p>],
    ) -> Message {
        let (composition, types) = (self.composition, self.composition.types(at));
        let mut maker = Maker::new(&mut self.choices, types, &composition.vocabulary, pins);
        let (message, problem) = match parts.iter().find_map(|part| maker.refusal(part)) {
            Some(refusal) => (Message::new(), Some(refusal)),
            None => {
                let message = maker.message(key, parts);
                let problem =
                    parts
                        .iter()
                        .zip(message.parts())
                        .find_map(|(part, (name, value))| {
                            let problem = types.validate(&part.declared, &value.0).err()?;
                            Some(format!("no valid `{name}` could be made: {problem}"))
                        });
                (message, problem)
            }
        };
        if let (None, Some(problem)) = (&self.invalid, problem) {
            self.invalid = Some(format!("{}: {problem}", composition.program.location(at)));
        }
        message
    }

    /// The faults that are worth raising at a place: the `declared` ones, those that a handler
    /// or a fault policy names, and one that nothing names.
    pub fn possible_faults(
        &self,
        at: Place,
        declared: &'p [(QName, MessagePlan)],
    ) -> Vec<PossibleFault<'p>> {
        let possible = |name: &QName, parts| PossibleFault {
            name: name.clone(),
            parts,
        };
        let mut faults = Vec::new();
        for (name, plan) in declared {
            faults.push(possible(
                name,
                Some(plan.parts.as_deref().unwrap_or_default()),
            ));
        }
        let process = self.composition.process(at);
        let call = match &process[process[at.site].activity].kind {
            Kind::Invoke(invoke) => Some(&invoke.call),
            _ => None,
        };
        let policies = call.into_iter().flat_map(|call| process.policies_of(call));
        let conditions: Vec<_> = policies.flat_map(|policy| &policy.conditions).collect();
        // A fault that a policy looks into needs data, also where no handler has a variable for it.
        let tested_parts = |name: &QName| {
            let is_tested = conditions
                .iter()
                .any(|it| it.is_for(name) && it.test.is_some());
            let plan = &self.composition.program.plans[at.process as usize];
            is_tested.then_some(&plan.layout.runtime_fault[..])
        };
        let mut named = self.composition.caught_around(at);
        named.retain(|(name, _)| name.namespace != ns::REPLAY && !name.is(ns::ORACLE, "replay"));
        named.extend(
            conditions
                .iter()
                .filter_map(|it| Some((it.fault.as_ref()?, None))),
        );
        for (name, variable) in named {
            let parts = variable.map(|variable| self.composition.parts_of(at, variable));
            let parts = parts.or_else(|| tested_parts(name));
            let is_declared = declared.iter().any(|(other, _)| other == name);
            let is_same = |other: &PossibleFault| {
                other.name == *name && other.parts.is_some() == parts.is_some()
            };
            if !is_declared && !faults.iter().any(is_same) {
                faults.push(possible(name, parts));
            }
        }
        if self.composition.has_handlers(at) || conditions.iter().any(|it| it.fault.is_none()) {
            let of_engine =
                ["remoteFault", "bindingFault"].map(|local| QName::new(ns::ORACLE, local));
            let unnamed = of_engine
                .into_iter()
                .filter(|_| call.is_some() && process.rules.has_remote_faults)
                .find(|name| faults.iter().all(|other| other.name != *name));
            let name = unnamed.unwrap_or_else(|| QName::new(ns::OWN_FAULTS, "partnerFailed"));
            faults.push(possible(&name, tested_parts(&name)));
        }
        faults
    }

    /// The answer to a call, and whether it has foreign correlation values.
    fn answer(&mut self, key: ChoiceKey, call: &Call) -> (Answer, bool) {
        let at = call.at;
        let faults = self.possible_faults(at, &self.composition.plan(at).faults);
        let mut pins = Vec::new();
        let fault = match self.annotated_stub(key, at, None) {
            Some(stub) => {
                for (part, value) in stub.sets {
                    pins.push(Pin::new(Some(part), None, literal_xml(value)));
                }
                stub.fault.cloned().map(|name| {
                    let listed = faults.iter().find(|fault| fault.name == name);
                    let parts = listed.and_then(|fault| fault.parts);
                    PossibleFault { name, parts }
                })
            }
            None => (self.choices.item_or_none(key.named("#fault"), &faults)).cloned(),
        };
        if let Some(PossibleFault { name, parts }) = fault {
            let data = parts.map(|parts| self.make(key.named(&name.local), at, parts, &pins));
            return (Answer::Fault(Box::new(Fault::new(name, data))), false);
        }
        if !call.two_way {
            return (Answer::Accepted, false);
        }
        let correlations = &self.composition.call(at).correlations;
        let is_checked = |&number: &usize| {
            correlations[number].pattern != Pattern::Request && call.known[number].is_some()
        };
        let checked: Vec<_> = (0..call.known.len()).filter(is_checked).collect();
        let stray = self
            .choices
            .item_or_none(key.named("#stray"), &checked)
            .copied();
        pins.extend(self.correlation_pins(key, at, Leg::Answer, call.known, stray));
        let reply = self.incoming(key, at, Leg::Answer, pins);
        (Answer::Reply(reply), stray.is_some())
    }
}

impl Partners for Surroundings<'_, '_> {
    fn call(&mut self, call: &Call) -> Response {
        let key = self.next_key(ChoiceKey::at(call.at));
        let (answer, is_stray) = self.answer(key, call);
        let &Composition {
            is_concurrent,
            has_alarms,
            ..
        } = self.composition;
        let may_be_noticed = is_concurrent || (has_alarms && !call.two_way);
        let delays = if may_be_noticed {
            &[SHORT_DELAY, LONG_DELAY][..]
        } else {
            &[]
        };
        let delay = self.choices.item_or_none(key.named("#delay"), delays);
        self.calls.push(PartnerCall {
            at: call.at,
            instance: call.instance,
            address: call.address.map(Into::into),
            request: call.message.clone(),
            properties: call.properties.clone(),
            headers: call.headers.clone(),
            answer: answer.clone(),
            delay: delay.copied().unwrap_or_default(),
            step: self.step,
            is_stray,
        });
        match delay {
            Some(delay) => Response::After(*delay, answer),
            None => Response::Now(answer),
        }
    }

    fn stub(&mut self, step: &OpaqueStep) -> Option<Stub> {
        self.stand_in(step)
    }
}
