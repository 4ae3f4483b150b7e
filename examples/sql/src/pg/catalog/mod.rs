//! Reads the catalog in a fixed number of queries, however large it is.

mod acl;
mod assembly;
pub(super) mod queries;
mod rows;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::panic::resume_unwind;
use std::sync::{Arc, mpsc};
use std::thread;

use emtf_core::prelude::*;
use postgres::types::{ToSql, Type};
use postgres::{Client, Row};

use self::acl::Alias;
use self::assembly::Reading;
use self::queries::{Branch, Dialect, Query};
pub(super) use self::rows::{ColumnRow, Object, Relation, behind_serial};
use super::kinds::{self, Kind};
use super::session::{Access, major_of, trouble};
use crate::Definition;
use crate::quoting::quote;

/// The fact of a recording that names the role which owned the database.
pub(super) const OWNER: &str = "owner";

#[derive(Default)]
pub(super) struct Catalog {
    pub relations: HashMap<String, Arc<Relation>>,
    /// Objects of different kinds may share a name.
    pub objects: BTreeMap<String, Vec<Object>>,
}

/// What the model at hand changes in how the catalog is read.
#[derive(Default)]
pub(super) struct Outlook {
    /// Whether it was recorded, or is being recorded, and so holds the catalog's own texts.
    pub is_recording: bool,
    pub recorded_major: Option<i32>,
    recorded_owner: Option<String>,
    owners: HashSet<String>,
    wants_function_texts: bool,
}

impl Outlook {
    pub fn of(model: &Tree) -> Self {
        let source = model
            .recorded_from()
            .filter(|(system, _)| *system == super::SYSTEM);
        let owners = model
            .roots()
            .filter_map(|root| kinds::declared_marks(root).owner);
        Self {
            is_recording: source.is_some(),
            recorded_major: source.and_then(|(_, version)| major_of(&version.to_string())),
            recorded_owner: model.recorded_fact(OWNER).map(str::to_owned),
            owners: HashSet::<&str>::from_iter(owners)
                .into_iter()
                .map(str::to_owned)
                .collect(),
            wants_function_texts: model
                .roots_of::<Definition>()
                .any(|root| root.name.ends_with(')')),
        }
    }

    /// That of most recordings.
    pub fn usual() -> Self {
        Self {
            is_recording: true,
            ..Self::default()
        }
    }

    /// Whether the catalog is read just as with the [usual](Self::usual) one.
    pub fn reads_as_usual(&self, access: &Access) -> bool {
        let has_same_owner = self.recorded_owner.iter().all(|it| *it == access.owner);
        self.is_recording && has_same_owner && !self.wants_function_texts
    }

    /// The schema whose names stand alone. In a recording that does not depend on the login.
    pub fn home<'a>(&self, access: &'a Access) -> &'a str {
        match self.is_recording && access.schemas.is_none() {
            true => "public",
            false => &access.home,
        }
    }

    /// A database that was restored under another owner has all of the old one's objects under the
    /// new one, who had none before.
    fn alias(&self, access: &Access, session: &Row) -> Result<Alias> {
        let present = access.owner.clone();
        let has_moved =
            !session.try_get::<_, bool>("role_owns_something")? && !self.owners.contains(&present);
        Ok(match self.recorded_owner.clone() {
            Some(recorded) if has_moved || access.holds_the_model => Alias { present, recorded },
            _ => Alias::default(),
        })
    }
}

/// How much of the catalog to read. A part is given by the names that it may have.
#[derive(Clone, Copy)]
pub(super) enum Extent<'a> {
    All,
    Relation(&'a [String]),
    Object(&'a [&'static Kind], &'a [String]),
}

/// The database's own functions and operators could stand in for built-in ones.
fn reach_only_built_ins(client: &mut Client) -> Result<()> {
    let path = "SET LOCAL search_path = pg_catalog, pg_temp";
    client.batch_execute(path).map_err(trouble)
}

/// Needs a transaction of its own, before that of the reading.
///
/// The server prints views and indexes as they are now, whatever the snapshot. A reading that met
/// a migration's lock later would have the old columns beside the new texts.
pub(super) fn await_migrations(client: &mut Client, access: &Access) -> Result<()> {
    reach_only_built_ins(client)?;
    let alias = Alias::default();
    let parameters = scope(&access.home, access, &None, &alias);
    let dialect = Dialect {
        major: access.major,
        ..Dialect::default()
    };
    let waited = client.execute_typed(&dialect.whole(queries::MIGRATIONS), &parameters);
    match waited.map_err(trouble) {
        Err(error) if error.is_disconnection() => Err(error),
        // A login that may not see the locks can still read the catalog.
        _ => Ok(()),
    }
}

