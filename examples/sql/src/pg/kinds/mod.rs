//! Each kind of object that is no table or view has one file here, with its query beside it: how it is
//! found, what its suite is told of it, and the statements that make it.

mod database;
pub(super) mod definition;
pub(super) mod domain;
mod enumeration;
mod extension;
pub(super) mod function;
pub(super) mod policy;
mod schema;
mod sequence;

use emtf_core::AnyElement;

use self::definition::DEFINITION;
pub(super) use self::policy::POLICY;
use super::catalog::{Catalog, Object};
use super::ddl::{DeclaredMarks, Plan, marks_of};
use super::spelling;
use crate::prelude::*;

/// In the order to deploy them, where the model allows.
pub(super) const ALL: &[&Kind] = &[
    &database::DATABASE,
    &schema::SCHEMA,
    &extension::EXTENSION,
    &enumeration::ENUM,
    &domain::DOMAIN,
    &sequence::SEQUENCE,
    &function::FUNCTION,
    &POLICY,
    &DEFINITION,
];

pub(super) struct Kind {
    /// The `kind` that its queries give. Any that no other kind has is a `Definition`.
    pub name: &'static str,
    /// Files of queries, with `;` and a line break between them. They may use what `scope.sql` defines.
    /// Their columns are: kind, name, the catalog and the number of the row, owner, access control
    /// list, `CREATE` text, settings, the suite's properties as JSON, and the table that it is part of.
    /// A query with a line `-- Needs: TABLE WHERE CONDITION` is asked only if there is such a row.
    pub queries: &'static [&'static str],
    /// What stands before an element's name in the catalog's.
    pub prefix: &'static str,
    /// The topic that a model must cover for the implicit ones to count.
    pub implicit_topic: &'static str,
    /// Whether `changed_rights.sql` has rights for it.
    pub has_changed_rights: bool,
    /// What a root says of its owner and so on, if it is of this kind.
    pub marks: fn(AnyElement<'_>) -> Option<DeclaredMarks<'_>>,
    /// Adds a root of this name to a model, for the object to be read into.
    pub sketch: fn(Model, &str, &Object) -> Model,
    /// Turns an object's properties into the facade's node.
    pub node: fn(&PostgresClient, AnyElement<'_>, &Object, Reply) -> Result<Reply>,
    pub create: for<'a> fn(AnyElement<'a>, &mut Plan<'a>) -> Result<()>,
}

impl Kind {
    /// What most kinds have.
    const USUAL: Self = Self {
        name: "",
        queries: &[],
        prefix: "",
        implicit_topic: "",
        has_changed_rights: false,
        marks: |_| None,
        sketch: |model, _, _| model,
        node: |_, _, _, node| Ok(node),
        create: |_, _| Ok(()),
    };

    pub fn catalog_name(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// The kinds whose objects an element of this one can be. Anything can be declared by its text.
    pub fn stands_for(&self) -> &'static [&'static Kind] {
        match ALL.iter().position(|kind| kind.name == self.name) {
            Some(at) if self.name != DEFINITION.name => &ALL[at..=at],
            _ => ALL,
        }
    }
}

pub(super) fn of_root(root: AnyElement<'_>) -> Option<&'static Kind> {
    ALL.iter()
        .copied()
        .find(|kind| (kind.marks)(root).is_some())
}

pub(super) fn of_object(object: &Object) -> &'static Kind {
    ALL.iter()
        .copied()
        .find(|kind| kind.name == object.kind)
        .unwrap_or(&DEFINITION)
}

/// What any root says of its owner and so on.
pub(super) fn declared_marks(root: AnyElement<'_>) -> DeclaredMarks<'_> {
    let own = ALL.iter().find_map(|kind| (kind.marks)(root));
    own.or(marks_of!(Table)(root))
        .or(marks_of!(View)(root))
        .unwrap_or_default()
}

/// Whether the server printed a property with the names of other objects in it.
pub(super) fn holds_sql(key: &str, value: &Reply) -> bool {
    match key {
        "body" => value.as_str().is_some_and(function::is_sql_body),
        key => [
            "ty",
            "default",
            "checks",
            "parameters",
            "returns",
            "clauses",
            "using",
            "with_check",
        ]
        .contains(&key),
    }
}

/// The object that a root stands for. `names` are the spellings of its name.
pub(super) fn find<'a>(
    catalog: &'a Catalog,
    kind: &Kind,
    root: AnyElement<'_>,
    names: &[String],
) -> Option<&'a Object> {
    let named = || {
        names
            .iter()
            .filter_map(|name| catalog.objects.get(name))
            .flatten()
    };
    if let Some(definition) = root.of() {
        return definition::choose(&definition, named().collect());
    }
    named().find(|object| object.kind == kind.name).or_else(|| {
        names.iter().find_map(|name| {
            let (stem, types) = name.split_at(name.find('(')? + 1);
            let overloads = catalog
                .objects
                .range(stem.to_owned()..)
                .take_while(|(name, _)| name.starts_with(stem));
            overloads.flat_map(|(_, objects)| objects).find(|object| {
                object.kind == kind.name
                    && spelling::same_signature(
                        &format!("({types}"),
                        &object.name[stem.len() - 1..],
                    )
            })
        })
    })
}
