//! The shapes of composites in production, and suites that a team can review.

#[path = "../../examples/composites/production/mod.rs"]
mod composites;

use crate::fixture::*;
use emtf_bpel::{Listing, Severity};
use emtf_dataflow::Program;
use emtf_dataflow::generate::{Generated, Goal, generate};
use emtf_dataflow::mutate::{self, Fate, Kind};

const PREFIXES: &str = "xmlns:x='http://schemas.oracle.com/bpel/extension' xmlns:ora='http://schemas.oracle.com/xpath/extension'";

fn oracle(activities: &str) -> Fixture {
    Fixture::new(activities).edit("p.bpel", "<process ", &format!("<process {PREFIXES} "))
}

fn hit(condition: &str) -> String {
    when(condition, &set("$out.v", "'hit'"))
}

fn names(generated: &Generated) -> Vec<&str> {
    generated.cases.iter().map(|case| case.name()).collect()
}

/// Gives the order so many further fields of a type, named `f0` and so on, before its own.
fn with_fields(fixture: Fixture, count: usize, builtin: &str) -> Fixture {
    let field = |number| format!("<xsd:element name='f{number}' type='xsd:{builtin}'/>");
    let first = "<xsd:element name=\"id\"";
    fixture.edit(
        "t.wsdl",
        first,
        &(String::from_iter((0..count).map(field)) + first),
    )
}

/// A process that replies with what a template makes of its order.
fn mapping(template: &str) -> Fixture {
    let sheet = format!(
        "<xsl:stylesheet version='1.0' xmlns:xsl='http://www.w3.org/1999/XSL/Transform' xmlns:t='urn:t'>\
         <xsl:template match='/t:order'><t:order>\n{template}</t:order></xsl:template></xsl:stylesheet>"
    );
    Fixture::new(&set("$out.v", "string(b:doXslTransform('m.xsl', $in.o))")).with("m.xsl", &sheet)
}

#[test]
fn a_string_holds_a_document_however_it_gets_to_the_parser() {
    let trimmed = set("$out.v", "normalize-space($in.s)")
        + &set("$m.o", "ora:parseEscapedXML(string($out.v))");
    assert_has(
        &oracle(&(trimmed + &hit("$m.o/id = 4321"))).clean(),
        &["4321</id>"],
    );
    let stepped_into = set("$out.v", "ora:parseEscapedXML($in.s)/code") + &hit("$out.v = 'A1'");
    assert_has(&oracle(&stepped_into).clean(), &["<code>A1</code>"]);
}

#[test]
fn a_constant_that_is_no_document_is_a_defect() {
    let fixture = oracle(&set("$m.o", "ora:parseEscapedXML('no markup')"));
    assert_eq!(fixture.defects(), ["standard-fault"]);
}

#[test]
fn a_string_that_is_copied_to_a_partner_link_gets_an_address() {
    let copy = "<assign><copy><from>$in.s</from><to partnerLink='other'/></copy></assign>";
    let fixture = Fixture::new(&format!("{copy}{TELL}"));
    let generated = fixture.generate();
    assert_eq!(generated.counts().open, 0);
    assert_has(
        &fixture.text(&generated),
        &["address = \"http://partner.example/\""],
    );
}

#[test]
fn the_field_behind_a_condition_is_found_among_many() {
    let all = String::from_iter((0..60).map(|number| format!("$in.o/f{number}, ")));
    for (builtin, condition) in [
        ("string", "string-length($in.o/f59) > 30"),
        ("string", "ora:compare-ignore-case($in.o/f59, 'OPEN') = 0"),
        ("string", "number($in.o/f59) > 2500"),
        ("dateTime", "substring($in.o/f59, 1, 4) > 2030"),
    ] {
        let activities = set("$out.v", &format!("concat({all} '')")) + TELL + &hit(condition);
        let mut fixture = with_fields(oracle(&activities), 60, builtin);
        fixture.goal.runs = 200;
        assert_has(&fixture.clean(), &["\"hit\""]);
    }
}

#[test]
fn a_branch_on_a_cell_far_down_a_table_is_taken() {
    let row = |number| format!("<row><cell>key{number}</cell><cell>cell{number}</cell></row>");
    let table = format!(
        "<dvm name='t' xmlns='http://xmlns.oracle.com/dvm'><columns><column name='K'/><column name='V'/></columns><rows>{}</rows></dvm>",
        String::from_iter((0..200).map(row))
    );
    let lookup = set(
        "$out.v",
        "ora:lookupValue('t.dvm', 'K', $in.s, 'V', 'none')",
    );
    let fixture = oracle(&(lookup + &hit("$out.v = 'cell150'")));
    assert_has(&fixture.with("t.dvm", &table).clean(), &["key150"]);
}

