//! The proxies' replies and the facades' nodes of tables and views, each with all its children.

use emtf_core::{AnyElement, Extends, Suite};
use serde_json::{Map, json};

use super::catalog::{ColumnRow, Relation, behind_serial};
use super::ddl::tables::{BODY_END, BODY_START, autoincrements};
use super::kinds::policy;
use super::printed::{self, PrintedConstraint, joined};
use super::topics::TRIGGER_FUNCTIONS;
use crate::engine::Engine;
use crate::pairing::{
    Found, Reference, lists_columns, object_of, pair, pair_foreign_keys, speller,
};
use crate::prelude::*;
use crate::suites::names::column_named;

#[derive(Clone, Copy)]
pub(super) enum Side {
    Proxy,
    Facade,
}

pub(super) fn table(db: &PostgresClient, table: Element<'_, Table>, side: Side) -> Result<Reply> {
    let Some(read) = db
        .relation(&table.name)?
        .filter(|read| read.query.is_none())
    else {
        return Ok(Reply::Null);
    };
    let spell = speller::<Table, Column>(db, table);
    let columns = read.columns.iter().map(|column| {
        // Only these two kinds are read with an eye on what is declared.
        let is_special = column.is_serial || column.identity != 0;
        let declared = is_special
            .then(|| column_named(table, &column.name))
            .flatten();
        match side {
            Side::Proxy => {
                column
                    .marks
                    .added_to(column_reply(column, spell(&column.name), declared))
            }
            Side::Facade => column_node(column, spell(&column.name), declared),
        }
    });
    let Constraints {
        primary_key,
        uniques,
        checks,
        foreign_keys,
    } = constraints(table, &read)?;
    let on_keys = |unique: &Unique, keys: &Vec<Key>| {
        let same = |(a, b)| db.same_key(a, b, table).unwrap_or(false);
        unique.keys.len() == keys.len() && unique.keys.iter().zip(keys).all(same)
    };
    let says = |check: &Check, sql: &String| {
        let from = read.as_from_clause();
        check.expression == *sql
            || db
                .expressions_agree(&check.expression, sql, &from)
                .unwrap_or(false)
    };
    let primary_key = pair(table, primary_key, &[&|_: &PrimaryKey, (): &()| true]);
    let (uniques, foreign_keys) = (
        pair(table, uniques, &[&on_keys]),
        pair_foreign_keys(table, foreign_keys),
    );
    let mut reply = object_of([
        ("clauses", json!(read.clauses)),
        ("columns", columns.collect()),
        (
            "foreign_keys",
            named(foreign_keys, table, |key: &ForeignKey| key.anonymous),
        ),
        ("indexes", indexes(db, table, &read)?),
        ("name", json!(read.name)),
        (
            "primary_key",
            named(primary_key, table, |key: &PrimaryKey| key.anonymous),
        ),
        (
            "uniques",
            named(uniques, table, |unique: &Unique| unique.anonymous),
        ),
    ]);
    // No table here is either. That is worth saying only of one that the model wants so.
    for (key, is_wanted) in [
        ("strict", table.strict),
        ("without_rowid", table.without_rowid),
    ] {
        if !is_wanted {
            reply[key] = json!(false);
        }
    }
    if let Side::Facade = side {
        reply["checks"] = named(pair(table, checks, &[&says]), table, |check: &Check| {
            check.anonymous
        });
        reply["triggers"] = triggers(db, table, &read)?;
        reply["policies"] = policy::nodes(db, table, &read)?;
        reply = read.marks.added_to(reply);
    }
    Ok(reply)
}

