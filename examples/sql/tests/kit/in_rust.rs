//! What `record --format rust` writes compiles, passes, and fails once the database changes.

use emtf_sql::rusqlite::Connection;

use crate::emtf_sql;
use crate::package::{self, Dependency};

const KEYS: &str = r#"
    CREATE TABLE "a ""b""" (x TEXT NOT NULL ON CONFLICT IGNORE DEFAULT '\', y REFERENCES other ON DELETE SET NULL);
    CREATE TABLE other (id INTEGER PRIMARY KEY, z);
    CREATE INDEX mixed ON other (id, z COLLATE NOCASE DESC, lower(z));"#;

#[test]
#[ignore = "needs the database in Debian's proj-data, and builds a package"]
fn the_model_of_a_database_that_a_package_ships_compiles_and_passes() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let dependencies = [
        Dependency::core(&["full"]),
        Dependency::at("emtf-sql", "examples/sql"),
    ];
    let target = "[[test]]\nname = \"both\"\npath = \"both.rs\"\n";
    package::write(folder, "recorded", &dependencies, target);
    std::fs::write(
        folder.join("both.rs"),
        "#![deny(warnings)]\nmod keys;\nmod proj;\n",
    )
    .unwrap();
    std::fs::copy("/usr/share/proj/proj.db", folder.join("proj.db")).unwrap();
    let change = |name: &str, sql| {
        Connection::open(folder.join(name))
            .unwrap()
            .execute_batch(sql)
            .unwrap()
    };
    change("keys.db", KEYS);
    for name in ["keys", "proj"] {
        let (database, file) = (format!("{name}.db"), format!("{name}.rs"));
        let (status, printed) = emtf_sql(
            folder,
            &["record", &database, "--format", "rust", "-o", &file],
        );
        assert_eq!(status, 0, "{printed}");
        let code = std::fs::read_to_string(folder.join(file)).unwrap();
        assert!(!code.contains("from_json") && !code.contains(".unique(false)"));
    }

    let test = || {
        let mut cargo = package::command(env!("CARGO"), folder);
        let output = cargo.arg("test").output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let printed = test();
    assert!(printed.contains("test result: ok. 6 passed"), "{printed}");
    change("proj.db", "ALTER TABLE metadata ADD more");
    let printed = test();
    assert!(
        printed.contains(r#"declared none   read "more""#),
        "{printed}"
    );
}
