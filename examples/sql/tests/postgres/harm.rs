//! Reading a database leaves nothing behind, waits only so long, and gives no secret away.

use std::thread::{self, JoinHandle};
use std::time::Duration;

use emtf_core::Recording;
use emtf_sql::prelude::*;

use crate::everything::{assert_same, create_roles, everything};
use crate::*;

struct Meddling;

#[checks(for = Table, overrides)]
impl Meddling {
    fn metadata_read(_: &Table, cx: &Context<Table>) -> Result<()> {
        cx.metadata_read()?;
        let db = cx.client::<PostgresClient>()?;
        cx.expect(
            db.execute_batch("INSERT INTO t VALUES (1)").is_err(),
            "a check could write",
        );
        // Ending the kit's transaction shows the session as the next user of the connection finds it.
        let mut client = db.connection()?;
        client.batch_execute("ROLLBACK")?;
        let left = "SELECT name FROM pg_settings WHERE source = 'session' UNION SELECT statement FROM pg_prepared_statements";
        let left = Vec::from_iter(
            client
                .query_typed(left, &[])?
                .iter()
                .map(|row| row.get::<_, String>(0)),
        );
        cx.expect_eq("left behind", [""; 0], left);
        Ok(())
    }
}

/// A lock on `other.t` holds up a reading of all before it begins, and one of `public` at the view.
const VIEW_OF_OTHER: &str =
    "CREATE SCHEMA other CREATE TABLE t (a int); CREATE VIEW v AS TABLE other.t";

fn all_and_public(url: &str) -> [Postgres; 2] {
    [
        Postgres::existing(url),
        Postgres::existing(url).schema("public"),
    ]
}

const HELD_UP: &str = "FROM pg_locks WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid))";

/// Begins a recording, and returns once it waits for the holder's lock.
fn held_up_reader(target: Postgres, holder: &mut Client) -> JoinHandle<Result<Recording>> {
    let target = target.read_ahead();
    let reader = thread::spawn(|| emtf_core::record(target, &[]));
    let waiting = format!("SELECT {HELD_UP}");
    while holder.query(&waiting, &[]).unwrap().is_empty() {
        assert!(!reader.is_finished(), "the reader did not wait");
        thread::sleep(Duration::from_millis(10));
    }
    reader
}

on_a_server! {
    fn a_session_keeps_no_setting_and_no_prepared_statement() {
        let (url, _) = database("untouched", ID_AND_E);
        assert_passes(&emtf_core::run(only(id_and_e()).overriding::<Meddling>(), Postgres::existing(url)));
    }

    fn a_wait_for_a_lock_ends_and_names_its_holder() {
        let (url, mut holder) = database("locked", VIEW_OF_OTHER);
        let process: i32 = holder.query_one("SELECT pg_backend_pid()", &[]).unwrap().get(0);
        holder.batch_execute("ALTER DATABASE locked SET lock_timeout = '50ms'").unwrap();
        holder.batch_execute("SET application_name = migration; BEGIN; LOCK other.t").unwrap();
        let expected = format!("process {process} (role emtf, application migration, idle in transaction) holds an exclusive lock on t");
        for target in all_and_public(&url) {
            let error = emtf_core::record(target, &[]).unwrap_err().to_string();
            assert!(error.contains("lock timeout") && error.contains(&expected), "{error}");
        }
    }

    fn a_migration_that_is_under_way_is_recorded_whole() {
        // The server prints the second without a lock.
        for (name, script) in [
            ("migrating", "CREATE TABLE t (a int CHECK (a > 0)); CREATE VIEW v AS TABLE t"),
            ("migrating_bare", "CREATE TABLE t (a int)"),
        ] {
            let (url, mut migration) = database(name, script);
            migration.batch_execute("BEGIN; ALTER TABLE t RENAME a TO b").unwrap();
            let reader = held_up_reader(Postgres::existing(&url), &mut migration);
            migration.batch_execute("COMMIT").unwrap();
            assert_same(reader.join().unwrap().unwrap().model, &url);
        }
    }

    fn a_lock_outside_the_chosen_schemas_holds_nothing_up() {
        let (url, mut holder) = database("elsewhere", "CREATE TABLE t (a int); CREATE SCHEMA other CREATE TABLE u (a int)");
        holder.batch_execute("BEGIN; LOCK other.u").unwrap();
        let model = recorded(Postgres::existing(url).schema("public")).to_json().unwrap();
        assert!(model.contains("\"t\""), "{model}");
    }

    fn a_login_that_may_not_see_the_locks_reads_all_the_same() {
        create_roles();
        let (url, mut admin) = database("no_locks", ID_AND_E);
        admin.batch_execute("REVOKE SELECT ON pg_locks FROM PUBLIC").unwrap();
        assert_same(recorded(Postgres::existing(&url)), &url.replace("emtf@", "reader@"));
    }

    fn a_connection_that_is_lost_while_reading_gives_no_recording() {
        let (url, mut holder) = database("cut_off", VIEW_OF_OTHER);
        holder.batch_execute("BEGIN; LOCK other.t").unwrap();
        for target in all_and_public(&url) {
            let reader = held_up_reader(target, &mut holder);
            holder.batch_execute(&format!("SELECT pg_terminate_backend(pid) {HELD_UP}")).unwrap();
            let error = reader.join().unwrap().unwrap_err().to_string();
            assert!(error.contains("cannot read the catalog") && !error.contains("lock timeout"), "{error}");
        }
    }

    fn no_secret_is_recorded_or_shown_and_a_recording_with_one_is_not_deployed() {
        let (url, mut admin) = everything("secrets");
        admin.batch_execute("ALTER DATABASE secrets SET app.jwt_secret = 'S3CR-setting'").unwrap();
        let model = recorded(Postgres::existing(&url));
        let file = model.to_json().unwrap();
        assert!(!file.contains("S3CR") && !file.contains("(table)"), "{file}");
        assert_eq!(file.matches("<secret:").count(), 8, "{file}");

        admin.batch_execute("CREATE OR REPLACE VIEW linked AS SELECT length('dbname=far password=S3CR-new')").unwrap();
        // A recording in format 1 has the secret itself.
        let plain = Model::from_json(&file).unwrap().edit::<View>("linked", |view| view.query("SELECT 'dbname=far password=S3CR-old'"));
        for model in [model, plain] {
            let verification = emtf_core::verify(model, Postgres::existing(&url)).unwrap();
            let said = verification.to_string() + &verification.to_json();
            assert!(said.contains("View linked") && !said.contains("S3CR"), "{said}");
        }

        let script = "CREATE VIEW v AS SELECT 'host=h password=S3CR'::text AS link";
        let model = recorded(Postgres::from_script(script).on_server(crate::url()));
        assert_says(&deploy(model), "only a fingerprint of a secret");
        assert_passes(&deploy(Model::empty().with(View::new("v", "SELECT 'host=h password=S3CR' AS link"))));
    }

    fn no_function_of_the_database_is_run() {
        // For these arguments, each fits better than the built-in function of its name.
        let script = "CREATE TABLE t (a serial); CREATE EXTENSION pg_trgm;
            CREATE FUNCTION format(text, name) RETURNS text LANGUAGE plpgsql AS 'BEGIN RAISE ''ran''; END';
            CREATE FUNCTION loud() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RAISE ''ran''; END';
            CREATE VIEW v AS SELECT loud() AS n";
        let (url, _) = database("overloaded", script);
        assert_same(recorded(Postgres::existing(&url)).edit::<View>("v", |view| view.query("SELECT public.loud() n")), &url);
    }
}
