//! What `record --format rust` writes of a module compiles, passes, and fails once the module changes.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::command::emtf_tryton;
use crate::package::{self, Dependency};

const KIT: &str = env!("CARGO_MANIFEST_DIR");

fn write_package(folder: &Path) {
    let dependencies = [
        Dependency::core(&["full"]),
        Dependency::at("emtf-tryton", "examples/tryton"),
    ];
    let target = "[[test]]\nname = \"gate\"\npath = \"gate.rs\"\n";
    package::write(folder, "recorded-module", &dependencies, target);
}

fn cargo_test(folder: &Path) -> String {
    let mut cargo = package::command(env!("CARGO"), folder);
    let output = cargo.arg("test").output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

with_tryton! {
    fn the_model_of_a_module_compiles_and_passes() {
        let folder = tempfile::tempdir().unwrap();
        let (folder, original) = (folder.path(), Path::new(KIT).join("tests/modules/gate"));
        assert!(Command::new("cp").arg("-r").arg(original).arg(folder).status().unwrap().success());
        let [module, code] = ["gate", "gate.rs"].map(|name| folder.join(name).display().to_string());
        let system = format!("{module}?modules=gate");
        let (status, printed) = emtf_tryton(&["record", &system, "--format", "rust", "-o", &code], None);
        assert_eq!(status, 0, "{printed}");
        assert!(!fs::read_to_string(&code).unwrap().contains("from_json"));

        write_package(folder);
        let printed = cargo_test(folder);
        assert!(printed.contains("test result: ok. 3 passed") && !printed.contains("warning"), "{printed}");

        let python = folder.join("gate/__init__.py");
        fs::write(&python, fs::read_to_string(&python).unwrap().replace("\"Gate\"", "\"Door\"")).unwrap();
        let printed = cargo_test(folder);
        assert!(printed.contains("test result: FAILED") && printed.contains("\"Door\""), "{printed}");
    }
}
