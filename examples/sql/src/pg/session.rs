//! What a connection is set to, and the short transactions in which the kit reads.
//!
//! On an existing database nothing outlives a transaction. A pooler may give the server's connection
//! to the application next.

use emtf_core::{Error, Result};
use postgres::error::SqlState;
use postgres::{Client, SimpleQueryMessage};
use serde::{Deserialize, Serialize};

use super::catalog::queries::HOLDERS;
use super::connection::{Server, describe};
use crate::quoting::quote;

/// Under these, constants and names always print alike, and no row of the catalog is missed.
const SETTINGS: [&str; 12] = [
    "standard_conforming_strings = on",
    "DateStyle = ISO",
    "IntervalStyle = postgres",
    "TimeZone = UTC",
    "extra_float_digits = 3",
    "bytea_output = hex",
    "lc_monetary = 'C'",
    "array_nulls = on",
    "transform_null_equals = off",
    "quote_all_identifiers = off",
    "cursor_tuple_fraction = 1",
    "jit = off",
];

/// The server prints a view or an index only under a lock on its table. A session's own limit is kept.
const BOUND_LOCK_WAITS: &str = "SELECT pg_catalog.set_config('lock_timeout', '10s', true) WHERE pg_catalog.current_setting('lock_timeout') OPERATOR(pg_catalog.=) '0'";

/// All that a client needs to reach a deployment. It holds the password.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Access {
    pub url: String,
    /// The server's major version.
    pub major: i32,
    /// The schema whose names stand alone.
    pub home: String,
    /// The schemas that count, or `None` for the whole database.
    pub schemas: Option<Vec<String>>,
    /// Whether the kit made the home schema on a server that is not its own.
    pub is_own_schema: bool,
    pub is_own_cluster: bool,
    /// Whether the kit deployed the model there.
    pub holds_the_model: bool,
    pub read_only: bool,
    /// Whether no check will change it, so that one reading of the catalog serves all.
    pub is_fixed: bool,
    /// Whether a declared `Name` may be `name`, as in SQL that does not quote it.
    pub folds_names: bool,
    /// The role that counts as the database's owner.
    pub owner: String,
    pub notices: Vec<String>,
}

impl Access {
    pub fn connect(&self) -> Result<Client> {
        let mut client = Server::at(&self.url)?.connect(None)?;
        self.enter(&mut client)?;
        Ok(client)
    }

    /// Gives a session its schema and the kit's settings, unless the database is not the kit's.
    pub fn enter(&self, client: &mut Client) -> Result<()> {
        if self.read_only {
            return Ok(());
        }
        let mut settings = set("SESSION", &self.home);
        if self.is_own_schema {
            settings += &format!("SET application_name = {};", quote(&self.home));
        }
        client.batch_execute(&settings).map_err(trouble)
    }

    /// Opens a transaction with one snapshot, and with settings that end with it.
    pub fn begin(&self, client: &mut Client, home: &str) -> Result<()> {
        let mode = if self.read_only { "READ ONLY" } else { "" };
        let begin = format!(
            "BEGIN ISOLATION LEVEL REPEATABLE READ {mode}; {} {BOUND_LOCK_WAITS}",
            set("LOCAL", home)
        );
        client.batch_execute(&begin).map_err(trouble)
    }

    /// Runs SQL and undoes it, so that not even its failure harms a check's own transaction.
    pub fn aside<T>(
        &self,
        client: &mut Client,
        home: &str,
        ask: impl FnOnce(&mut Client) -> Result<T>,
    ) -> Result<T> {
        let (begun, undo) = if !self.read_only && in_transaction(client)? {
            let begin = format!("SAVEPOINT emtf; {}", set("LOCAL", home));
            (
                client.batch_execute(&begin).map_err(trouble),
                "ROLLBACK TO emtf; RELEASE emtf",
            )
        } else {
            (self.begin(client, home), "ROLLBACK")
        };
        let answer = begun.and_then(|()| ask(client));
        let undone = client.batch_execute(undo).map_err(trouble);
        match answer {
            Err(error) if error.is_disconnection() && undone.is_ok() => {
                Err(self.with_holders(client, error))
            }
            answer => answer.and_then(|answer| undone.map(|()| answer)),
        }
    }

    fn with_holders(&self, client: &mut Client, error: Error) -> Error {
        let rows = self
            .begin(client, "pg_catalog")
            .map(|()| client.query_typed(HOLDERS, &[]));
        let _ = client.batch_execute("ROLLBACK");
        let holders = rows
            .iter()
            .flatten()
            .flatten()
            .filter_map(|row| row.try_get::<_, &str>(0).ok());
        Error::disconnected(holders.fold(error.to_string(), |text, holder| {
            format!("{text}\n{holder}")
        }))
    }
}

fn set(how_long: &str, home: &str) -> String {
    let path = format!("search_path = {}", quote(home));
    SETTINGS
        .into_iter()
        .chain([path.as_str()])
        .map(|setting| format!("SET {how_long} {setting};"))
        .collect()
}

/// Tells a lost connection or a time-out, which say nothing of the schema, from any other error.
pub(super) fn trouble(error: postgres::Error) -> Error {
    // The classes for: connection, conflict with a standby's recovery, resources, cancelled or shut down.
    const CLASSES: [&str; 4] = ["08", "40", "53", "57"];
    let is_lost = error.code().is_none_or(|state| {
        *state == SqlState::LOCK_NOT_AVAILABLE
            || *state == SqlState::IDLE_IN_TRANSACTION_SESSION_TIMEOUT
            || CLASSES.iter().any(|class| state.code().starts_with(class))
    });
    match is_lost {
        true => Error::disconnected(describe(error).to_string()),
        false => describe(error),
    }
}

/// Only the first statement of a transaction starts at the time that the transaction does.
fn in_transaction(client: &mut Client) -> Result<bool> {
    let said = client.simple_query("SELECT 1 WHERE now() <> statement_timestamp()");
    let is_row = |message: &_| matches!(message, SimpleQueryMessage::Row(_));
    Ok(said.map_err(trouble)?.iter().any(is_row))
}

/// Of a version such as `15.4` or `19beta1`.
pub(super) fn major_of(version: &str) -> Option<i32> {
    version
        .split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}
