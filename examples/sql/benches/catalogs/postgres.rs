//! `verify` against `pg_dump`, and a deployment against the same statements with no framework.

use std::path::Path;
use std::process::Command;

use emtf_sql::Cluster;
use emtf_sql::postgres::{Client, NoTls};
use emtf_sql::prelude::*;

use crate::bench::{Ratios, cost_of, medians};
use crate::{COLUMNS, ROUNDS, column, create_table, own, program};

const TABLES: usize = 1000;
/// Runs of half a second scatter too widely for the median of a few.
const SHORT_ROUNDS: usize = 25;
const MAX_QUERIES: usize = 100;

/// Also says whether `verify` kept to its number of queries.
pub fn compare(models: [&str; 2], ratios: &mut Ratios) -> Result<bool> {
    let cluster = Cluster::start()?;
    let (url, mut admin) = (cluster.url(), Client::connect(&cluster.url(), NoTls)?);
    let costs = medians(
        ROUNDS,
        || own("deploy with the kit", &url),
        || own("deploy plainly", &url),
    );
    ratios.time(
        "1,000 tables deployed, checked and dropped, against their DDL and pg_dump",
        costs,
        2.0,
    );

    admin.batch_execute("CREATE ROLE reporting")?;
    let [small, large] = [("small", TABLES), ("large", 10 * TABLES)]
        .map(|(name, tables)| build(&mut admin, &url, name, tables));
    let (small, large) = (small?, large?);
    program(&["record", &small, "-o", models[0]]);
    program(&["record", &large, "-o", models[1]]);
    let verify_small = || program(&["verify", models[0], &small]);
    let verify_large = || program(&["verify", models[1], &large]);

    let dump = pg_dump(&mut admin, &small)?;
    let costs = medians(SHORT_ROUNDS, verify_small, || cost_of(&dump, &[0]));
    ratios.time(
        "verify of 1,000 tables, 1,000 functions and 300 views against pg_dump",
        costs,
        0.7,
    );
    let costs = medians(ROUNDS, verify_large, verify_small);
    ratios.time("verify of ten times that", costs, 12.0);
    ratios.memory("verify of ten times that", costs, 12.0);

    admin.batch_execute("ALTER ROLE CURRENT_USER SET log_statement = 'all'")?;
    let few = queries_of(&mut admin, verify_small)?;
    let many = queries_of(&mut admin, verify_large)?;
    let is_ok = (1..=MAX_QUERIES).contains(&few) && many <= few;
    let verdict = if is_ok { "ok" } else { "MISSED" };
    println!(
        "queries of verify: {few} (at most {MAX_QUERIES}), and {many} for ten times as much {verdict}"
    );
    Ok(is_ok)
}

/// Makes a database in which each table has an index, a grant and a function, and gives its URL.
fn build(admin: &mut Client, url: &str, name: &str, tables: usize) -> Result<String> {
    admin.batch_execute(&format!("CREATE DATABASE {name}"))?;
    let url = url.replace("/postgres?", &format!("/{name}?"));
    let statements = (0..tables).map(|n| {
        let view =
            format!("CREATE VIEW v{n} AS SELECT c0, c1, c2 * 2 AS twice FROM t{n} WHERE c4 > {n};");
        format!(
            "{}; CREATE INDEX ON t{n} (c0); GRANT SELECT ON t{n} TO reporting;
             CREATE FUNCTION f{n}(bound integer) RETURNS bigint LANGUAGE plpgsql
               AS 'BEGIN RETURN (SELECT count(*) FROM t{n} WHERE c0 > bound); END'; {}",
            create_table(n),
            if n % 10 < 3 { &view } else { "" },
        )
    });
    let mut db = Client::connect(&url, NoTls)?;
    for batch in Vec::from_iter(statements).chunks(100) {
        db.batch_execute(&batch.concat())?;
    }
    db.batch_execute("VACUUM ANALYZE")?;
    Ok(url)
}

fn ask(db: &mut Client, sql: &str) -> Result<String> {
    Ok(db.query_one(sql, &[])?.try_get(0)?)
}

fn pg_dump(db: &mut Client, url: &str) -> Result<Command> {
    let programs = ask(db, "SELECT setting FROM pg_config WHERE name = 'BINDIR'")?;
    let mut command = Command::new(Path::new(&programs).join("pg_dump"));
    command.args(["--schema-only", url]);
    Ok(command)
}

/// Counts them in the server's log.
fn queries_of<T>(admin: &mut Client, work: impl FnOnce() -> T) -> Result<usize> {
    let log = Path::new(&ask(admin, "SHOW data_directory")?).with_file_name("log");
    let count = || -> Result<usize> {
        let text = std::fs::read_to_string(&log)?;
        Ok(text.matches("LOG:  statement").count() + text.matches("LOG:  execute").count())
    };
    let before = count()?;
    work();
    Ok(count()? - before)
}

pub fn deploy_with_the_kit(url: &str) {
    let declare = |index| {
        let (ty, nullable, default) = column(index);
        let column = Column::new(format!("c{index}"), ty).nullable(nullable);
        column.modify(|column| column.default = default.map(Into::into))
    };
    let table = |index| Table::new(format!("t{index}")).with_all((0..COLUMNS).map(declare));
    let model = Model::empty().with_all((0..TABLES).map(table));
    let report = emtf_core::run(model, Postgres::deploy_into(url));
    assert!(report.is_ok(), "{report}");
}

pub fn deploy_plainly(url: &str) -> Result<()> {
    let mut db = Client::connect(url, NoTls)?;
    db.batch_execute("CREATE SCHEMA plain; SET search_path = plain")?;
    for batch in Vec::from_iter((0..TABLES).map(create_table)).chunks(100) {
        db.batch_execute(&batch.join(";"))?;
    }
    assert!(pg_dump(&mut db, url)?.output()?.status.success());
    for batch in Vec::from_iter((0..TABLES).map(|table| format!("t{table}"))).chunks(50) {
        db.batch_execute(&format!("DROP TABLE {}", batch.join(", ")))?;
    }
    Ok(db.batch_execute("DROP SCHEMA plain")?)
}
