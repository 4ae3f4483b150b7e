//! The command that is printed with a failure, pasted into a shell in a user's package.

use crate::package::{self, Dependency};
use tempfile::TempDir;

/// Each element that is checked leaves a file of its name.
const TESTS: &str = r#"
use emtf_core::prelude::*;

#[root_suite]
struct Door {
    name: String,
    is_open: bool,
}

#[checks]
impl Door {
    fn opens(&self, cx: &Context<Self>) -> Result<()> {
        std::fs::write(format!("checked/{}", self.name), "")?;
        cx.expect(self.is_open, "it is shut");
        Ok(())
    }

    #[ignore = "slow"]
    fn swings(&self, _: &Context<Self>) -> Result<()> {
        Ok(std::fs::write(format!("checked/{} swings", self.name), "")?)
    }
}

#[model(on = NullTarget)]
#[case::old(false)]
fn house(#[case] is_open: bool) -> Model {
    Model::empty().with(Door::new("front", true)).with(Door::new("it's $HOME: \"é\"", is_open))
}
"#;
const SHUT: &str = "it's $HOME: \"é\"";

struct Package(TempDir);

impl Package {
    fn new() -> Self {
        let package = Self(TempDir::new().unwrap());
        let target = "[[test]]\nname = \"named\"\nharness = false\n";
        package::write(
            package.0.path(),
            "rerun-user",
            &[Dependency::core(&["runner"])],
            target,
        );
        package.write(
            "src/lib.rs",
            &format!("#[cfg(test)] mod unit {{ {TESTS} }}"),
        );
        package.write("tests/the-house/main.rs", "mod doors;");
        package.write("tests/the-house/doors.rs", TESTS);
        package.write("tests/named.rs", &format!("{TESTS} emtf_core::main!();"));
        package
    }

    fn write(&self, file: &str, text: &str) {
        let path = self.0.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn shell(&self, command: &str) -> Ran {
        let checked = self.0.path().join("checked");
        let _ = std::fs::remove_dir_all(&checked);
        std::fs::create_dir(&checked).unwrap();
        let mut shell = package::command("sh", self.0.path());
        let output = shell.args(["-c", command]).output().unwrap();
        let files = std::fs::read_dir(checked).unwrap();
        let mut checked =
            Vec::from_iter(files.map(|it| it.unwrap().file_name().into_string().unwrap()));
        checked.sort_unstable();
        Ran {
            passed: output.status.success(),
            text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
            checked,
        }
    }
}

#[derive(Debug)]
struct Ran {
    passed: bool,
    text: String,
    checked: Vec<String>,
}

impl Ran {
    #[track_caller]
    fn assert(&self, passed: bool, checked: &[&str]) -> &Self {
        assert!(
            self.passed == passed && self.checked == checked,
            "{:?}\n{}",
            self.checked,
            self.text
        );
        self
    }
}

/// One test, since all its steps build in one folder.
#[test]
fn the_printed_command_reruns_the_failed_test_alone() {
    let package = Package::new();
    for binary in ["--lib", "--test the-house", "--test named"] {
        let whole = package.shell(&format!("cargo test {binary}"));
        whole.assert(false, &["front", SHUT]);
        let counted = "2 × Door, check swings: it is marked #[ignore = \"slow\"]";
        assert!(whole.text.contains(counted), "{}", whole.text);

        let mut lines = whole.text.lines();
        let rerun = lines.find_map(|line| line.strip_prefix("  rerun: "));
        let rerun = rerun.unwrap_or_else(|| panic!("no command in:\n{}", whole.text));
        assert!(rerun.contains(binary), "{rerun}");
        let again = package.shell(rerun);
        assert!(again.assert(false, &[SHUT]).text.contains("it is shut"));

        let all = ["front", "front swings", SHUT, &format!("{SHUT} swings")];
        let command = format!("cargo test {binary} -- --include-ignored");
        package.shell(&command).assert(false, &all);
    }

    let only_ignored = package.shell("cargo test --test named -- --ignored");
    only_ignored.assert(true, &["front swings", &format!("{SHUT} swings")]);

    let model = "doors::house::case_1_old::null_target";
    let of = |door| {
        format!(
            "cargo test --test the-house -- --exact {model}::further_checks {model}::{door}::opens"
        )
    };
    package.shell(&of("front")).assert(true, &["front"]);
    let renamed = package.shell(&of("back"));
    assert!(renamed.assert(false, &[]).text.contains("no such test"));

    package.write(
        "tests/the-house/doors.rs",
        &TESTS.replace("fn opens", "async fn opens"),
    );
    let unbuilt = package.shell("cargo test --test the-house");
    assert!(
        unbuilt.text.contains("needs the feature `tokio`"),
        "{}",
        unbuilt.text
    );
}
