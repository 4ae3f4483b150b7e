//! Calls partners, and takes their answers.

use super::policies::Retrying;
use crate::exec::Stepper;
use crate::exec::data::Addressee;
use crate::exec::state::*;
use crate::exec::world::Task;
use crate::fault::{Cause, Fallible, Fault};
use crate::trace::EventKind;
use crate::{Answer, Message, Port, Response};
use emtf_bpel::model::{Call, Invoke, Kind};
use emtf_bpel::semantics::knows_fault_types;
use emtf_bpel::wsdl::Type;
use emtf_bpel::{Endpoint, QName, ns};

/// A call that has no answer yet.
pub(crate) struct PendingCall {
    message: Message,
    attachments: Attachments,
    destination: Addressee,
    /// Tells it from other calls, and from its own earlier attempts.
    pub(super) number: u64,
    /// How often the partners have held this attempt.
    pub(super) held: u32,
    pub(super) retrying: Option<Retrying>,
}

impl Stepper<'_, '_> {
    pub fn invoke(&mut self, frame: FrameId, invoke: &Invoke) -> Fallible<()> {
        let call = &invoke.call;
        let message = self.data(frame).pack(call, &invoke.input)?;
        let attachments = self.data(frame).attachments(call)?;
        self.correlate(frame, call, &invoke.input, &message, false)?;
        let destination = self.data(frame).destination(call)?;
        let number = self.frames[frame].serial;
        self.frames[frame].state = State::Invoking(Box::new(PendingCall {
            message,
            attachments,
            destination,
            number,
            held: 0,
            retrying: None,
        }));
        self.send(frame)
    }

    /// Sends a frame's call, or puts one that is held to the partners again.
    pub fn send(&mut self, frame: FrameId) -> Fallible<()> {
        let (Kind::Invoke(invoke), Some(pending)) = (self.kind(frame), self.frames.pending(frame))
        else {
            return Ok(());
        };
        let message = pending.message.clone();
        if pending.held == 0 {
            self.world
                .record(invoke.call.site, EventKind::Sent(message.clone()));
        }
        match pending.destination {
            Addressee::Process(to, addressee) => self.post(frame, invoke, message, to, addressee),
            Addressee::Outside(_) => self.ask_partner(frame, invoke),
        }
    }

    /// Sends a call to one of the program's processes.
    fn post(
        &mut self,
        frame: FrameId,
        invoke: &Invoke,
        message: Message,
        to: Endpoint,
        addressee: Option<u32>,
    ) -> Fallible<()> {
        let call = &invoke.call;
        let callee = &self.program.project.processes[to.process];
        let offered = |port: &crate::program::PortPlan| {
            port.process == to.process
                && !port.retired
                && port.operation == call.operation_name
                && port.link == callee[to.link].name
        };
        let Some(port) = self.program.ports.iter().position(offered).map(Port) else {
            // The engine stores a callback, whether or not its caller ever asks for it.
            if addressee.is_some() && !invoke.is_two_way() {
                return self.complete(frame, true);
            }
            return Err(Cause::Invalid(format!(
                "{} is wired to this call, but never takes `{}`",
                callee.name, call.operation_name
            ))
            .into());
        };
        let sender = call.partner_link.map(|link| {
            (
                Endpoint {
                    process: self.instance.process,
                    link,
                },
                self.instance.number,
            )
        });
        let caller = if invoke.is_two_way() {
            Caller::Invoke(self.frames.handle(frame))
        } else {
            Caller::Nobody
        };
        self.world.post(Delivery {
            port,
            message,
            caller,
            sender,
            addressee,
            reply_to: None,
        });

        if invoke.is_two_way() {
            Ok(())
        } else {
            self.complete(frame, true)
        }
    }

