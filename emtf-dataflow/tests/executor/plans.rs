//! The plans of Oracle's Mediator.

use crate::fixture::*;
use emtf_dataflow::mutate;

const DOUBLE: &str = "<xsl:stylesheet version='1.0' xmlns:xsl='http://www.w3.org/1999/XSL/Transform' xmlns:t='urn:t'>\
    <xsl:template match='/'><t:order><t:id><xsl:value-of select='2 * /t:order/t:id'/></t:id></t:order></xsl:template></xsl:stylesheet>";

/// A plan that offers `t:main`, and has a reference `Other` with callbacks.
fn plan(operation: &str, cases: &str) -> Fixture {
    let interface = |name: &str| format!("urn:t#wsdl.interface({name})");
    let component = format!(
        "<component name='Route'><implementation.mediator src='route.mplan'/><componentType xmlns:ui='urn:ui'>\
         <service name='Route' ui:wsdlLocation='t.wsdl'><interface.wsdl interface='{}'/></service>\
         <reference name='Other' ui:wsdlLocation='t.wsdl'><interface.wsdl interface='{}' callbackInterface='{}'/></reference></componentType></component>",
        interface("main"),
        interface("other"),
        interface("back")
    );
    Fixture::empty().with("composite.xml", &composite(&component)).with("double.xsl", DOUBLE).with("route.mplan", &format!(
        "<Mediator name='Route' xmlns='http://xmlns.oracle.com/sca/1.0/mediator' xmlns:t='urn:t'>\n<operation name='{operation}'><switch>\n{cases}</switch></operation></Mediator>"))
}

fn rule(attributes: &str, filter: &str, action: &str) -> String {
    format!(
        "<case {attributes}><condition><expression>{filter}</expression></condition>\n<action>{action}</action></case>\n"
    )
}

fn orders() -> Fixture {
    let large = "<transform><part name='$out.o' function='xslt(double.xsl, $in.o)'/></transform><invoke reference='Other' operation='check'><onReply>\
        <assign><copy target='$out.o/t:order/t:id' expression='$in.o/t:order/t:id + $initial.o/t:order/t:id'/></assign><reply/></onReply></invoke>";
    plan(
        "place",
        &(rule("defaultRule='true'", "", "<echo/>")
            + &rule("", "$in.o/t:order/t:id > 10", large)
            + &rule("", "$in.o/t:order/t:id > 100", "<echo/>")),
    )
}

fn placing(id: u32, reply: u32) -> String {
    let calls = match id > 10 {
        true => format!(
            "{{ operation = 'check', expect.o.id = {}, reply.o.id = 1 }}",
            2 * id
        ),
        false => String::new(),
    };
    format!(
        "steps = [{{ send = 'place', message.o.id = {id}, reply.o.id = {reply} }}]\ncalls = [{calls}]"
    )
}

#[test]
fn a_plan_filters_maps_and_gives_its_first_reply() {
    for (id, reply) in [(11, 12), (101, 102), (10, 10)] {
        assert_eq!(orders().failure(&placing(id, reply)), "", "{id}");
    }
    assert!(
        orders()
            .findings()
            .iter()
            .all(|it| it.starts_with("warning")),
        "{:?}",
        orders().findings()
    );
}

#[test]
fn a_plan_is_mutated_like_a_process() {
    let fixture = orders();
    let cases = [(11, 12), (10, 10)]
        .map(|(id, reply)| format!("[[case]]\nname = '{id}'\n{}\n", placing(id, reply)));
    let suite = emtf_dataflow::suite::Suite::parse(
        &format!("format = 1\n{}", cases.concat()),
        fixture.folder.path().join("suite.toml"),
    )
    .unwrap();
    let score = mutate::score(&fixture.load(), &[0], suite.cases()).unwrap();
    let is_caught_filter =
        |it: &mutate::Mutant| it.line == 5 && matches!(it.fate, mutate::Fate::Caught(_));
    assert!(
        score.mutants.iter().any(is_caught_filter),
        "{:#?}",
        score.mutants
    );
}