pub(super) fn view(db: &PostgresClient, view: Element<'_, View>) -> Result<Reply> {
    let read = db.relation(&view.name)?;
    let Some((read, query)) = read
        .as_ref()
        .and_then(|read| Some((read, read.query.as_ref()?)))
    else {
        return Ok(Reply::Null);
    };
    // The list after a view's name is not kept. It only gives the first columns their names.
    let named = read.columns.iter().take(view.column_names.len());
    let mut reply = json!({
        "name": read.name, "query": query.trim().trim_end_matches(';'), "clauses": read.clauses,
        "column_names": Vec::from_iter(named.map(|column| &column.name)),
        "triggers": triggers(db, view, read)?,
    });
    if lists_columns(view) {
        let spell = speller::<View, ViewColumn>(db, view);
        let column = |column: &ColumnRow| {
            // A view's column has no property for its default.
            let mut marks = column.marks.clone();
            marks.settings.extend(
                column
                    .expression
                    .iter()
                    .map(|sql| format!("SET DEFAULT {sql}")),
            );
            marks.added_to(column_reply(column, spell(&column.name), None))
        };
        reply["columns"] = read.columns.iter().map(column).collect();
    }
    Ok(read.marks.added_to(reply))
}

fn column_reply(column: &ColumnRow, name: Reply, declared: Option<Element<'_, Column>>) -> Reply {
    let (mut ty, mut nullable) = (column.ty.as_str(), !column.not_null);
    let mut default = column
        .expression
        .as_deref()
        .filter(|_| column.generation == 0);
    // `serial` says three things at once. It is read as one, unless the model spells them out.
    if column.is_serial && declared.is_none_or(|declared| declared.default.is_none()) {
        let mut serials = ["smallserial", "serial", "bigserial"].into_iter();
        ty = serials
            .find(|serial| behind_serial(serial) == Some(ty))
            .unwrap_or(ty);
        default = None;
        nullable = declared.is_some_and(|own| own.nullable && behind_serial(&own.ty).is_some());
    }
    without_nulls([
        ("default", default.into()),
        ("name", name),
        ("nullable", nullable.into()),
        ("stored", (column.generation == b's').into()),
        ("ty", ty.into()),
    ])
}

fn column_node(column: &ColumnRow, name: Reply, declared: Option<Element<'_, Column>>) -> Reply {
    let generated = column
        .expression
        .as_deref()
        .filter(|_| column.generation != 0);
    let identity = match column.identity {
        _ if column.shares_identity && declared.is_none_or(|own| own.identity.is_none()) => None,
        b'a' => Some(Identity::Always),
        b'd' if !declared.is_some_and(|own| own.identity.is_none() && autoincrements(own)) => {
            Some(Identity::ByDefault)
        }
        _ => None,
    };
    without_nulls([
        ("collation", column.collation.as_deref().into()),
        ("generated", generated.into()),
        ("identity", json!(identity)),
        ("name", name),
        ("on_null", json!(Conflict::Abort)),
    ])
}

/// An absent key reads as `None` too, and the keys of columns are the bulk of all replies.
fn without_nulls<const N: usize>(entries: [(&str, Reply); N]) -> Reply {
    object_of(entries.into_iter().filter(|(_, value)| !value.is_null()))
}

#[derive(Default)]
struct Constraints {
    primary_key: Vec<Found<()>>,
    uniques: Vec<Found<Vec<Key>>>,
    checks: Vec<Found<String>>,
    foreign_keys: Vec<Found<Reference>>,
}

fn constraints(table: Element<'_, Table>, read: &Relation) -> Result<Constraints> {
    let mut all = Constraints::default();
    for row in &read.constraints {
        let (constraint, clauses) = printed::constraint(&row.sql)?;
        let reply = json!({"name": row.name, "clauses": clauses, "on_conflict": Conflict::Abort});
        let (mut reply, name) = (
            row.marks.added_to(reply),
            given_name(&row.name, table.any()),
        );
        let label = row.name.clone();
        match constraint {
            PrintedConstraint::PrimaryKey(keys) => {
                let is_identity = |column: &ColumnRow| {
                    keys == [Key::column(&column.name)] && column.identity == b'd'
                };
                let is_wanted = table.children::<PrimaryKey>().any(|key| key.autoincrement);
                reply["autoincrement"] = json!(is_wanted && read.columns.iter().any(is_identity));
                (reply["keys"], reply["nullable"]) = (json!(keys), json!(false));
                all.primary_key.push(Found {
                    name,
                    label,
                    content: (),
                    reply,
                });
            }
            PrintedConstraint::Unique(content) => {
                reply["keys"] = json!(content);
                all.uniques.push(Found {
                    name,
                    label,
                    content,
                    reply,
                });
            }
            PrintedConstraint::Check(content) => {
                reply["expression"] = json!(content);
                all.checks.push(Found {
                    name,
                    label,
                    content,
                    reply,
                });
            }
            PrintedConstraint::ForeignKey(key) => {
                let reply = json!({
                    "name": row.name, "clauses": clauses, "columns": key.columns, "table": key.table,
                    "references": key.references, "matching": key.matching, "deferred": key.deferred,
                    "on_update": key.on_update, "on_delete": key.on_delete,
                });
                let (reply, content) = (row.marks.added_to(reply), (key.columns, key.table));
                all.foreign_keys.push(Found {
                    name,
                    label,
                    content,
                    reply,
                });
            }
        }
    }
    Ok(all)
}

