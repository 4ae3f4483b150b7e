//! `assign`: all its copies, or none of them.

use super::View;
use super::edits::{Manner, PLAIN, mismatch};
use super::expressions::single;
use super::variables::Address;
use crate::exec::state::*;
use crate::fault::{Abort, Fallible, Violation};
use crate::program::Binding;
use crate::xml::value::tree::{Builder, Name, ROOT, TOP, XSI};
use crate::xml::xpath::{NodeRef, Value};
use emtf_bpel::model::{
    AssignStep, CopyMode, CopySpec, FromKind, FromSpec, Literal, Location, Reference, SiteId,
    ToKind, ToSpec, VariableId,
};
use emtf_bpel::semantics::target_read_by_map;
use emtf_bpel::xpath::Expr;
use std::sync::Arc;

/// The slots that an `assign` has changed, with what they held.
pub(crate) type Undo = Vec<(Address, Slot)>;

impl View<'_, '_> {
    pub fn assign(&mut self, steps: &[AssignStep], validate: bool) -> Fallible<()> {
        let mut undo = Undo::new();
        let outcome = self.assign_steps(steps, validate, &mut undo);
        if outcome.is_err() {
            undo.into_iter()
                .rev()
                .for_each(|(address, slot)| *self.slot(address) = slot);
        }
        outcome
    }

    fn assign_steps(
        &mut self,
        steps: &[AssignStep],
        validate: bool,
        undo: &mut Undo,
    ) -> Fallible<()> {
        let mut changed = Vec::new();
        for (at, step) in steps.iter().enumerate() {
            let to = match step {
                AssignStep::Copy(copy) => &copy.to,
                AssignStep::Remove(to) | AssignStep::Rename(to, _) => to,
                AssignStep::Opaque(opaque) => {
                    self.opaque(opaque, undo)?;
                    continue;
                }
            };
            let variable = super::targets::written(to).map(|(location, ..)| location.variable);
            changed.extend(variable.filter(|_| validate));
            // A step changes nothing before its last check, so the last needs no copy to go back to.
            if validate || at + 1 < steps.len() {
                match (variable, &to.kind) {
                    (Some(variable), _) => self.remember(variable, undo)?,
                    (_, ToKind::PartnerLink(link)) => self.keep(self.link_address(*link)?, undo),
                    _ => {}
                }
            }
            match step {
                AssignStep::Copy(copy) => {
                    if let Some(target) = target_read_by_map(self.process, copy) {
                        self.begin_target(target, undo)?;
                    }
                    let CopySpec {
                        mode,
                        keep_source_name,
                        ignore_missing_from,
                        insert_missing_to,
                        ..
                    } = **copy;
                    let outcome = self.copy(
                        &copy.from,
                        to,
                        Manner {
                            mode,
                            keep_source_name,
                            ignore_missing_from,
                            insert_missing_to,
                        },
                    );
                    match outcome {
                        Err(Abort::Fault(fault))
                            if copy.ignore_unset_from
                                && fault.violation == Some(Violation::UninitializedVariable) => {}
                        outcome => outcome?,
                    }
                }
                AssignStep::Rename(_, renaming) => self.rename(to, renaming)?,
                _ => self.remove(to)?,
            }
        }
        self.world
            .reach(self.process[self.frames[self.frame].activity].site);
        changed
            .into_iter()
            .try_for_each(|variable| self.check_valid(variable))
    }

    /// Gives a target an empty element, unless it has a value.
    fn begin_target(&mut self, target: &Location, undo: &mut Undo) -> Fallible<()> {
        let Some(part) = self.part_of(target) else {
            return Ok(());
        };
        let address = self.address(target.variable, part)?;
        if matches!(self.slot(address), Slot::Empty) {
            self.keep(address, undo);
            let empty = self.new_value(&self.shapes(target.variable)[part], false);
            *self.slot(address) = Slot::Tree(Arc::new(empty));
        }
        Ok(())
    }

    pub fn remember(&mut self, variable: VariableId, undo: &mut Undo) -> Fallible<()> {
        (0..=self.process[variable].parts.len()).try_for_each(|part| {
            self.keep(self.address(variable, part)?, undo);
            Ok(())
        })
    }