#[test]
fn a_plan_routes_faults() {
    let action = "<invoke reference='Other' operation='ask'><onReply><reply/></onReply><onFault/><onFault type='no'>\
        <transform><part name='$out.o' function='xslt(double.xsl, $in.o)'/></transform><fault type='no'/></onFault></invoke>";
    let case = "steps = [{ send = 'run', message.v = 'a', fault = 'no', data.o.id = 4 }]\ncalls = [{ operation = 'ask', expect.v = 'a', fault = 'no', data.o.id = 2 }]";
    assert_eq!(plan("run", &rule("", "", action)).failure(case), "");
}

#[test]
fn later_rules_do_not_wait_for_a_callback_and_queued_rules_go_last() {
    let tell = |text: &str, inside: &str| {
        format!(
            "<assign><copy target='$out.v' expression=\"concat('{text}', $in.v)\"/></assign><invoke reference='Other' operation='tell'>{inside}</invoke>"
        )
    };
    let callback = format!(
        "<onCallback operation='told'>{}</onCallback>",
        tell("back ", "")
    );
    let fixture = plan(
        "note",
        &(rule("executionType='queued'", "", &tell("queued ", ""))
            + &rule(
                "executionType='sequential'",
                "$in.v = 'a'",
                &tell("direct ", &callback),
            )),
    );
    let case = "steps = [{ send = 'note', message.v = 'a' }, { send = 'told', message.v = 'b' }]\nends = 'completed'\ncalls = [{ operation = 'tell', expect.v = 'direct a' },\
        { operation = 'tell', expect.v = 'queued a', after = [1] }, { operation = 'tell', expect.v = 'back b', after = [2] }]";
    assert_eq!(fixture.failure(case), "");
    let filtered = "steps = [{ send = 'note', message.v = 'c' }]\nends = 'completed'\ncalls = [{ operation = 'tell', expect.v = 'queued c' }]";
    assert_eq!(fixture.failure(filtered), "");
}

#[test]
fn the_map_of_an_answer_gets_the_request_that_its_call_lists() {
    let sum = DOUBLE
        .replace("2 * ", "$initial.o/t:order/t:id + ")
        .replace(
            "<xsl:template",
            "<xsl:param name='initial.o'/><xsl:template",
        );
    let action = "<invoke reference='Other' operation='check'><onReply><transform>\
        <part name='$out.o' function='xslt(sum.xsl, $in.o, $initial.o)'/></transform><reply/></onReply></invoke>";
    let case = "steps = [{ send = 'place', message.o.id = 3, reply.o.id = 7 }]\ncalls = [{ operation = 'check', reply.o.id = 4 }]";
    let fixture = plan("place", &rule("", "", action)).with("sum.xsl", &sum);
    assert_eq!(fixture.failure(case), "");
}

#[test]
fn a_callback_that_does_not_come_in_time_takes_the_other_route() {
    let forward = "<forward reference='Other' operation='tell'/>";
    let action = format!(
        "<invoke reference='Other' operation='tell'><onCallback operation='told'>{forward}</onCallback>\
         <onCallbackTimeout duration='PT1M'>{forward}</onCallbackTimeout></invoke>"
    );
    for (next, forwarded) in [
        ("send = 'told', message.v = 'b'", "b"),
        ("wait = 'PT2S'", "a"),
    ] {
        let case = format!(
            "steps = [{{ send = 'note', message.v = 'a' }}, {{ wait = 'PT59S' }}, {{ {next} }}]\nends = 'completed'\npunctual = true\n\
             calls = [{{ operation = 'tell' }}, {{ operation = 'tell', expect.v = '{forwarded}', step = 3 }}]"
        );
        assert_eq!(plan("note", &rule("", "", &action)).failure(&case), "");
    }
}

#[test]
fn the_fault_of_a_queued_rule_stops_no_other() {
    let queued = |operation: &str| {
        let action = format!("<invoke reference='Other' operation='{operation}'/>");
        rule("executionType='parallel'", "", &action)
    };
    let case = "steps = [{ send = 'note', message.v = 'a' }]\ncalls = [{ operation = 'ask', fault = 'no' }, { operation = 'tell' }]";
    assert_eq!(
        plan("note", &(queued("ask") + &queued("tell"))).failure(case),
        ""
    );
}

