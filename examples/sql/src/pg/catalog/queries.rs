//! The texts of the catalog's queries, for one version of the server.
//!
//! A line that ends in `-- since 15`, `-- before 15`, `-- with NAME` or `-- without NAME` is kept only
//! where that holds.

use crate::pg::kinds::Kind;

pub const SESSION: &str = include_str!("session.sql");
pub const HOLDERS: &str = include_str!("holders.sql");
pub const MIGRATIONS: &str = include_str!("migrations.sql");
const SCOPE: &str = include_str!("scope.sql");

/// The queries that together read the catalog. Each one's rows need those of the ones before it.
#[derive(Clone, Copy)]
pub enum Query {
    Notes,
    ChangedRights,
    Objects,
    Relations,
    Columns,
    NotNulls,
    Constraints,
    Indexes,
    Triggers,
}

impl Query {
    pub fn text(self, branches: &[Branch]) -> String {
        match self {
            Self::Notes => include_str!("notes.sql").into(),
            Self::ChangedRights => include_str!("changed_rights.sql").into(),
            Self::Relations => include_str!("relations.sql").into(),
            Self::Columns => include_str!("columns.sql").into(),
            Self::NotNulls => include_str!("not_nulls.sql").into(),
            Self::Constraints => include_str!("constraints.sql").into(),
            Self::Indexes => include_str!("indexes.sql").into(),
            Self::Triggers => include_str!("triggers.sql").into(),
            Self::Objects => objects(branches),
        }
    }
}

#[derive(Default)]
pub struct Dialect {
    pub major: i32,
    pub sees_connections: bool,
    pub wants_function_texts: bool,
}

impl Dialect {
    pub fn whole(&self, query: &str) -> String {
        let lines = SCOPE.lines().chain(query.lines());
        Vec::from_iter(lines.filter(|line| self.keeps(line))).join("\n")
    }

    fn keeps(&self, line: &str) -> bool {
        let has = |name| match name {
            "connections" => self.sees_connections,
            _ => self.wants_function_texts,
        };
        match line
            .rsplit_once(" -- ")
            .and_then(|(_, mark)| mark.split_once(' '))
        {
            Some(("since", major)) => major.parse().is_ok_and(|major| self.major >= major),
            Some(("before", major)) => major.parse().is_ok_and(|major| self.major < major),
            Some(("with", name)) => has(name),
            Some(("without", name)) => !has(name),
            _ => true,
        }
    }
}

/// The query for one sort of object. [`Kind::queries`] says what its columns are.
pub struct Branch(&'static str);

impl Branch {
    pub fn all(kinds: &[&Kind]) -> Vec<Self> {
        let files = kinds.iter().flat_map(|kind| kind.queries);
        files.flat_map(|file| file.split(";\n")).map(Self).collect()
    }

    /// The rows without which it finds nothing.
    fn needs(&self) -> Option<&str> {
        let mut lines = self.0.lines();
        lines.find_map(|line| line.strip_prefix("-- Needs: "))
    }
}

/// Asks of each branch whether it may find anything. Planning those that cannot takes longer.
pub fn probe(branches: &[Branch]) -> String {
    let tests = branches.iter().map(|branch| match branch.needs() {
        Some(rows) => format!("EXISTS (SELECT FROM {rows})"),
        None => "true".to_owned(),
    });
    format!("SELECT ARRAY[{}]", Vec::from_iter(tests).join(",\n"))
}

/// One query for all of them.
fn objects(branches: &[Branch]) -> String {
    let typed = branches.iter().map(|Branch(query)| {
        format!(
            "SELECT kind::text, name::text, catalog::oid, oid::oid, owner::oid, acl::aclitem[], sql::text,
               settings::text[], fields::json, relation::text
             FROM (\n{query}\n) AS found (kind, name, catalog, oid, owner, acl, sql, settings, fields, relation)
             WHERE $3 IS NULL OR ARRAY[name, split_part(name, '(', 1), relation]::text[] && $3"
        )
    });
    format!(
        "SELECT kind, name, catalog, oid, sql, settings, fields, relation,
           CASE WHEN owner IS NOT NULL THEN pg_get_userbyid(owner)::text END AS owner, acl::text[],
           acldefault(CASE catalog::regclass
             WHEN 'pg_proc'::regclass THEN 'f' WHEN 'pg_class'::regclass THEN 's' WHEN 'pg_type'::regclass THEN 'T'
             WHEN 'pg_namespace'::regclass THEN 'n' WHEN 'pg_database'::regclass THEN 'd' WHEN 'pg_language'::regclass THEN 'l'
             WHEN 'pg_foreign_data_wrapper'::regclass THEN 'F' WHEN 'pg_foreign_server'::regclass THEN 'S'
           END::\"char\", owner)::text[] AS usual_acl
         FROM ({}) AS object
         -- Not what comes with an extension, nor what a type brings along, such as a range's functions.
         WHERE (catalog, oid) NOT IN (
           SELECT classid, objid FROM pg_depend WHERE refclassid = 'pg_extension'::regclass AND deptype = 'e'
           UNION ALL SELECT classid, objid FROM pg_depend
           WHERE deptype = 'i' AND classid IN ('pg_proc'::regclass, 'pg_cast'::regclass))",
        Vec::from_iter(typed).join("\nUNION ALL\n")
    )
}
