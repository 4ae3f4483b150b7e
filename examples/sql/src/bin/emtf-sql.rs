//! Records a database's catalog into a model file, verifies it later, and compares two databases.

#[path = "../location.rs"]
mod location;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use emtf_core::clap::{Arg, ArgAction};
use emtf_core::{Asked, Command, RustStyle, System};
use emtf_sql::prelude::*;
use percent_encoding::percent_decode_str;

// Reading a catalog is mostly small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How many checks run at once.
const CLIENTS: usize = 2;

/// The tables in which sqlx, Diesel, refinery and Flyway note what they ran. No migration makes them.
const HISTORIES: [&str; 4] = [
    "_sqlx_migrations",
    "__diesel_schema_migrations",
    "refinery_schema_history",
    "flyway_schema_history",
];

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Sqlite,
    Postgres,
}

enum Named<'a> {
    SqliteFile(PathBuf),
    #[cfg_attr(not(feature = "postgres"), expect(dead_code))]
    Connection(&'a str),
    /// A `.sql` file or a folder of migrations.
    Scripts(&'a Path),
}

fn main() -> ExitCode {
    let system = "A SQLite file, a PostgreSQL connection as psql takes it, a .sql file, or a folder of migrations";
    let engine = Arg::new("engine")
        .long("engine")
        .value_name("ENGINE")
        .value_parser(["sqlite", "postgres"])
        .help("What scripts run on [default: the other side's engine, or else sqlite]");
    let schema = Arg::new("schema")
        .long("schema")
        .value_name("NAME")
        .action(ArgAction::Append)
        .help("Read only this schema of a PostgreSQL database; may be repeated");
    let command = Command::new("emtf-sql", env!("CARGO_PKG_VERSION"), system);
    let mut was_guessed = false;
    let status = command.option(engine).option(schema).run(|asked| {
        let named = Named::by(asked.word())?;
        let other = asked.other_word().map(Named::by).transpose()?;
        let dialect = dialect(&named, other.as_ref(), asked)?;
        was_guessed |= dialect.is_none();
        let folders = [Some(&named), other.as_ref()].map(|side| side.is_some_and(Named::is_folder));
        let system = open(named, dialect.unwrap_or(Dialect::Sqlite), asked)?;
        Ok(match folders {
            [true, false] | [false, true] => without_what_no_migration_makes(system),
            _ => system,
        })
    });
    if was_guessed && status == ExitCode::from(2) {
        eprintln!("Scripts run on SQLite, unless you add `--engine postgres`.");
    }
    status
}

/// Applications and migration tools turn on SQLite's WAL when they connect.
fn without_what_no_migration_makes(system: System) -> System {
    let tables = HISTORIES.map(|table| [format!("Table {table}"), format!("Table *.{table}")]);
    let system = tables.into_iter().flatten().fold(system, System::ignoring);
    system.ignoring("Setting journal_mode")
}

/// `None` for scripts of which nothing says where they run.
fn dialect(named: &Named, other: Option<&Named>, asked: &Asked) -> Result<Option<Dialect>> {
    let dialect_if = |is_postgres| {
        if is_postgres {
            Dialect::Postgres
        } else {
            Dialect::Sqlite
        }
    };
    let chosen = asked.options().get_one::<String>("engine");
    let chosen = chosen.map(|engine| dialect_if(engine == "postgres"));
    if named
        .dialect()
        .zip(chosen)
        .is_some_and(|(own, chosen)| own != chosen)
    {
        return Err(format!(
            "{} is no database of the engine that --engine names",
            asked.word()
        )
        .into());
    }
    let of_other = other.and_then(Named::dialect);
    if named
        .dialect()
        .zip(of_other)
        .is_some_and(|(own, other)| own != other)
    {
        return Err(
            "one system is SQLite and the other PostgreSQL, and their catalogs cannot be compared"
                .into(),
        );
    }
    if let Some(dialect) = named.dialect().or(chosen).or(of_other) {
        return Ok(Some(dialect));
    }
    let recorded = asked.model()?.and_then(Model::recorded_from);
    Ok(recorded.map(|(system, _)| dialect_if(system == "PostgreSQL")))
}

fn open(named: Named, dialect: Dialect, asked: &Asked) -> Result<System> {
    let schemas = Vec::from_iter(
        asked
            .options()
            .get_many::<String>("schema")
            .unwrap_or_default(),
    );
    let (target, in_rust) = match (named, dialect) {
        (Named::SqliteFile(path), _) => (
            Sqlite::existing(&path),
            format!("Sqlite::existing({path:?})"),
        ),
        (Named::Scripts(path), Dialect::Sqlite) => (
            Sqlite::from_migrations(path),
            format!("Sqlite::from_migrations({path:?})"),
        ),
        (named, _) => return postgres(named, &schemas),
    };
    if !schemas.is_empty() {
        return Err("--schema is for PostgreSQL".into());
    }
    Ok(System::new(target.clients(CLIENTS)).in_rust(style(in_rust)))
}

#[cfg(feature = "postgres")]
fn postgres(named: Named, schemas: &[&String]) -> Result<System> {
    let (mut target, mut in_rust) = match named {
        // A connection may hold a password, and stays out of the code.
        Named::Connection(text) => (
            Postgres::existing(text),
            r#"Postgres::existing(std::env::var("DATABASE_URL").unwrap_or_default())"#.to_owned(),
        ),
        Named::Scripts(path) => (
            Postgres::from_migrations(path),
            format!("Postgres::from_migrations({path:?})"),
        ),
        Named::SqliteFile(_) => unreachable!("a SQLite file is never opened as PostgreSQL"),
    };
    for schema in schemas {
        target = target.schema(*schema);
        in_rust += &format!(".schema({schema:?})");
    }
    Ok(System::new(target.clients(CLIENTS).read_ahead()).in_rust(style(in_rust)))
}

#[cfg(not(feature = "postgres"))]
fn postgres(_: Named, _: &[&String]) -> Result<System> {
    Err("this build has no PostgreSQL; install it with `--features postgres`".into())
}

fn style(target: String) -> RustStyle {
    RustStyle::on(target)
        .variants::<Action>()
        .variants::<Conflict>()
        .variants::<Event>()
        .variants::<Identity>()
        .variants::<Timing>()
        .variants::<Volatility>()
        .values(key_in_rust)
}

/// Each option of a stored key has a setter of its name.
fn key_in_rust(key: Key) -> Option<String> {
    let stored = serde_json::to_value(key).ok()?;
    let Some(options) = stored.as_object() else {
        return Some(format!("{:?}", stored.as_str()?));
    };
    let (mut start, mut setters) = (String::new(), String::new());
    for (name, value) in options {
        let argument = value
            .as_str()
            .map_or(value.to_string(), |text| format!("{text:?}"));
        match name.as_str() {
            "column" | "expression" => start = format!("Key::{name}({argument})"),
            "descending" => setters += ".descending()",
            _ => setters += &format!(".{name}({argument})"),
        }
    }
    Some(start + &setters)
}

impl<'a> Named<'a> {
    fn by(word: &'a str) -> Result<Self> {
        let path = Path::new(word);
        let is_keyword = |name: &str| {
            name.trim()
                .chars()
                .all(|letter| letter.is_ascii_lowercase() || letter == '_')
        };
        if let Some(rest) = word.strip_prefix("sqlite:") {
            // As sqlx reads it, so an absolute path makes a third slash.
            let rest = rest.strip_prefix("//").unwrap_or(rest);
            let file = rest.split_once('?').map_or(rest, |(file, _)| file);
            Ok(Self::SqliteFile(
                percent_decode_str(file).decode_utf8()?.as_ref().into(),
            ))
        } else if let Some(scheme) = location::scheme(word) {
            match scheme {
                "postgresql" | "postgres" => Ok(Self::Connection(word)),
                other => Err(format!(
                    "the scheme `{other}` is unknown; write postgresql://, postgres:// or sqlite://"
                )
                .into()),
            }
        } else if !path.exists()
            && word
                .split_once('=')
                .is_some_and(|(name, _)| is_keyword(name))
        {
            Ok(Self::Connection(word))
        } else if path.is_dir()
            || path
                .extension()
                .is_some_and(|end| end.eq_ignore_ascii_case("sql"))
        {
            Ok(Self::Scripts(path))
        } else {
            Ok(Self::SqliteFile(path.into()))
        }
    }

    fn dialect(&self) -> Option<Dialect> {
        match self {
            Self::SqliteFile(_) => Some(Dialect::Sqlite),
            Self::Connection(_) => Some(Dialect::Postgres),
            Self::Scripts(_) => None,
        }
    }

    fn is_folder(&self) -> bool {
        matches!(self, Self::Scripts(path) if path.is_dir())
    }
}