#[test]
fn a_plan_validates_on_request_and_stops_at_a_dynamic_rule() {
    let edited = |old: &str, new: &str| {
        let fixture = plan("place", &rule("", "", "<echo/>"));
        let text = std::fs::read_to_string(fixture.folder.path().join("route.mplan")).unwrap();
        fixture.with("route.mplan", &text.replace(old, new))
    };
    let invalid = "steps = [{ send = 'place', message.o.id = 'x', fault = 'invalidVariables' }]";
    assert_eq!(
        edited("<operation ", "<operation validateSchema='true' ").failure(invalid),
        ""
    );
    let dynamic = edited("<switch>", "<switch decisionServiceRef='Rules'>");
    assert_has(
        &dynamic.failure(&placing(1, 1)),
        &["route.mplan:2", "`dynamicRule` cannot run here"],
    );
}

#[test]
fn a_plan_is_wired_to_a_process() {
    let fixture = plan(
        "run",
        &rule(
            "",
            "",
            "<invoke reference='Other' operation='ask'><onReply><reply/></onReply></invoke>",
        ),
    );
    let descriptor = std::fs::read_to_string(fixture.folder.path().join("composite.xml")).unwrap();
    let callee = format!(
        "<component name='Callee'><implementation.bpel src='callee.bpel'/></component>{}</composite>",
        wire("Route/Other", "Callee/me")
    );
    let activities = "<receive partnerLink='me' operation='ask' variable='log' createInstance='yes'/>[[ seen]]<reply partnerLink='me' operation='ask' variable='log'/>";
    let fixture = fixture
        .with(
            "composite.xml",
            &descriptor.replace("</composite>", &callee),
        )
        .with("callee.bpel", &process("callee", V2_0, CALLEE, activities));
    assert_eq!(fixture.outcome(), "in seen");
}

#[test]
fn a_default_rule_leaves_no_request_open_unless_some_rule_has_no_reply() {
    let with = |action| {
        let rules = rule("defaultRule='true'", "", "<echo/>") + &rule("", "$in.v = 'a'", action);
        plan("run", &rules).findings()
    };
    assert_eq!(with("<echo/>"), [""; 0]);
    assert_has(
        &with("<invoke reference='Other' operation='tell'/>").concat(),
        &["warning missing-reply"],
    );
}

#[test]
fn an_xquery_and_a_schematron_of_a_plan_are_opaque_and_only_read_the_message() {
    let action = "<validate part='$in.o'><schematron>order.sch</schematron></validate><transform>\
        <part name='$out.o' function='xqueryt(../order.xqy)'><param name='order' expression='$in.o/t:order'/></part></transform><echo/>";
    let fixture = plan("place", &rule("", "", action));
    assert_eq!(
        fixture.findings(),
        ["warning opaque: this `validate` is not understood; it reads `in`"]
    );
    let case = "steps = [{ send = 'place', message.o.id = 1, reply.o.id = 2 }]\n\
        stubs = [{ name = 'validate' }, { name = 'xqueryt', returns.xml = \"<order xmlns='urn:t'><id>2</id></order>\" }]";
    assert_eq!(fixture.failure(case), "");
}

#[test]
fn what_a_plan_translates_from_native_text_comes_from_a_stub() {
    let fixture = plan(
        "run",
        &rule("", "$translateFromNative.out.p/t:order/t:id = 4", "<echo/>"),
    );
    let text = std::fs::read_to_string(fixture.folder.path().join("route.mplan")).unwrap();
    let translate = "<translate input='$in.v' output='$translateFromNative.out.p'/><switch>";
    let fixture = fixture.with("route.mplan", &text.replace("<switch>", translate));
    assert!(!fixture.findings().concat().contains("error"));
    let case = "steps = [{ send = 'run', message.v = 'a', reply.v = 'a' }]\n\
        stubs = [{ name = 'translate' }, { name = 'translateFromNative.out.p', returns = 4 }]";
    assert_eq!(fixture.failure(case), "");
}
