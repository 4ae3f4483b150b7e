//! PostgreSQL as a target.

mod catalog;
mod client;
mod cluster;
mod connection;
mod cursor;
mod ddl;
mod engine;
mod kinds;
mod meaning;
mod printed;
mod privileges;
mod replies;
mod roots;
mod schema;
mod script;
mod secrets;
mod session;
mod snapshot;
mod spelling;
mod tokens;
mod topics;

use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use emtf_core::{AnyElement, Edit, Topic};
use postgres::types::Type;
use postgres::{Client, Row};

pub use self::client::PostgresClient;
pub use self::cluster::Cluster;
use self::connection::Server;
use self::ddl::refusal;
use self::script::MissingRoles;
use self::session::{Access, major_of, trouble};
use self::snapshot::Snapshot;
pub(crate) use self::tokens::names_in;
use crate::edits;
use crate::prelude::*;
use crate::script::Source;

const SYSTEM: &str = "PostgreSQL";
const MAX_NOTICES: usize = 1000;

/// PostgreSQL, in a cluster that is thrown away or on a server that is given.
///
/// ```
/// # use emtf_sql::prelude::*;
/// #[model(on(sqlite = Sqlite::temporary(), postgres = Postgres::temporary()))]
/// fn shop() -> Model {
///     emtf_sql::valid_model()
/// }
/// ```
///
/// # What differs between the engines
///
/// | In the model | On PostgreSQL |
/// | --- | --- |
/// | `strict`, `without_rowid` | left out, and not observable if they are set |
/// | `on_conflict`, `on_null` | left out, and a finding |
/// | `autoincrement` | an identity column |
/// | The collation `NOCASE` | a case-insensitive ICU collation of that name |
/// | A trigger's `body` | the statements of a PL/pgSQL function, or its whole block. It may be empty if `function` names one |
/// | An `anonymous` constraint | may have a name that PostgreSQL makes up, such as `customer_pkey` |
///
/// Only PostgreSQL has `Column::identity`, `Index::method`, `Key::operator_class`,
/// `Key::nulls_first` and `Trigger::or_events`. Whatever else an element's `CREATE` statement says
/// is its `clauses`, such as `UNLOGGED`, `MATERIALIZED`, `INCLUDE (name)`, `NOT VALID` or `FOR EACH
/// STATEMENT`. SQLite refuses them all. `PARTITION OF`, a trigger's `DISABLED`, default privileges
/// and states such as `INVALID` are compared, but cannot be deployed. Of a `Definition`, only the
/// `sql` is deployed.
///
/// The kit quotes every name. In a script or an existing database, a declared `Parent` may also be
/// `parent`. To `verify` that is a change.
///
/// Spaces around a declared function's source do not count, and two constant defaults are the same
/// if they store the same value, such as `1.5` and `1.50` in a `numeric(9,2)`.
///
/// # Write checks
///
/// `Model::with_write_checks()` tries these through `ALTER`, on targets that deployed the model:
///
/// | Edit | SQLite | PostgreSQL | Not tried on |
/// | --- | --- | --- | --- |
/// | Rename | tables, columns | also indexes | what a neighbouring view, constraint, index, trigger, policy or function names |
/// | Set or drop `NOT NULL` | yes | yes | a primary key's columns; serial and identity columns; a column with `on_null` on SQLite |
/// | Set or drop the default | no | yes | generated, serial and identity columns; setting needs a number, text, time, boolean or JSON type |
#[must_use]
pub struct Postgres {
    /// `None` for a throwaway cluster.
    url: Option<String>,
    content: Content,
    scripts: Vec<Source>,
    schemas: Vec<String>,
    clients: usize,
    snapshot: Arc<Snapshot>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Model,
    Script,
    Existing,
}

impl Postgres {
    /// Deploys the model to a new [`Cluster`], which is removed at the end.
    pub fn temporary() -> Self {
        Self::of(Content::Model)
    }

    /// Builds a new database with your own SQL, such as your migrations, and judges that.
    pub fn from_script(sql: impl Into<String>) -> Self {
        Self::of(Content::Script).then(sql)
    }

    /// Builds a new database from a folder of migrations or from one `.sql` file, and judges that.
    ///
    /// The folder may be laid out for sqlx, Diesel, refinery or Flyway, and the file may be
    /// `pg_dump`'s. They are read at each run, and a relative path starts at the package's folder.
    pub fn from_migrations(path: impl Into<PathBuf>) -> Self {
        let mut target = Self::of(Content::Script);
        target.scripts.push(Source::Path(path.into()));
        target
    }

