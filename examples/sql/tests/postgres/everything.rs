//! A database with one of everything: each change to it is named, and nothing else is taken for one.

use std::process::Command;

use emtf_sql::prelude::*;

use crate::*;

pub const EVERYTHING: &str = include_str!("stored/everything.sql");

/// Roles belong to the cluster, which the tests share.
pub fn create_roles() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    let roles =
        "CREATE USER reader; CREATE USER writer; CREATE USER audit; CREATE USER heir SUPERUSER";
    ONCE.call_once(|| {
        Client::connect(&url(), NoTls)
            .unwrap()
            .batch_execute(roles)
            .unwrap()
    });
}

pub fn everything(name: &str) -> (String, Client) {
    create_roles();
    database(name, EVERYTHING)
}

pub fn major() -> i32 {
    let mut client = Client::connect(&url(), NoTls).unwrap();
    client
        .query_one(
            "SELECT current_setting('server_version_num')::int / 10000",
            &[],
        )
        .unwrap()
        .get(0)
}

#[track_caller]
pub fn assert_same(model: Model, url: &str) -> String {
    // The command reads ahead, and that must not show.
    let targets = [
        Postgres::existing(url),
        Postgres::existing(url).read_ahead(),
    ];
    let [said, ahead] = targets.map(|target| emtf_core::verify(model.clone(), target).unwrap());
    assert!(said.is_same(), "{said}");
    assert_eq!(said.to_string(), ahead.to_string());
    said.to_string()
}

/// Each line has a change, `=>`, and what is said of it. It may start with the version that it needs.
#[track_caller]
fn assert_named(name: &str, lines: &str) {
    let ((url, mut admin), major) = (everything(name), major());
    for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let versioned = line
            .split_once(": ")
            .and_then(|(needed, rest)| Some((needed.parse().ok()?, rest)));
        let (needed, line) = versioned.unwrap_or((0, line));
        let (change, expected) = line.split_once(" => ").unwrap();
        if major >= needed {
            let before = recorded(Postgres::existing(&url));
            admin.batch_execute(&change.replace("THIS", name)).unwrap();
            assert_eq!(
                changes(before, Postgres::existing(&url)).join("; "),
                expected,
                "{change}"
            );
        }
    }
}