#[test]
fn the_conditions_of_a_map_share_their_cases_and_still_catch_their_faults() {
    let test = |number| format!("<xsl:if test='f{number} = \"ON{number}\"'>[{number}]</xsl:if>\n");
    let fixture = with_fields(mapping(&String::from_iter((0..12).map(test))), 12, "string");
    let generated = fixture.generate();
    assert!(
        generated.is_clean() && generated.cases.len() <= 4,
        "{:#?}",
        names(&generated)
    );
    let score = mutate::score(&fixture.load(), &[0], &generated.cases).unwrap();
    let in_map = Vec::from_iter(score.mutants.iter().filter(|mutant| mutant.is_in_resource));
    let is_caught = |mutant: &&mutate::Mutant| matches!(mutant.fate, Fate::Caught(_));
    assert!(
        in_map.len() >= 36 && in_map.iter().all(is_caught),
        "{in_map:#?}"
    );
}

#[test]
fn cases_of_one_conversation_are_named_for_what_they_show() {
    let check = hit("$in.x > 1000").replacen("<if>", "<if name='Limit'>", 1);
    let generated = Fixture::new(&check).generate();
    let mut names = names(&generated);
    names.sort_unstable();
    assert_eq!(
        names,
        [
            "run (Limit is true)",
            "run (x = 1000 in Limit)",
            "run (x = 999 in Limit)"
        ]
    );
}

/// A call under a policy for `remoteFault`, with a handler for that. The action `up` rethrows.
fn under_policy(conditions: &str, actions: &str) -> Fixture {
    let handled = format!(
        "<scope><faultHandlers><catch faultName='x:remoteFault'>{}</catch></faultHandlers>{ASK}</scope>",
        set("$out.v", "$in.s")
    );
    let policies = format!(
        "<faultPolicies {PREFIXES}><faultPolicy id='all'><Conditions><faultName name='x:remoteFault'>{conditions}\
         </faultName></Conditions><Actions>{actions}<Action id='up'><rethrowFault/></Action></Actions></faultPolicy></faultPolicies>"
    );
    let composite = "<composite name='c' xmlns='http://xmlns.oracle.com/sca/1.0'>\
        <component name='p'><implementation.bpel src='p.bpel'/></component></composite>";
    let bindings = "<faultPolicyBindings><composite faultPolicy='all'/></faultPolicyBindings>";
    oracle(&handled)
        .with("composite.xml", composite)
        .with("fault-bindings.xml", bindings)
        .with("fault-policies.xml", &policies)
}

#[test]
fn each_test_of_a_policy_gets_a_fault_that_meets_it() {
    let text = under_policy(
        "<condition><test>$fault.code='20001'</test><action ref='stop'/></condition>\
         <condition><test>contains($fault.summary, 'ORA-00001')</test><action ref='up'/></condition>\
         <condition><action ref='stop'/></condition>",
        "<Action id='stop'><abort/></Action>",
    )
    .clean();
    assert_has(&text, &["data.code = \"20001\"", "ORA-00001"]);
}

#[test]
fn a_partner_fails_as_often_as_its_policy_tries() {
    let text = under_policy(
        "<condition><action ref='again'/></condition>",
        "<Action id='again'><retry><retryCount>4</retryCount><retryInterval>1</retryInterval>\
         <retryFailureAction ref='up'/></retry></Action>",
    )
    .clean();
    let failures = |case: &str| case.matches("}remoteFault\"").count();
    assert_eq!(
        text.split("[[case]]").map(failures).max(),
        Some(5),
        "{text}"
    );
}

#[test]
fn heavy_runs_use_up_the_budget_sooner() {
    let runs = |rounds: u32| {
        let counting = set("$n", "0") + &repeat(&format!("$n < {rounds}"), &set("$n", "$n + 1"));
        let mut fixture = Fixture::new(&(counting + &hit("$in.x * $in.x = 2")));
        fixture.goal.runs = 1000;
        fixture.generate().runs
    };
    let (light, heavy) = (runs(1), runs(1500));
    assert!(heavy * 2 < light, "{heavy} heavy runs, {light} light ones");
}

/// The second seed has a Mediator with a filter, whose map shows only once the wires are cut.
#[test]
fn made_up_composites_have_no_error_and_their_maps_are_held() {
    for seed in [9, 14] {
        let folder = tempfile::tempdir().unwrap();
        composites::write(seed, folder.path()).unwrap();
        let program = Program::load(&[folder.path()], &Default::default()).unwrap();
        for analysis in emtf_bpel::analyze(program.project(), Listing::Uses) {
            let mut findings = analysis.findings.iter();
            assert!(
                findings.all(|finding| finding.severity != Severity::Error),
                "{analysis:#?}"
            );
        }
        let generated = generate(&program, &Goal::default());
        assert_eq!(generated.counts().open, 0, "seed {seed}");
        let processes = Vec::from_iter(0..program.processes().len());
        let score = mutate::score(&program, &processes, &generated.cases).unwrap();
        let blanked = Vec::from_iter(
            score
                .mutants
                .iter()
                .filter(|mutant| mutant.kind == Kind::LostField),
        );
        let is_caught = |mutant: &&mutate::Mutant| matches!(mutant.fate, Fate::Caught(_));
        assert!(
            !blanked.is_empty() && blanked.iter().all(is_caught),
            "seed {seed}: {blanked:#?}"
        );
    }
}
