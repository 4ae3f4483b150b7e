//! Oracle's standalone subprocesses.

use crate::fixture::*;
use crate::oracle::{PREFIXES, oracle};
use emtf_dataflow::mutate;

/// A subprocess whose activities are on line 3.
fn subprocess(name: &str, activities: &str) -> String {
    format!(
        "<?xml version='1.0'?>\n<x:subProcess name='{name}' targetNamespace='urn:s' xmlns='{V2_0}' xmlns:t='urn:t' xmlns:xsd='http://www.w3.org/2001/XMLSchema' {PREFIXES}>\
         <partnerLinks><partnerLink name='caller' partnerLinkType='t:main' myRole='r'/></partnerLinks>\
         <variables><variable name='word' type='xsd:string'><from>'default'</from></variable><variable name='out' messageType='t:text'/></variables>\n\
         <sequence>{activities}</sequence></x:subProcess>"
    )
}

fn call(target: &str, out: &str, more: &str) -> String {
    format!(
        "<extensionActivity><x:call target='t:{target}'><x:param name='out' copyByValue='no' variable='{out}'/>{more}</x:call></extensionActivity>"
    )
}

const ADD_WORD: &str =
    "<assign><copy><from>concat($out.v, $word, ' ')</from><to>$out.v</to></copy></assign>";

#[test]
fn a_standalone_subprocess_takes_values_references_and_defaults() {
    let word = "<x:param name='word' copyByValue='yes'>$in.v</x:param>";
    let fixture = oracle(&call("outer", "log", word))
        .with(
            "outer.sbpel",
            &subprocess("outer", &(ADD_WORD.to_owned() + &call("inner", "out", ""))),
        )
        .with("other name.sbpel", &subprocess("inner", ADD_WORD));
    assert_eq!(
        (fixture.outcome(), fixture.findings()),
        ("in default ".to_owned(), vec![])
    );
    assert!(
        fixture
            .load()
            .project()
            .files()
            .iter()
            .any(|file| file.ends_with("outer.sbpel"))
    );
}

#[test]
fn a_subprocess_can_reply_on_its_callers_partner_link() {
    let link = "<x:param name='caller' copyByValue='no' partnerLink='me'/>";
    let body =
        format!("{ADD_WORD}<reply partnerLink='caller' operation='run' variable='out'/><exit/>");
    let fixture = oracle(&call("s", "log", link)).with("s.sbpel", &subprocess("s", &body));
    assert_eq!(fixture.outcome(), "default ");
}

#[test]
fn what_goes_wrong_in_a_subprocess_has_that_file_and_line() {
    let reads_caller = "<assign><copy><from>$in.v</from><to>$word</to></copy></assign>";
    let fixture = oracle(&call("s", "log", "")).with("s.sbpel", &subprocess("s", reads_caller));
    assert_has(&fixture.outcome(), &["s.sbpel:3: `in` is not declared"]);
    let broken = fixture.with("s.sbpel", "<a>\n<b></a>");
    assert_has(
        &broken.findings().concat(),
        &["a subprocess cannot be read: s.sbpel:2"],
    );
}

#[cfg(feature = "soap")]
#[test]
fn each_format_of_analyze_gives_a_subprocess_its_own_file_and_lines() {
    let reads_unset = "<assign><copy><from>$out.v</from><to>$word</to></copy></assign>";
    let fixture = oracle("<extensionActivity><x:call target='t:s'/></extensionActivity>")
        .with("s.sbpel", &subprocess("s", reads_unset));
    for (format, expected) in [
        ("text", "s.sbpel:3:"),
        ("json", r#"s.sbpel","line":3}"#),
        ("sarif", r#"s.sbpel"},"region":"#),
    ] {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_emtf-dataflow"));
        let output = command
            .args(["analyze", "--format", format])
            .arg(fixture.folder.path())
            .output()
            .unwrap();
        assert_has(&String::from_utf8_lossy(&output.stdout), &[expected]);
    }
}

#[test]
fn a_caller_and_its_subprocess_are_mutated_together() {
    let import = "<import namespace='urn:t' location='t.wsdl' importType='http://schemas.xmlsoap.org/wsdl/'/><partnerLinks>";
    let fixture = oracle(&call("s", "log", "")).with(
        "s.sbpel",
        &subprocess("s", ADD_WORD).replace("<partnerLinks>", import),
    );
    let text = "format = 1\n[[case]]\nname = 'a'\nsteps = [{ send = 'run', message.v = '', reply.v = 'default ' }]";
    let suite =
        emtf_dataflow::suite::Suite::parse(text, fixture.folder.path().join("suite.toml")).unwrap();
    let score = mutate::score(&fixture.load(), &[0], suite.cases()).unwrap();
    let dropped = score
        .mutants
        .iter()
        .filter(|it| it.kind == mutate::Kind::DroppedCopy);
    let is_caught: Vec<_> = dropped
        .map(|it| matches!(it.fate, mutate::Fate::Caught(_)))
        .collect();
    assert_eq!(is_caught, [true, true], "{:#?}", score.mutants);
}

#[test]
fn a_recursive_call_is_opaque() {
    let fixture =
        oracle(&call("s", "log", "")).with("s.sbpel", &subprocess("s", &call("s", "out", "")));
    assert_has(&fixture.outcome(), &["s.sbpel:3", "cannot run here"]);
}
