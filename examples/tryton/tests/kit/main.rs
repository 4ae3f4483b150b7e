//! Tests of the kit itself. A deployment takes seconds, so many tests share one.

/// Declares a test that needs what `setup` installs.
macro_rules! with_tryton {
    ($($(#[$attribute:meta])* fn $name:ident() $body:block)*) => {$(
        $(#[$attribute])*
        #[test]
        #[ignore = "needs Tryton: run examples/tryton/setup, then add --include-ignored"]
        fn $name() $body
    )*};
}

mod affecting;
mod club;
mod command;
mod customised;
mod generated;
mod in_rust;
#[cfg(feature = "postgres")]
mod migration;
#[path = "../../../../tests/tests/package/mod.rs"]
mod package;
mod refusals;
mod sabotage;
mod servers;
mod setup;
mod stored;
mod text;
#[cfg(feature = "tls")]
mod tls;
mod upgrade;
mod writes;

use std::collections::BTreeSet;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use emtf_core::Report;
use emtf_tryton::prelude::*;
use serde_json::Value;

const SERIES: [&str; 2] = ["7.0", "8.0"];

fn note() -> Model {
    Model::empty()
        .with(Table::new("desk.note", "Note").with(Field::new("title", Kind::Char, "Title")))
        .with(Form::new("note_form", "desk.note").with(Control::new("title")))
}

#[track_caller]
fn assert_passes(report: &Report) {
    assert!(report.is_ok() && report.passed().count() > 0, "{report}");
}

/// Exactly these tests fail, and each with a text that has these words, however they are spaced.
#[track_caller]
fn assert_fails(report: &Report, expected: &[(&str, &str)]) {
    let failed = BTreeSet::from_iter(report.failed().map(|(name, _)| name));
    let wanted = BTreeSet::from_iter(expected.iter().map(|(name, _)| *name));
    assert_eq!(failed, wanted, "{report}");
    for (test, words) in expected {
        assert_says(report, test, words);
    }
}

#[track_caller]
fn assert_says(report: &Report, test: &str, words: &str) {
    let text = failure(report, test);
    let squeezed = Vec::from_iter(text.split_whitespace()).join(" ");
    assert!(
        squeezed.contains(words),
        "{test} does not say {words:?}:\n{text}"
    );
}

#[track_caller]
fn failure<'a>(report: &'a Report, test: &str) -> &'a str {
    match report.failed().find(|(name, _)| *name == test) {
        Some((_, text)) => text,
        None => panic!("{test} did not fail:\n{report}"),
    }
}

fn changes(verification: &emtf_core::Verification) -> Vec<Value> {
    let mut document: Value = verification.to_json().parse().unwrap();
    serde_json::from_value(document["changes"].take()).unwrap()
}

/// The files that a failure names.
fn kept(failure: &str) -> Vec<PathBuf> {
    let paths = failure
        .lines()
        .filter_map(|line| line.trim().strip_prefix("kept: "));
    paths.map(PathBuf::from).collect()
}

/// A server of the kit, as a person learns of it from the address that `EMTF_KEEP` prints.
struct Running {
    url: String,
    password_file: PathBuf,
}

impl Running {
    fn at(address: &str) -> Self {
        let (url, rest) = address
            .split_once("/#emtf (login admin, password in ")
            .expect(address);
        let password_file = rest.trim_end().trim_end_matches(')').into();
        Self {
            url: url.into(),
            password_file,
        }
    }

    fn password(&self) -> String {
        std::fs::read_to_string(&self.password_file).unwrap()
    }

    fn as_existing(&self) -> Tryton {
        Tryton::existing(&self.url, "emtf", "admin", self.password())
    }

    /// Calls a method of a server of 8.0 as the administrator.
    fn call<const N: usize>(&self, model: &str, method: &str, params: [Value; N]) -> Value {
        let params = Value::from_iter(params.into_iter().chain([json!({})]));
        let call = json!({"id": 1, "method": format!("model.{model}.{method}"), "params": params});
        let login = BASE64_STANDARD.encode(format!("admin:{}", self.password()));
        let agent = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
        let request = agent
            .post(format!("{}/emtf/rpc/", self.url))
            .content_type("application/json");
        let request = request.header("Authorization", format!("Basic {login}"));
        let reply = request
            .send(call.to_string())
            .unwrap()
            .body_mut()
            .read_to_string();
        let mut reply: Value = reply.unwrap().parse().unwrap();
        assert!(reply.get("result").is_some(), "{model}.{method}: {reply}");
        reply["result"].take()
    }

    fn answers(&self) -> bool {
        std::net::TcpStream::connect(self.url.trim_start_matches("http://")).is_ok()
    }
}

/// Deploys a model, and lends the server to `visit` in place of running its checks.
fn with_server(model: Model, target: Tryton, visit: impl Fn(&Running) + Send + Sync + 'static) {
    struct Lent<F>(Tryton, F);
    impl<F: Fn(&Running) + Send + Sync + 'static> Target for Lent<F> {
        type Client = ();

        fn system(&self) -> &str {
            "a lent Tryton"
        }

        fn deploy(&self, model: &Tree, teardown: &Teardown) -> Result<Deployment> {
            self.1(&Running::at(self.0.deploy(model, teardown)?.address()));
            Err(Error::refused("the visit is over"))
        }

        fn connect(&self, _: &Deployment) -> Result<()> {
            Ok(())
        }
    }
    let model = model.expect_refusal("a lent Tryton", "the visit is over");
    assert_passes(&emtf_core::run(model, Lent(target, visit)));
}