    /// Deploys the model to a new schema on a server, and drops only that at the end.
    pub fn deploy_into(url: impl Into<String>) -> Self {
        Self::temporary().on_server(url)
    }

    /// Judges a database as it is. It is read in one read-only snapshot, and nothing is deployed.
    pub fn existing(url: impl Into<String>) -> Self {
        Self::of(Content::Existing).on_server(url)
    }

    /// Works in a new schema on this server, and starts no cluster.
    pub fn on_server(mut self, url: impl Into<String>) -> Self {
        self.url = Some(url.into());
        self
    }

    /// Runs SQL after the deployment, to see what it does to the model. Not on an existing database.
    pub fn then(mut self, sql: impl Into<String>) -> Self {
        self.scripts.push(Source::Text(sql.into()));
        self
    }

    /// Judges only this schema of an existing database, or of a cluster that a script built.
    ///
    /// A further call adds a schema. Names in the first stand alone, and the others are like `audit.log`.
    pub fn schema(mut self, name: impl Into<String>) -> Self {
        self.schemas.push(name.into());
        self
    }

    /// Allows this many connections at once. The default is 1, so that checks can write freely.
    pub fn clients(mut self, count: usize) -> Self {
        self.clients = count;
        self
    }

    /// Begins now to read an existing database, so that a recording can be loaded meanwhile.
    ///
    /// It is for a command, and comes after the other options. A target of `#[model]` must start nothing.
    pub fn read_ahead(self) -> Self {
        if let (Content::Existing, Some(url)) = (self.content, self.url.clone()) {
            let twin = Self {
                schemas: self.schemas.clone(),
                ..Self::existing(&url)
            };
            self.snapshot.read_ahead(move || {
                let mut client = Server::at(&url)?.connect(None)?;
                let access = twin.access(url, &facts(&mut client)?, twin.schemas.clone(), None)?;
                Ok(PostgresClient::new(Some(client), access, twin.snapshot))
            });
        }
        self
    }

    fn of(content: Content) -> Self {
        Self {
            url: None,
            content,
            scripts: Vec::new(),
            schemas: Vec::new(),
            clients: 1,
            snapshot: Arc::default(),
        }
    }

    /// With no model, only a database that needs none is reached.
    fn reach(&self, model: Option<&Tree>, teardown: &Teardown) -> Result<Deployment> {
        let statements = match self.content {
            Content::Existing if !self.scripts.is_empty() => {
                return Err("`then` would change a database that EMTF did not create".into());
            }
            _ if !self.schemas.is_empty()
                && (self.has_own_schema() || self.content == Content::Model) =>
            {
                return Err("`schema` is not for a target that chooses the schema itself".into());
            }
            Content::Model => {
                let no_model =
                    "only `existing`, `from_script` and `from_migrations` have a database to read";
                ddl::statements(model.ok_or(no_model)?, self.has_own_schema())?
            }
            Content::Script | Content::Existing => Vec::new(),
        };
        let scripts = crate::script::load(&self.scripts)?;
        let url = self
            .url
            .clone()
            .map_or_else(|| start_cluster(teardown), Ok)?;
        let (server, (notify, notices)) = (Server::at(&url)?, mpsc::channel());
        let (mut client, mut address) = (server.connect(Some(notify))?, server.address());
        let facts = facts(&mut client)?;
        let mut schemas = self.schemas.clone();
        if self.has_own_schema() {
            schemas.push(schema::create(&mut client, &url, teardown)?);
            address += &format!(", in the schema {}", schemas[0]);
        }
        let mut access = self.access(url, &facts, schemas, model)?;
        access.enter(&mut client)?;
        ddl::execute_all(&mut client, &statements)?;
        let roles = match self.url {
            Some(_) => MissingRoles::Fail,
            None => MissingRoles::Create,
        };
        for script in &scripts {
            script::run(&mut client, script, roles)?;
        }
        self.require_schemas(&mut client, &address)?;
        access.notices = notices.try_iter().take(MAX_NOTICES).collect();
        let deployment = Deployment::new(facts.try_get::<_, String>("version")?, address)
            .with_secret(serde_json::to_string(&access)?)
            .with_fact(catalog::OWNER, access.owner);
        Ok(if self.content == Content::Model {
            deployment.writable()
        } else {
            deployment
        })
    }

