//! Evaluates a process's expressions against its variables.

use super::View;
use super::queries::{habits, query};
use crate::exec::world::WORK_OF_AN_EVENT;
use crate::fault::{Abort, Fallible, Violation};
use crate::program::Binding;
use crate::trace::EventKind;
use crate::xml::value::time::{Moment, Period};
use crate::xml::value::tree::{Name, TOP, Tree};
use crate::xml::xpath::{Evaluator, Focus, Habits, Host, Monitor, NodeRef, Value};
use crate::xml::{XmlResult, error};
use emtf_bpel::QName;
use emtf_bpel::model::{Expression, Location, Reference, SiteId, Unparsed};
use std::sync::Arc;

/// What one expression sees.
pub(crate) struct Bindings<'s, 'a, 'p> {
    pub view: &'s mut View<'a, 'p>,
    pub expression: &'s Expression,
    /// In a `to`, the reference that stands for the tree to be written.
    pub target: Option<(usize, &'s Arc<Tree>)>,
}

impl Host for Bindings<'_, '_, '_> {
    fn monitor(&mut self) -> &mut Monitor {
        &mut self.view.world.monitor
    }

    fn variable(&mut self, slot: usize) -> XmlResult<Value> {
        if let Some((_, tree)) = self.target.filter(|target| target.0 == slot) {
            return Ok(Value::node(NodeRef::new(tree.clone(), TOP)));
        }
        Ok(match &self.expression.references[slot] {
            Reference::Nodes(location) => self.view.bound(location)?,
            Reference::Single(location) => {
                single(self.view.bound(location)?, location_text(location))?
            }
            Reference::Link(link) => Value::Bool(self.view.link_status(*link) == Some(true)),
            Reference::Unresolved(name) => return Err(Abort::undeclared(name).into()),
        })
    }

    fn call(&mut self, name: &QName, arguments: Vec<Value>, _: Focus) -> XmlResult<Value> {
        Ok(self.function(name, &arguments)?)
    }
}

fn location_text(location: &Location) -> &str {
    location.query.as_ref().map_or("", |query| &query.text)
}

/// Requires exactly one item.
pub(crate) fn single(value: Value, text: &str) -> Fallible<Value> {
    match value.len() {
        1 => Ok(value),
        0 => Err(Abort::standard(
            Violation::SelectsNothing,
            format!("`{text}` selects nothing"),
        )),
        count => Err(Abort::standard(
            Violation::SelectionFailure,
            format!("`{text}` selects {count} nodes"),
        )),
    }
}

pub(crate) fn syntax_error(unparsed: &Unparsed) -> Abort {
    match unparsed {
        Unparsed::Syntax(reason) => error(format!("this is not XPath: {reason}")).into(),
        Unparsed::Language(_) => Abort::opaque("expression"),
    }
}

impl<'a, 'p> View<'a, 'p> {
    /// Evaluates an expression, and leaves what it read with the monitor.
    pub fn evaluate(&mut self, expression: &Expression) -> Fallible<Value> {
        self.world.reach(expression.site);
        match &expression.tree {
            Ok(expr) => self.with_evaluator(expression, None, |evaluator| {
                evaluator.evaluate(expr, Focus::on(None))
            }),
            Err(Unparsed::Language(_)) => self.foreign_expression(expression),
            Err(syntax) => Err(syntax_error(syntax)),
        }
    }

    pub fn with_evaluator<T>(
        &mut self,
        expression: &Expression,
        target: Option<(usize, &Arc<Tree>)>,
        work: impl FnOnce(&mut Evaluator) -> XmlResult<T>,
    ) -> Fallible<T> {
        let version_2 = self.plan.version_2[expression.site.index()];
        let habits = Habits {
            version_2,
            ..habits(self.process)
        };
        let mut host = Bindings {
            view: self,
            expression,
            target,
        };
        Ok(work(&mut Evaluator::new(&mut host, habits))?)
    }

    /// Does some work, and puts the comparisons that it makes into the trace.
    pub fn noting_comparisons<T>(&mut self, site: SiteId, work: impl FnOnce(&mut Self) -> T) -> T {
        self.world.monitor.comparisons = Some(Vec::new());
        let result = work(self);
        self.world.monitor.asked.clear();
        let comparisons = self.world.monitor.comparisons.take().unwrap_or_default();
        if !comparisons.is_empty() {
            let work = comparisons.len() * WORK_OF_AN_EVENT;
            self.world.monitor.charge(work);
            self.world.record(site, EventKind::Compared(comparisons));
        }
        result
    }

    pub fn condition(&mut self, expression: &Expression) -> Fallible<bool> {
        self.world.monitor.comparisons = Some(Vec::new());
        let held = self
            .evaluate(expression)
            .map(|value| self.world.monitor.truth(&value));
        let mut comparisons = self.world.monitor.comparisons.take().unwrap_or_default();
        let names = std::mem::take(&mut self.world.monitor.asked);
        self.world.note_reads(expression.site);
        let held = held?;
        comparisons.shrink_to_fit();
        self.world
            .monitor
            .charge(comparisons.len() * WORK_OF_AN_EVENT);
        self.world.record(
            expression.site,
            EventKind::Decided {
                held,
                comparisons,
                names,
            },
        );
        Ok(held)
    }

    pub fn string(&mut self, expression: &Expression) -> Fallible<Arc<str>> {
        let bare = &expression.text;
        if self.process.rules.bare_times
            && (Period::parse(bare).is_some() || Moment::parse(bare).is_some())
        {
            self.world.reach(expression.site);
            return Ok(bare.as_str().into());
        }
        let text = self
            .evaluate(expression)
            .map(|value| self.world.monitor.string(&value));
        self.world.note_reads(expression.site);
        text
    }

    /// The slot that a location lies in. A message as a whole has one only if it has one part.
    pub fn part_of(&self, location: &Location) -> Option<usize> {
        location
            .part
            .or((self.shapes(location.variable).len() == 1).then_some(0))
    }

    /// The nodes at a location.
    pub fn select(&mut self, location: &Location) -> Fallible<Value> {
        let (tree, is_element) = match self.part_of(location) {
            Some(part) => (
                self.tree(location.variable, part)?,
                self.shapes(location.variable)[part].is_element(),
            ),
            None => {
                let message = self.gather(location.variable, false)?;
                (
                    Arc::new(super::payloads::wrap(Name::plain("message"), &message)),
                    false,
                )
            }
        };
        let process = self.process;
        match location.query.as_deref() {
            None => Ok(Value::node(NodeRef::new(tree, TOP))),
            Some(it @ Expression { tree: Ok(expr), .. }) => {
                self.with_evaluator(it, None, |evaluator| {
                    query(evaluator, process, expr, tree, is_element)
                })
            }
            Some(unparsed) => {
                self.world.monitor.saw_all(&tree, TOP);
                self.evaluate(unparsed)
            }
        }
    }

    /// What an expression gets for a location: nodes, or the value of a simple type.
    fn bound(&mut self, location: &Location) -> Fallible<Value> {
        let nodes = self.select(location)?;
        let shape = self
            .part_of(location)
            .filter(|_| location.query.is_none())
            .map(|part| &self.shapes(location.variable)[part]);
        let binding = shape.map_or(Binding::Node, |shape| shape.binding);
        if binding == Binding::Node {
            return Ok(nodes);
        }
        let text = self.world.monitor.string(&nodes);
        Ok(binding.value(&text).unwrap_or(nodes))
    }
}