    /// Puts a frame's call to the partners.
    fn ask_partner(&mut self, frame: FrameId, invoke: &Invoke) -> Fallible<()> {
        let handle = self.frames.handle(frame);
        let (at, known) = (
            self.world.reach(invoke.call.site),
            self.data(frame).known(&invoke.call),
        );
        let instance = self.instance.number;
        let link = invoke.call.partner_link;
        let reply_to = link.and_then(|link| self.data(frame).binding(link).reply_to);
        let Some(pending) = self.frames.pending(frame) else {
            return Ok(());
        };
        let response = self.partners.call(&crate::Call {
            at,
            process: &self.process.name,
            link: invoke
                .call
                .partner_link
                .map_or("", |link| &self.process[link].name),
            operation: &invoke.call.operation_name,
            address: match &pending.destination {
                Addressee::Outside(address) => address.as_deref(),
                Addressee::Process(..) => None,
            },
            message: &pending.message,
            properties: &pending.attachments.properties,
            headers: &pending.attachments.headers,
            two_way: invoke.is_two_way(),
            number: pending.number,
            held: pending.held,
            elapsed: self.world.elapsed(),
            instance,
            known: &known,
            reply_to: reply_to.as_deref(),
        });
        pending.held += 1;
        let (delay, task) = match response {
            Response::Now(answer) => {
                self.world.next(Task::Answer(handle, answer));
                return Ok(());
            }
            Response::After(delay, answer) => (delay, Task::Answer(handle, answer)),
            Response::Hold(delay) => (delay, Task::Resume(handle)),
            Response::Never => return Ok(()),
            Response::Later => {
                self.world.promised.insert(pending.number, handle);
                return Ok(());
            }
            Response::Refuse(reason) => return Err(Cause::Refused(reason).into()),
        };
        self.frames[frame].timer = self.world.set_timer(self.world.after(delay), task);
        Ok(())
    }

    /// Goes on with an `invoke` whose answer has come.
    pub fn answered(&mut self, frame: FrameId, answer: Answer) -> Fallible<()> {
        let Kind::Invoke(invoke) = self.kind(frame) else {
            return Ok(());
        };
        let (call, from_process) = (
            &invoke.call,
            self.frames
                .pending(frame)
                .is_some_and(|it| matches!(it.destination, Addressee::Process(..))),
        );
        self.world.reach(call.site);
        match answer {
            Answer::Fault(fault) => {
                let fault = self.partner_fault(
                    call,
                    Fault {
                        relayed: from_process,
                        ..*fault
                    },
                );
                return self.call_failed(frame, call, fault);
            }
            Answer::Exited => {
                return Err(Fault::new(QName::new(ns::OWN_FAULTS, "partnerExited"), None).into());
            }
            _ if !self.call_succeeded(frame, call)? => return Ok(()),
            _ if !invoke.is_two_way() => {}
            Answer::Accepted => {
                return Err(Cause::Invalid(format!(
                    "the partner gave `{}` no reply",
                    call.operation_name
                ))
                .into());
            }
            Answer::Reply(message) => {
                let message =
                    self.data(frame)
                        .unpack(call, &invoke.output, message, 1, from_process)?;
                self.data(frame).check_assumptions(call.site)?;
                self.correlate(frame, call, &invoke.output, &message, true)?;
                self.world.record(call.site, EventKind::Received(message));
            }
        }
        self.complete(frame, true)
    }

    /// A fault that the operation declares has that declaration's message type, and no other has one.
    fn partner_fault(&self, call: &Call, mut fault: Fault) -> Fault {
        let declared = self
            .plan
            .call(call.site)
            .faults
            .iter()
            .find(|it| it.0 == fault.name);
        match (declared, &mut fault.data) {
            (Some((_, plan)), Some(data)) => {
                crate::exec::data::name_parts(plan, data);
                fault.data_type = plan.declared.clone();
            }
            (None, Some(data)) if fault.data_type == Type::Unknown => {
                let element = data.only_part().and_then(|part| part.name().cloned());
                let other = match knows_fault_types(self.process, call) {
                    true => Type::Schema(QName::new(ns::XSD, "anyType")),
                    false => Type::Unknown,
                };
                fault.data_type = element.map_or(other, Type::Element);
            }
            _ => {}
        }
        fault
    }
}
