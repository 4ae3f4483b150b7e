//! The client: a connection, and what it has read of the catalog.

use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::collections::HashMap;
use std::sync::Arc;

use emtf_core::prelude::*;
use postgres::Client;

use super::catalog::{self, Catalog, Extent, Object, Outlook, Relation};
use super::connection::describe;
use super::kinds::{self, Kind};
use super::session::{Access, trouble};
use super::snapshot::Snapshot;

/// The same for as long as no transaction ends anywhere, and NULL while ours has changed anything.
const MOMENT: &str =
    "SELECT CASE WHEN txid_current_if_assigned() IS NULL THEN txid_current_snapshot()::text END";
/// The server's functions print what is there now, not what is in the snapshot. They fail on what
/// another session has just dropped.
const ATTEMPTS: usize = 3;
/// A part of the catalog costs about as much to read as this many more roots in the whole.
const ROOTS_PER_PART: usize = 100;
const MAX_NAME_BYTES: usize = 63;

/// The client of [`Postgres`](crate::Postgres).
///
/// ```standalone_crate
/// # use emtf_sql::prelude::*;
/// struct HouseRules;
///
/// #[checks(for = Table)]
/// impl HouseRules {
///     fn has_a_comment(table: &Table, cx: &Context<Table>) -> Result<()> {
///         let sql = "SELECT obj_description(quote_ident($1)::regclass) IS NOT NULL";
///         let row = cx.client::<PostgresClient>()?.connection()?.query_one(sql, &[&table.name])?;
///         cx.expect(row.get(0), "it has no comment");
///         Ok(())
///     }
/// }
/// ```
pub struct PostgresClient {
    /// `None` until it is needed. Most checks of an existing database need only its snapshot.
    client: RefCell<Option<Client>>,
    pub(super) access: Access,
    outlook: OnceCell<Outlook>,
    /// Whether a read-only transaction is open for a check's own SQL.
    is_lent: Cell<bool>,
    snapshot: Arc<Snapshot>,
    known: RefCell<Known>,
    /// The server's verdicts on types and defaults, of which a model has few and repeats them.
    pub(super) verdicts: RefCell<HashMap<[String; 3], bool>>,
}

/// What was read of a database that checks may change.
#[derive(Default)]
struct Known {
    moment: Option<String>,
    whole: Option<Arc<Catalog>>,
    /// By the kind and the name that each was read for.
    parts: HashMap<(&'static str, String), Arc<Catalog>>,
    /// How many roots the whole had when it was last read.
    size: usize,
}

impl PostgresClient {
    pub(super) fn new(client: Option<Client>, access: Access, snapshot: Arc<Snapshot>) -> Self {
        Self {
            client: RefCell::new(client),
            access,
            outlook: OnceCell::new(),
            is_lent: Cell::new(false),
            snapshot,
            known: RefCell::default(),
            verdicts: RefCell::default(),
        }
    }

    /// The connection, for SQL of your own. Let go of it before you call a proxy or a facade.
    ///
    /// On an existing database, each call begins a new read-only transaction.
    pub fn connection(&self) -> Result<RefMut<'_, Client>> {
        let mut client = self.idle_connection()?;
        if self.access.read_only {
            self.is_lent.set(true);
            self.access.begin(&mut client, &self.access.home)?;
        }
        Ok(client)
    }

    /// Runs statements that return nothing.
    pub fn execute_batch(&self, sql: &str) -> Result<()> {
        self.connection()?.batch_execute(sql).map_err(describe)
    }

    /// Tells the client which model it serves.
    pub(crate) fn meet(&self, model: &Tree) {
        self.outlook.get_or_init(|| Outlook::of(model));
    }

    pub(super) fn outlook(&self) -> &Outlook {
        self.outlook.get_or_init(Outlook::default)
    }

    /// The table or view of a declared name, as it is now.
    pub(super) fn relation(&self, name: &str) -> Result<Option<Arc<Relation>>> {
        let names = self.spellings(name);
        let catalog = self.catalog(("", name), Extent::Relation(&names))?;
        Ok(names
            .iter()
            .find_map(|name| catalog.relations.get(name).cloned()))
    }

    /// What a declared root of this kind stands for, as it is now.
    pub(super) fn object(
        &self,
        kind: &'static Kind,
        root: emtf_core::AnyElement<'_>,
    ) -> Result<Option<Object>> {
        let names = self.spellings(&kind.catalog_name(root.name()));
        // A function's name may spell its types in other ways.
        let stems = names
            .iter()
            .filter_map(|name| Some(name.split_once('(')?.0.to_owned()));
        let wanted = Vec::from_iter(names.iter().cloned().chain(stems));
        let catalog = self.catalog(
            (kind.name, root.name()),
            Extent::Object(kind.stands_for(), &wanted),
        )?;
        Ok(kinds::find(&catalog, kind, root, &names).cloned())
    }