/// The parameters of `scope.sql`.
fn scope<'a>(
    home: &'a (dyn ToSql + Sync),
    access: &'a Access,
    names: &'a Option<&[String]>,
    alias: &'a Alias,
) -> [(&'a (dyn ToSql + Sync), Type); 5] {
    [
        (home, Type::TEXT),
        (&access.schemas, Type::TEXT_ARRAY),
        (names, Type::TEXT_ARRAY),
        (&alias.present, Type::TEXT),
        (&alias.recorded, Type::TEXT),
    ]
}

/// Needs an open transaction, and changes its search path.
pub(super) fn read(
    client: &mut Client,
    access: &Access,
    outlook: &Outlook,
    extent: Extent<'_>,
) -> Result<Catalog> {
    // The queries are parsed with this path. They run with the one that makes names print short.
    reach_only_built_ins(client)?;
    let home = outlook.home(access);
    let session = client.query_typed_one(
        queries::SESSION,
        &[(&home, Type::TEXT), (&outlook.recorded_owner, Type::TEXT)],
    );
    let session = session.map_err(trouble)?;
    let dialect = Dialect {
        major: access.major,
        sees_connections: session.try_get("sees_connections")?,
        wants_function_texts: outlook.wants_function_texts,
    };
    let alias = outlook.alias(access, &session)?;
    let (kinds, names) = match extent {
        Extent::All => (kinds::ALL, None),
        Extent::Relation(names) => (&[&kinds::POLICY][..], Some(names)),
        Extent::Object(kinds, names) => (kinds, Some(names)),
    };

    let parameters = scope(&home, access, &names, &alias);
    let branches = Branch::all(kinds);
    let probe = client.query_typed_one(&dialect.whole(&queries::probe(&branches)), &parameters);
    let may_find: Vec<bool> = probe.map_err(trouble)?.try_get(0)?;
    let branches = branches.into_iter().zip(may_find);
    let branches = Vec::from_iter(branches.filter_map(|(it, may_find)| may_find.then_some(it)));

    let mut asked = vec![Query::Notes];
    if kinds.iter().any(|kind| kind.has_changed_rights) {
        asked.push(Query::ChangedRights);
    }
    asked.extend((!branches.is_empty()).then_some(Query::Objects));
    if !matches!(extent, Extent::Object(..)) {
        asked.extend([Query::Relations, Query::Columns]);
        asked.extend((dialect.major >= 18).then_some(Query::NotNulls));
        asked.extend([Query::Constraints, Query::Indexes, Query::Triggers]);
    }
    for (number, query) in asked.iter().enumerate() {
        let declare = format!(
            "DECLARE emtf_{number} NO SCROLL CURSOR FOR\n{}",
            dialect.whole(&query.text(&branches))
        );
        let declared = client.execute_typed(&declare, &parameters);
        declared.map_err(trouble)?;
    }
    client
        .batch_execute(&format!("SET LOCAL search_path = {}", quote(home)))
        .map_err(trouble)?;
    // The server leaves a schema out of the path if the login may not use it, and then prints its name.
    let unreached_home = (!session.try_get::<_, bool>("may_use_home")?).then_some(home);
    let reading = Reading {
        alias: &alias,
        unreached_home,
        is_recording: outlook.is_recording,
    };
    fetch(client, &asked, reading)
}

/// Puts the rows of each cursor together while the server works on the next.
fn fetch(client: &mut Client, asked: &[Query], reading: Reading<'_>) -> Result<Catalog> {
    let (sender, answers) = mpsc::channel();
    thread::scope(move |scope| {
        let assembly = scope.spawn(|| assembly::assemble(answers, reading));
        for (number, &query) in asked.iter().enumerate() {
            let rows = client.query_typed(&format!("FETCH ALL emtf_{number}"), &[]);
            // Only an assembly that has failed takes no more, and it says why.
            let _ = sender.send((query, rows.map_err(trouble)?));
        }
        drop(sender);
        assembly.join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}
