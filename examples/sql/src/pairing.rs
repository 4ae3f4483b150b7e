//! Says which declared element each thing in the catalog is, so that replies can go by its name.

use std::collections::HashSet;

use emtf_core::prelude::*;
use emtf_core::{Extends, Suite};
use serde_json::{Map, json};

use crate::engine::Engine;
use crate::suites::names::{alike, all_alike};
use crate::{ForeignKey, Table, View, ViewColumn};

/// Tells a constraint from an earlier one with the same label.
pub(crate) const AGAIN: &str = " again";

/// Gives a name the case that the model has it in, where the engine ignores case.
pub(crate) fn speller<'a, P: Suite, C: Extends<P>>(
    db: &'a dyn Engine,
    parent: Element<'a, P>,
) -> impl Fn(&str) -> Reply + 'a {
    let declared: Vec<&str> = parent
        .children::<C>()
        .map(|child| child.any().name())
        .collect();
    move |name| {
        let other_case = || {
            declared
                .iter()
                .find(|declared| db.same_name(declared, name))
        };
        json!(if declared.contains(&name) {
            name
        } else {
            other_case().unwrap_or(&name)
        })
    }
}

/// A constraint as it was read.
pub(crate) struct Found<T> {
    /// SQLite's pragmas never show one, and a constraint need not have one.
    pub name: Option<String>,
    /// What to call it if it is undeclared. A recording then gives its element that name.
    pub label: String,
    /// What it is recognised by.
    pub content: T,
    pub reply: Reply,
}

type Likeness<'a, S, T> = &'a dyn Fn(&S, &T) -> bool;

/// Files each constraint under its element's name, and an undeclared one under a name of its own.
///
/// They are paired by label, by name, then by each of `likenesses`. Those left over with no name are paired
/// in their order, so that a changed constraint shows as changed, not as one lost and one added.
pub(crate) fn pair<P: Suite, S: Extends<P>, T>(
    parent: Element<'_, P>,
    mut found: Vec<Found<T>>,
    likenesses: &[Likeness<'_, S, T>],
) -> Map<String, Reply> {
    let mut declared: Vec<&S> = parent.children::<S>().map(Element::declared).collect();
    let (mut replies, mut labels) = (Map::new(), HashSet::new());
    for Found { label, .. } in &mut found {
        while !labels.insert(label.clone()) {
            *label += AGAIN;
        }
    }
    let mut pass = |fits: &dyn Fn(&S, &Found<T>) -> bool| {
        declared.retain(|element| {
            let index = found.iter().position(|found| fits(element, found));
            let paired = index.map(|index| (element.name().to_owned(), found.remove(index).reply));
            replies.extend(paired);
            index.is_none()
        });
    };
    pass(&|element, found| found.label == element.name());
    pass(&|element, found| {
        found
            .name
            .as_ref()
            .is_some_and(|name| alike(element.name(), name))
    });
    for likeness in likenesses {
        pass(&|element, found| likeness(element, &found.content));
    }
    pass(&|_, found| found.name.is_none());

    for Found {
        label: mut name,
        reply,
        ..
    } in found
    {
        while replies.contains_key(&name) || declared.iter().any(|element| element.name() == name) {
            name += AGAIN;
        }
        replies.insert(name, reply);
    }
    replies
}

/// A foreign key's columns, and the table that it refers to.
pub(crate) type Reference = (Vec<String>, String);

/// A foreign key is recognised by its columns and its table, or else by its columns.
pub(crate) fn pair_foreign_keys(
    table: Element<'_, Table>,
    found: Vec<Found<Reference>>,
) -> Map<String, Reply> {
    let by_columns = |key: &ForeignKey, found: &Reference| all_alike(&key.columns, &found.0);
    let by_both =
        |key: &ForeignKey, found: &Reference| by_columns(key, found) && alike(&key.table, &found.1);
    pair(table, found, &[&by_both, &by_columns])
}

/// Unlike `json!`, this moves its values and does not copy them.
pub(crate) fn object_of<'a>(entries: impl IntoIterator<Item = (&'a str, Reply)>) -> Reply {
    let mut object = Map::new();
    object.extend(
        entries
            .into_iter()
            .map(|(key, value)| (key.to_owned(), value)),
    );
    object.into()
}

/// A view's columns count if the model has any, or if the view is a sketch that is being recorded.
pub(crate) fn lists_columns(view: Element<'_, View>) -> bool {
    view.query.is_empty() || view.children::<ViewColumn>().next().is_some()
}