    fn keep(&mut self, address: Address, undo: &mut Undo) {
        if !undo.iter().any(|kept| kept.0 == address) {
            undo.push((address, self.slot(address).clone()));
        }
    }

    pub fn initialise(&mut self, variable: VariableId) -> Fallible<()> {
        let declared = &self.process[variable];
        let to = ToSpec {
            site: declared.site,
            kind: ToKind::Variable(Location::whole(variable)),
        };
        declared
            .initial
            .iter()
            .try_for_each(|from| self.copy(from, &to, PLAIN))
    }

    /// The variable, if a location is all of a message.
    fn whole_message(&self, location: Option<&Location>) -> Option<VariableId> {
        let whole = location.filter(|it| it.part.is_none() && it.query.is_none());
        whole
            .map(|it| it.variable)
            .filter(|&variable| self.process[variable].is_message())
    }

    fn message_in(&self, from: &FromSpec) -> Option<VariableId> {
        self.whole_message(match &from.kind {
            FromKind::Variable(location) => Some(location),
            FromKind::Expression(it) => match it.tree {
                Ok(Expr::Variable(slot)) => Reference::location(&it.references[slot]),
                _ => None,
            },
            _ => None,
        })
    }

    fn copy(&mut self, from: &FromSpec, to: &ToSpec, manner: Manner) -> Fallible<()> {
        let whole = super::targets::written(to)
            .filter(|it| it.1.is_none())
            .map(|(location, _)| location);

        let strict = |variable: VariableId| {
            !self.process.rules.message_stands_for_part && self.process[variable].message.is_some()
                || self.shapes(variable).len() != 1
        };
        match (self.message_in(from), self.whole_message(whole)) {
            (Some(source), Some(target)) => {
                return self.copy_message((source, from.site), (target, to.site));
            }
            (Some(message), None)
                if matches!(from.kind, FromKind::Variable(_)) && strict(message) =>
            {
                self.world.reach(from.site);
                return Err(mismatch(format!(
                    "the message `{}` can be copied only to a message",
                    self.process[message].name
                )));
            }
            _ => {}
        }
        let value = self.noting_comparisons(from.site, |view| view.source(from));
        if let Ok(value) = &value {
            self.world.monitor.saw_whole(value);
        }
        self.world.note_reads(from.site);
        let value = match value {
            // `getVariableData` finds missing data before the copy does.
            Err(Abort::Fault(fault))
                if manner.ignore_missing_from
                    && fault.violation == Some(Violation::SelectsNothing) =>
            {
                return Ok(());
            }
            value => value?,
        };
        let value = match value {
            value if value.len() == 0 && manner.ignore_missing_from => return Ok(()),
            // Oracle's operations on lists take any number of nodes.
            value if manner.mode != CopyMode::Replace => value,
            value => single(value, source_text(from))?,
        };
        self.world.reach(to.site);
        match (&to.kind, self.whole_message(whole)) {
            (_, Some(message)) if self.spread(&value, message, to.site)? => Ok(()),
            (ToKind::PartnerLink(link), _) => self.assign_link(*link, &value, to.site),
            (ToKind::Header(name), _) => {
                self.headers.retain(|header| header.0 != *name);
                self.headers.push((name.clone(), value.string()));
                Ok(())
            }
            _ => self.write_to(to, value, manner),
        }
    }

    fn copy_message(
        &mut self,
        (source, from): (VariableId, SiteId),
        (target, to): (VariableId, SiteId),
    ) -> Fallible<()> {
        self.world.reach(from);
        let message = self.gather(source, false);
        self.world.note_reads(from);
        let message = message?;
        let (a, b) = (&self.process[source], &self.process[target]);
        let same_parts = a
            .parts
            .iter()
            .map(|part| &part.name)
            .eq(b.parts.iter().map(|part| &part.name));
        let fits =
            a.declared == b.declared || (self.process.rules.copies_alike_messages && same_parts);
        if a.message.is_some() && b.message.is_some() && !fits {
            self.world.reach(to);
            return Err(mismatch(format!(
                "`{}` and `{}` have different message types",
                a.name, b.name
            )));
        }
        self.store(target, message, to, false).map(drop)
    }