/// Runs one of the server's own client programs.
fn program(admin: &mut Client, name: &str, arguments: &[&str]) {
    let folder: String = admin
        .query_one("SELECT setting FROM pg_config WHERE name = 'BINDIR'", &[])
        .unwrap()
        .get(0);
    let output = Command::new(format!("{folder}/{name}"))
        .args(arguments)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

on_a_server! {
    fn changes_of_rights_owners_and_comments_are_named() {
        assert_named("rights", "
            GRANT INSERT ON t TO PUBLIC => added Grant t.PUBLIC
            GRANT UPDATE (n) ON t TO reader => changed Grant t.reader
            GRANT SELECT ON t TO reader WITH GRANT OPTION => changed Grant t.reader
            SET ROLE reader; GRANT SELECT ON t TO writer; RESET ROLE => changed Grant t.writer
            17: REVOKE MAINTAIN ON t FROM writer => changed Grant t.writer
            REVOKE ALL ON plain FROM emtf => added Grant plain.emtf
            GRANT EXECUTE ON FUNCTION twice TO PUBLIC => added Grant twice(integer).PUBLIC
            GRANT USAGE ON t_id_seq TO reader => added Grant t_id_seq.reader
            REVOKE USAGE ON TYPE pair FROM PUBLIC => lost Grant pair.PUBLIC
            GRANT USAGE ON SCHEMA audit TO reader => added Grant audit.reader
            GRANT USAGE ON FOREIGN SERVER far TO writer => added Grant server far.writer
            REVOKE TEMP ON DATABASE THIS FROM PUBLIC => changed Grant current.PUBLIC
            REVOKE EXECUTE ON FUNCTION show_limit FROM PUBLIC => added Grant pg_trgm.PUBLIC on function public.show_limit()
            GRANT SELECT ON pg_authid TO reader => added Grant current.reader on table pg_catalog.pg_authid
            ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC => added Grant current.PUBLIC on new functions of emtf
            ALTER DEFAULT PRIVILEGES IN SCHEMA audit REVOKE DELETE ON TABLES FROM writer => changed Grant audit.writer on new tables of emtf
            ALTER FUNCTION quota OWNER TO emtf => changed Function quota()
            ALTER SCHEMA audit OWNER TO writer => changed Schema audit
            ALTER VIEW later OWNER TO writer => changed View later
            COMMENT ON COLUMN t.n IS 'How few' => changed Column t.n
            COMMENT ON INDEX t_pkey IS 'x' => changed PrimaryKey t.t_pkey
            COMMENT ON POLICY own ON t IS 'x' => changed Definition own on t
            COMMENT ON COLUMN pair.a IS 'x' => changed Definition pair
            COMMENT ON CONSTRAINT known ON DOMAIN code IS 'x' => changed Check code.known
            COMMENT ON DATABASE THIS IS 'x' => changed Database current");
    }

    fn changes_of_tables_and_views_are_named() {
        assert_named("tables", "
            ALTER TABLE t ALTER n SET DEFAULT quota() => changed Column t.n
            ALTER TABLE t ALTER price SET DEFAULT 1.50 => changed Column t.price
            ALTER TABLE t ALTER body SET STORAGE MAIN => changed Column t.body
            ALTER TABLE t ALTER n SET STATISTICS 5 => changed Column t.n
            14: ALTER TABLE t ALTER body SET COMPRESSION pglz => changed Column t.body
            18: ALTER TABLE t RENAME CONSTRAINT given TO needed => changed Column t.s
            ALTER TABLE t REPLICA IDENTITY NOTHING => changed Table t
            ALTER TABLE t CLUSTER ON t_pkey => changed Table t
            ALTER TABLE t SET (toast.autovacuum_enabled = false) => changed Table t
            ALTER INDEX t_pkey SET (fillfactor = 50) => changed PrimaryKey t.t_pkey
            ALTER INDEX by_body ALTER 1 SET STATISTICS 5 => changed Index t.by_body
            ALTER TABLE audit.log DISABLE TRIGGER ALL => changed Table audit.log
            UPDATE pg_index SET indisvalid = false WHERE indexrelid = 't_pkey'::regclass => changed PrimaryKey t.t_pkey
            UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'one'::regclass => changed Definition one on kept
            ALTER TABLE part DISABLE TRIGGER stamped => changed Trigger part.stamped
            ALTER TABLE t DISABLE RULE own => changed Definition own on t
            ALTER POLICY own ON t USING (true) => changed Definition own on t
            ALTER POLICY own ON t TO reader => changed Definition own on t
            DROP POLICY own ON t; CREATE POLICY other ON t => lost Definition own on t; added Definition other on t
            CREATE POLICY apart ON t => added Definition apart on t
            ALTER SEQUENCE t_id_seq AS integer => changed Sequence t_id_seq
            ALTER SEQUENCE tickets OWNED BY t.n => changed Sequence tickets
            ALTER STATISTICS related SET STATISTICS 5 => changed Definition statistics related
            ALTER VIEW plain ALTER n SET DEFAULT 7 => changed ViewColumn plain.n
            CREATE OR REPLACE VIEW plain AS SELECT id, n * 10 AS n FROM t WHERE s IN ('a', 'b') => changed View plain
            CREATE OR REPLACE VIEW plain AS SELECT id, n * 10 AS n FROM ONLY t WHERE s IN ('a', 'b') => changed View plain
            CREATE OR REPLACE VIEW later AS SELECT day, n FROM whole WHERE day >= '2027-01-01' AND n < 0 => changed View later");
    }

    fn changes_of_all_else_are_named() {
        assert_named("others", "
            ALTER EXTENSION pg_trgm UPDATE TO '1.5' => changed Extension pg_trgm
            ALTER TYPE mood ADD VALUE 'fine' => changed Enum mood
            ALTER TYPE pair ALTER ATTRIBUTE b TYPE text COLLATE bytewise => changed Definition pair
            ALTER DOMAIN code DROP NOT NULL => changed Domain code
            ALTER FUNCTION stamp STABLE => changed Function stamp()
            ALTER FUNCTION twice SET search_path = audit => changed Function twice(integer)
            CREATE OR REPLACE AGGREGATE total(int) (sfunc = int4pl, stype = int, combinefunc = int4pl) => changed Definition total(integer)
            ALTER OPERATOR === (int, int) SET (restrict = eqsel) => changed Definition operator ===(integer,integer)
            ALTER OPERATOR FAMILY exact USING hash ADD FUNCTION 1 hashint8(int8) => changed Definition operator family exact using hash
            DROP CAST (varchar AS mood) => lost Definition cast (character varying AS mood)
            ALTER TEXT SEARCH CONFIGURATION words ALTER MAPPING FOR word WITH plain => changed Definition text search configuration words
            ALTER TEXT SEARCH DICTIONARY plain (accept = false) => changed Definition text search dictionary plain
            ALTER SERVER far OPTIONS (SET passcode 'other') => changed Definition server far
            ALTER USER MAPPING FOR reader SERVER far OPTIONS (SET password 'other') => changed Definition user mapping for reader server far
            ALTER FOREIGN TABLE remote ALTER a OPTIONS (DROP key) => changed Column remote.a
            ALTER FOREIGN TABLE remote OPTIONS (SET table_name 'R') => changed Table remote
            ALTER PUBLICATION changes ADD TABLE part => changed Definition publication changes
            15: ALTER PUBLICATION changes SET TABLE t (id), part => changed Definition publication changes
            ALTER SUBSCRIPTION feed CONNECTION 'host=/elsewhere' => changed Definition subscription feed
            14: ALTER SUBSCRIPTION feed SET (streaming = on) => changed Definition subscription feed
            ALTER EVENT TRIGGER watched DISABLE => changed Definition event trigger watched
            ALTER DATABASE THIS SET work_mem = '9MB' => changed Database current
            ALTER ROLE reader IN DATABASE THIS SET work_mem = '9MB' => changed Database current
            CREATE SCHEMA empty; CREATE TYPE shell => added Schema empty; added Definition type shell; added Grant type shell.PUBLIC");
    }

    fn recordings_of_other_versions_are_the_same() {
        let (url, _) = everything("versions");
        for file in [include_str!("stored/recorded-on-13.json"), include_str!("stored/recorded-on-18.json")] {
            assert_same(Model::from_json(file).unwrap(), &url);
        }
    }

    fn casts_that_only_version_13_prints_are_no_change() {
        let script = "CREATE TABLE t (v varchar(9), c char(3), at timestamp);
            CREATE POLICY p ON t USING (trim(v) = substring(c FROM 1 FOR 2) AND at AT TIME ZONE v < now())";
        let (url, mut admin) = database("special_forms", script);
        let on_13 = r#"CREATE POLICY p ON t
            USING (((btrim((v)::text) = "substring"((c)::text, 1, 2)) AND (timezone((v)::text, at) < now())))"#;
        let mut model: serde_json::Value = recorded(Postgres::existing(&url)).to_json().unwrap().parse().unwrap();
        model["recorded_from"]["version"] = "13.22".into();
        let mut roots = model["roots"].as_array_mut().unwrap().iter_mut();
        roots.find(|root| root["suite"] == "emtf_sql::Definition").unwrap()["fields"]["sql"] = on_13.into();
        let model = || Model::from_json(&model.to_string()).unwrap();
        assert_same(model(), &url);
        admin.batch_execute("ALTER POLICY p ON t USING (trim(c) = substring(c FROM 1 FOR 2) AND at AT TIME ZONE v < now())").unwrap();
        assert_eq!(changes(model(), Postgres::existing(&url)), ["changed Definition p on t"]);
    }

    fn a_recording_of_the_first_release_verifies_and_says_what_it_predates() {
        let (url, mut admin) = everything("first_release");
        let old = || Model::from_json(include_str!("stored/format-1.json")).unwrap();
        let said = assert_same(old(), &url);
        assert!(["rights", "owners", "comments", "replication"].iter().all(|topic| said.contains(topic)), "{said}");
        admin.batch_execute("ALTER FUNCTION twice STRICT; ALTER TYPE mood ADD VALUE 'fine'; CREATE SEQUENCE more").unwrap();
        let expected = ["changed Definition mood", "changed Definition twice(integer)", "added Sequence more"];
        assert_eq!(changes(old(), Postgres::existing(&url))[..3], expected);
    }

    fn a_restore_is_the_same_even_under_another_owner() {
        let (url, mut admin) = everything("original");
        admin.batch_execute("ALTER FUNCTION quota OWNER TO emtf").unwrap();
        let (folder, model) = (tempfile::tempdir().unwrap(), recorded(Postgres::existing(&url)));
        let dump = folder.path().join("dump").display().to_string();
        program(&mut admin, "pg_dump", &["--format=custom", "--file", &dump, &url]);
        for (name, login) in [("restored", "emtf"), ("inherited", "heir")] {
            // A dump leaves out the versions of extensions.
            let (copy, mut owner) = database(name, &format!("ALTER DATABASE {name} OWNER TO {login}"));
            owner.batch_execute("CREATE EXTENSION pg_trgm VERSION '1.4'").unwrap();
            program(&mut admin, "pg_restore", &["--no-owner", "--role", login, "--dbname", &copy, &dump]);
            // Default privileges stay with the role that they were set for.
            let moved = "ALTER DEFAULT PRIVILEGES FOR ROLE emtf IN SCHEMA audit REVOKE ALL ON TABLES FROM writer;
                         ALTER DEFAULT PRIVILEGES FOR ROLE LOGIN IN SCHEMA audit GRANT ALL ON TABLES TO writer";
            owner.batch_execute(&moved.replace("LOGIN", login)).unwrap();
            assert_same(model.clone(), &copy);
        }
        // The owners are as they were, and only the database has another.
        admin.batch_execute("ALTER DATABASE original OWNER TO heir").unwrap();
        assert_same(model, &url);
    }

    fn a_login_with_no_right_sees_the_same_and_is_told_what_it_does_not_see() {
        let (url, mut admin) = everything("logins");
        // This login is named like a schema, which then comes first on its search path.
        let as_audit = url.replace("emtf@", "audit@");
        for rights in ["GRANT USAGE ON SCHEMA audit TO audit", "REVOKE ALL ON SCHEMA public, audit FROM PUBLIC, audit"] {
            admin.batch_execute(rights).unwrap();
            let said = assert_same(recorded(Postgres::existing(&url)), &as_audit);
            assert!(said.contains("this login may not read"), "{said}");
            assert_same(recorded(Postgres::existing(&as_audit)), &url);
        }
    }

    fn one_pattern_leaves_out_all_rights_or_comments_or_all_of_a_table() {
        let (url, mut admin) = everything("patterns");
        for (pattern, change) in [
            ("Grant *", "GRANT SELECT (n) ON t TO PUBLIC; ALTER DEFAULT PRIVILEGES GRANT USAGE ON TYPES TO reader; GRANT USAGE ON t_id_seq TO reader"),
            ("@comments", "COMMENT ON TABLE t IS NULL; COMMENT ON COLUMN pair.a IS 'x'; COMMENT ON SCHEMA audit IS 'x'"),
            ("spare", "CREATE TABLE spare (a serial, b int); CREATE POLICY p ON spare USING (true);
                       CREATE RULE r AS ON DELETE TO spare DO NOTHING; CREATE STATISTICS x ON a, b FROM spare"),
        ] {
            let before = emtf_core::record(Postgres::existing(&url), &[pattern]).unwrap().model;
            admin.batch_execute(change).unwrap();
            assert_same(before, &url);
        }
    }
}