    pub(super) fn whole_catalog(&self) -> Result<Arc<Catalog>> {
        self.catalog(("", ""), Extent::All)
    }

    /// The names that a declared one can have in the catalog, the likeliest first.
    pub(super) fn spellings(&self, name: &str) -> Vec<String> {
        let mut names = vec![name.to_owned()];
        if self.access.folds_names && name.contains(|c: char| c.is_ascii_uppercase()) {
            names.push(name.to_ascii_lowercase());
        }
        if name.len() > MAX_NAME_BYTES && !self.outlook().is_recording {
            names.extend(
                (0..=MAX_NAME_BYTES)
                    .rev()
                    .find_map(|end| name.get(..end))
                    .map(str::to_owned),
            );
        }
        names
    }

    /// Runs SQL of the kit's own, and undoes it.
    pub(super) fn aside<T>(&self, ask: impl FnOnce(&mut Client) -> Result<T>) -> Result<T> {
        let mut client = self.idle_connection()?;
        self.access
            .aside(&mut client, self.outlook().home(&self.access), ask)
    }

    /// The same for SQL that writes. That ends a transaction, and yet outdates nothing that is known.
    pub(super) fn aside_writing<T>(&self, ask: impl FnOnce(&mut Client) -> Result<T>) -> Result<T> {
        let was_current = self.known.borrow().moment == self.moment()?;
        let answer = self.aside(ask);
        if was_current {
            self.known.borrow_mut().moment = self.moment()?;
        }
        answer
    }

    /// A catalog that holds at least this extent.
    fn catalog(&self, key: (&'static str, &str), extent: Extent<'_>) -> Result<Arc<Catalog>> {
        if self.access.is_fixed {
            return self.snapshot.catalog(self);
        }
        let (moment, mut known) = (self.moment()?, self.known.borrow_mut());
        if moment.is_none() || moment != known.moment {
            *known = Known {
                moment,
                size: known.size,
                ..Known::default()
            };
        }
        let key = (key.0, key.1.to_owned());
        if let Some(catalog) = known.whole.as_ref().or(known.parts.get(&key)) {
            return Ok(catalog.clone());
        }
        // After a change, parts are read until they have cost as much as the whole would.
        if matches!(extent, Extent::All)
            || known.size == 0
            || known.parts.len() > 2 + known.size / ROOTS_PER_PART
        {
            let whole = self.read(self.outlook(), Extent::All)?;
            known.size = whole.relations.len() + whole.objects.len();
            return Ok(known.whole.insert(whole).clone());
        }
        let part = self.read(self.outlook(), extent)?;
        known.parts.insert(key, part.clone());
        Ok(part)
    }

    pub(super) fn read_snapshot(&self, outlook: &Outlook) -> Result<Arc<Catalog>> {
        self.aside(|client| catalog::await_migrations(client, &self.access))?;
        self.read(outlook, Extent::All)
    }

    fn read(&self, outlook: &Outlook, extent: Extent<'_>) -> Result<Arc<Catalog>> {
        let attempt = || self.aside(|client| catalog::read(client, &self.access, outlook, extent));
        let mut catalog = attempt();
        for _ in 1..ATTEMPTS {
            if catalog
                .as_ref()
                .is_err_and(|error| !error.is_disconnection())
            {
                catalog = attempt();
            }
        }
        catalog.map(Arc::new)
    }

    fn moment(&self) -> Result<Option<String>> {
        let row = self.idle_connection()?.query_typed_one(MOMENT, &[]);
        Ok(row.map_err(trouble)?.try_get(0)?)
    }

    fn idle_connection(&self) -> Result<RefMut<'_, Client>> {
        let client = self.client.try_borrow_mut();
        let mut client = client.map_err(|_| "a check still holds the connection")?;
        let open = client.take().map_or_else(|| self.access.connect(), Ok)?;
        let mut client = RefMut::map(client, |client| client.insert(open));
        if self.is_lent.take() {
            client.batch_execute("ROLLBACK").map_err(trouble)?;
        }
        Ok(client)
    }
}

impl Drop for PostgresClient {
    fn drop(&mut self) {
        // A pooler closes a server's connection that is left in a transaction.
        if self.is_lent.get() {
            let _ = self.idle_connection();
        }
    }
}