    /// Fills a message from an element whose children are named for its parts, as ODE does.
    /// Gives false where the value is meant for the only part.
    fn spread(&mut self, value: &Value, variable: VariableId, site: SiteId) -> Fallible<bool> {
        let (shapes, mut message) = (self.shapes(variable), crate::Message::new());
        if let Some(NodeRef { tree, index, .. }) = value.first_node() {
            for shape in shapes {
                let part = tree.elements(*index).find(|&at| {
                    tree[at]
                        .element()
                        .is_some_and(|name| name.is("", &shape.label))
                });
                if let Some(part) = part.and_then(|part| {
                    if shape.is_element() {
                        tree.elements(part).next()
                    } else {
                        Some(part)
                    }
                }) {
                    let mut builder = Builder::new();
                    builder.copy(tree, part);
                    message = message.with(&shape.label, crate::Xml(Arc::new(builder.finish())));
                }
            }
        }
        let lenient =
            self.process.rules.message_stands_for_part || self.process[variable].message.is_none();
        match (message.parts.len(), shapes.len()) {
            (0, 1) if lenient => Ok(false),
            (1.., _) | (_, 0) if lenient => {
                self.store(variable, message, site, false).map(|_| true)
            }
            _ => Err(mismatch(format!(
                "only a message can be copied to the message `{}`",
                self.process[variable].name
            ))),
        }
    }

    /// Evaluates a `from`, and leaves what it read with the monitor.
    fn source(&mut self, from: &FromSpec) -> Fallible<Value> {
        self.world.reach(from.site);
        match &from.kind {
            FromKind::Expression(expression) => self.evaluate(expression),
            FromKind::Variable(location) => {
                let value = self.select(location)?;
                let shape = self
                    .part_of(location)
                    .map(|part| &self.shapes(location.variable)[part]);
                let is_simple = location.query.is_none()
                    && shape.is_some_and(|shape| shape.binding != Binding::Node);
                Ok(if is_simple {
                    Value::Text(self.world.monitor.string(&value))
                } else {
                    value
                })
            }
            FromKind::Literal(literal) => {
                let tree = self.plan.literals[from.site.index()].get_or_init(|| {
                    let mut builder = Builder::new();
                    build(literal, &mut builder);
                    Arc::new(builder.finish())
                });
                Ok(match literal {
                    Literal::Text(_) => Value::Text(tree.text(ROOT)),
                    Literal::Element(_) => Value::node(NodeRef::new(tree.clone(), TOP)),
                })
            }
            FromKind::PartnerLink { link, my_role } => Ok(Value::node(NodeRef::new(
                self.reference(*link, *my_role)?,
                TOP,
            ))),
            FromKind::Header(name) => match self.headers.iter().find(|header| header.0 == *name) {
                Some((_, text)) => Ok(Value::Text(text.clone())),
                None => self.stubbed(name),
            },
            FromKind::Unresolved(name) => Err(Abort::undeclared(name)),
        }
    }

    /// Reads a `from` whose value goes into no variable.
    pub fn peek(&mut self, from: &FromSpec) -> Fallible<Value> {
        let value = self
            .source(from)
            .inspect(|value| self.world.monitor.saw_whole(value));
        self.world.note_reads(from.site);
        value
    }
}

fn source_text(from: &FromSpec) -> &str {
    match &from.kind {
        FromKind::Expression(expression) => &expression.text,
        FromKind::Variable(Location {
            query: Some(query), ..
        }) => &query.text,
        _ => "from",
    }
}

pub(super) fn value_of(literal: &Literal) -> Value {
    if let Literal::Text(text) = literal {
        return Value::text(text);
    }
    let mut builder = Builder::new();
    build(literal, &mut builder);
    Value::node(NodeRef::new(Arc::new(builder.finish()), TOP))
}

pub(crate) fn build(literal: &Literal, builder: &mut Builder) {
    let element = match literal {
        Literal::Text(text) => return builder.text(text.as_str().into()),
        Literal::Element(element) => element,
    };
    builder.open(
        Name::of(&element.name),
        (!element.namespaces.is_empty()).then(|| Arc::new(element.namespaces.clone())),
    );
    for (name, value) in &element.attributes {
        builder.attribute(
            Name::new(name.clone(), if name.namespace == XSI { "xsi" } else { "" }),
            value.as_str().into(),
        );
    }
    element
        .children
        .iter()
        .for_each(|child| build(child, builder));
    builder.close();
}