/// A name that PostgreSQL made up is as good as none, unless the model has it.
pub(super) fn given_name(name: &str, parent: AnyElement<'_>) -> Option<String> {
    let is_declared = || parent.children().any(|child| child.name() == name);
    (!is_made_up(name) || is_declared()).then(|| name.to_owned())
}

/// Such as `customer_pkey` and `purchase_price_check1`.
fn is_made_up(name: &str) -> bool {
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit());
    ["_pkey", "_key", "_fkey", "_check"]
        .iter()
        .any(|end| name.ends_with(end))
}

/// Every constraint has a name here. One that is declared without may have a made-up one.
pub(super) fn named<P: Suite, S: Extends<P>>(
    mut replies: Map<String, Reply>,
    parent: Element<'_, P>,
    is_anonymous: impl Fn(&S) -> bool,
) -> Reply {
    for (name, reply) in &mut replies {
        let anonymous = reply["name"].as_str().is_some_and(is_made_up)
            && parent
                .children::<S>()
                .any(|own| own.name() == name && is_anonymous(&own));
        reply["anonymous"] = json!(anonymous);
        if anonymous {
            reply["name"] = json!(name);
        }
    }
    replies.into()
}

fn indexes(db: &PostgresClient, table: Element<'_, Table>, read: &Relation) -> Result<Reply> {
    let (spell, mut replies) = (speller::<Table, Index>(db, table), Map::new());
    for row in &read.indexes {
        let (index, name) = (printed::index(&row.sql)?, spell(&row.name));
        // As a clause, this is compared even where a model says nothing of settings.
        let mut marks = row.marks.clone();
        let invalid = marks
            .settings
            .extract_if(.., |setting| setting == "INVALID")
            .next();
        let clauses = joined([index.clauses, invalid]);
        let reply = json!({
            "name": name, "keys": index.keys, "unique": index.unique, "method": index.method,
            "partial": index.filter.is_some(), "filter": index.filter, "clauses": clauses,
        });
        replies.insert(serde_json::from_value(name)?, marks.added_to(reply));
    }
    Ok(replies.into())
}

fn triggers<P: Suite>(db: &PostgresClient, parent: Element<'_, P>, read: &Relation) -> Result<Reply>
where
    Trigger: Extends<P>,
{
    let (spell, mut replies) = (speller::<P, Trigger>(db, parent), Map::new());
    for row in &read.triggers {
        let name: String = serde_json::from_value(spell(&row.part.name))?;
        let mut trigger = printed::trigger(&row.part.sql)?;
        let declared = parent.children::<Trigger>().find(|own| own.name == name);
        if row.is_hidden_copy
            && declared.is_none()
            && !parent.any().tree().covers(TRIGGER_FUNCTIONS)
        {
            continue;
        }
        trigger
            .events
            .sort_by_key(|event| declared.is_none_or(|own| own.event != *event));
        let statements = row
            .source
            .strip_prefix(BODY_START)
            .and_then(|rest| rest.strip_suffix(BODY_END));
        let reply = json!({
            "name": row.part.name, "function": row.function, "timing": trigger.timing, "event": trigger.events[0],
            "or_events": trigger.events[1..], "of_columns": trigger.of_columns, "when": trigger.when,
            "body": statements.unwrap_or(row.source.trim()),
            "clauses": joined([trigger.clauses, row.clauses.clone()]),
        });
        replies.insert(name, row.part.marks.added_to(reply));
    }
    Ok(replies.into())
}