    fn access(
        &self,
        url: String,
        facts: &Row,
        schemas: Vec<String>,
        model: Option<&Tree>,
    ) -> Result<Access> {
        let version = facts.try_get("version")?;
        Ok(Access {
            url,
            major: major_of(version)
                .ok_or_else(|| format!("cannot read the server's version, {version}"))?,
            home: schemas
                .first()
                .cloned()
                .map_or_else(|| facts.try_get("home"), Ok)?,
            schemas: Some(schemas).filter(|schemas| !schemas.is_empty()),
            is_own_schema: self.has_own_schema(),
            is_own_cluster: self.url.is_none(),
            holds_the_model: self.content == Content::Model,
            read_only: self.content == Content::Existing,
            is_fixed: self.content == Content::Existing || model.is_none(),
            // A recording has the names as they are, and one in another case is a change.
            folds_names: self.content != Content::Model && model.is_some(),
            owner: facts.try_get(match self.has_own_schema() {
                true => "login",
                false => "database_owner",
            })?,
            notices: Vec::new(),
        })
    }

    fn has_own_schema(&self) -> bool {
        self.url.is_some() && self.content != Content::Existing
    }

    fn require_schemas(&self, client: &mut Client, address: &str) -> Result<()> {
        for name in &self.schemas {
            let sql = "SELECT FROM pg_catalog.pg_namespace WHERE nspname OPERATOR(pg_catalog.=) $1";
            if client
                .query_typed(sql, &[(name, Type::TEXT)])
                .map_err(trouble)?
                .is_empty()
            {
                return Err(format!("{address} has no schema {name:?}").into());
            }
        }
        Ok(())
    }
}

impl Target for Postgres {
    type Client = PostgresClient;

    fn system(&self) -> &str {
        SYSTEM
    }

    fn topics(&self) -> Vec<Topic> {
        topics::all()
    }

    fn matters(&self, _: AnyElement<'_>, property: &str) -> bool {
        property != "comment"
    }

    /// A declared model, or a recording in format 1, may hold a secret.
    fn conceal(&self, text: &str) -> Option<String> {
        Some(secrets::hidden(text).into_owned()).filter(|shown| shown != text)
    }

    fn hangs_on(&self, root: AnyElement<'_>) -> Vec<String> {
        roots::hangs_on(root)
    }

    fn deploy(&self, model: &Tree, teardown: &Teardown) -> Result<Deployment> {
        self.reach(Some(model), teardown)
    }

    fn attach(&self, teardown: &Teardown) -> Result<Deployment> {
        self.reach(None, teardown)
    }

    fn edits(&self, element: AnyElement<'_>) -> Vec<Edit> {
        let column = element.of::<Column>().filter(|column| {
            column.identity.is_none() && catalog::behind_serial(&column.ty).is_none()
        });
        // A time that was frozen once would be frozen to another when it is put back.
        let with_default = column.filter(|column| {
            !column
                .default
                .as_deref()
                .is_some_and(meaning::has_moving_time)
        });
        let all = [
            edits::rename(element),
            column.and_then(edits::nullability),
            with_default.and_then(edits::default),
        ];
        all.into_iter().flatten().collect()
    }

    fn write(
        &self,
        db: &PostgresClient,
        property: &str,
        from: AnyElement<'_>,
        to: AnyElement<'_>,
    ) -> Result<()> {
        db.execute_batch(&edits::statement(property, from, to)?)
    }

    fn connect(&self, deployment: &Deployment) -> Result<PostgresClient> {
        let access: Access = serde_json::from_str(deployment.secret())?;
        let client = (!access.is_fixed).then(|| access.connect()).transpose()?;
        Ok(PostgresClient::new(client, access, self.snapshot.clone()))
    }

    fn max_clients(&self) -> usize {
        self.clients
    }

    fn undeclared(&self, deployment: &Deployment, model: &Tree) -> Result<Model> {
        roots::undeclared(&self.connect(deployment)?, model)
    }
}

fn facts(client: &mut Client) -> Result<Row> {
    let facts = client.query_typed_one(include_str!("server.sql"), &[]);
    facts.map_err(trouble)
}

fn start_cluster(teardown: &Teardown) -> Result<String> {
    let cluster = Cluster::start_for(teardown)?;
    let url = cluster.url();
    teardown.defer(move || cluster.stop());
    Ok(url)
}
