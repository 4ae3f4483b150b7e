//! Oracle's fault policies.

use crate::fixture::*;
use crate::oracle::{PREFIXES, oracle};

fn policy(id: &str, conditions: &str) -> String {
    format!(
        "<faultPolicy id='{id}'><Conditions>{conditions}</Conditions><Actions>\
         <Action id='retry'><retry><retryCount>2</retryCount><retryInterval>5</retryInterval><exponentialBackoff/><retryFailureAction ref='rethrow'/></retry></Action>\
         <Action id='java'><javaAction className='A' defaultAction='abort'><returnValue value='OK' ref='rethrow'/></javaAction></Action>\
         <Action id='rethrow'><rethrowFault/></Action><Action id='abort'><abort/></Action><Action id='human'><humanIntervention/></Action>\
         <Action id='replay'><replayScope/></Action></Actions></faultPolicy>"
    )
}

fn on(fault: &str, test: &str, action: &str) -> String {
    format!(
        "<faultName name='x:{fault}'><condition><test>{test}</test><action ref='{action}'/></condition></faultName>"
    )
}

/// A process that logs the time after a call, with one policy for that reference and one for all.
fn with_policies(of_reference: &str, of_composite: &str) -> Fixture {
    let ask = "<invoke partnerLink='other' operation='ask' inputVariable='in' outputVariable='in'><catchAll>[[caught ]]</catchAll></invoke>[[=current-time()]]";
    let component = "<component name='Main'><implementation.bpel src='main.bpel'/></component>";
    let policies = policy("near", of_reference) + &policy("far", of_composite);
    oracle(ask)
        .with("composite.xml", &composite(&(component.to_owned() + &wire("Main/other", "Bank"))))
        .with("fault-policies.xml", &format!("<faultPolicies {PREFIXES}>\n{policies}</faultPolicies>"))
        .with("fault-bindings.xml", "<faultPolicyBindings><composite faultPolicy='far'/><reference faultPolicy='near'><name>Bank</name></reference></faultPolicyBindings>")
}

fn failing(fault: &str, more: &str) -> String {
    format!(
        "{{ operation = 'ask', fault = '{{http://schemas.oracle.com/bpel/extension}}{fault}' {more} }}"
    )
}

fn case(answer: &str, calls: &str, stubs: &str) -> String {
    format!(
        "steps = [{{ send = 'run', message.v = '', {answer} }}]\ncalls = [{calls}]\nstubs = [{stubs}]"
    )
}

#[test]
fn a_policy_retries_with_growing_pauses_before_any_handler_sees_the_fault() {
    let fixture = with_policies(
        &on("remoteFault", "", "retry"),
        &on("remoteFault", "", "abort"),
    );
    let recovers = failing("remoteFault", "") + ", { operation = 'ask', reply.v = '' }";
    assert_eq!(
        fixture.failure(&case("reply.v = '00:00:05Z'", &recovers, "")),
        ""
    );
    let stays_down = failing("remoteFault", ", times = 3");
    assert_eq!(
        fixture.failure(&case("reply.v = 'caught 00:00:15Z'", &stays_down, "")),
        ""
    );
}

#[test]
fn a_fault_that_fits_no_condition_goes_to_the_next_policy_and_then_to_the_process() {
    let fixture = with_policies(
        &on("bindingFault", "$fault.code = '20001'", "rethrow"),
        &on("bindingFault", "", "abort"),
    );
    for (fault, code, answer) in [
        ("bindingFault", "20001", "reply.v = 'caught 00:00:00Z'"),
        ("bindingFault", "1", "gets = 'exit'"),
        ("remoteFault", "1", "reply.v = 'caught 00:00:00Z'"),
    ] {
        let call = failing(fault, &format!(", data.code = '{code}'"));
        assert_eq!(
            fixture.failure(&case(answer, &call, "")),
            "",
            "{fault} {code}"
        );
    }
}

#[test]
fn stubs_stand_in_for_an_operator_and_for_java() {
    let down = failing("remoteFault", "");
    for (action, stub, answer) in [
        (
            "human",
            "name = 'humanIntervention', returns = 'rethrow'",
            "reply.v = 'caught 00:00:00Z'",
        ),
        (
            "human",
            "name = 'humanIntervention', returns = 'abort'",
            "gets = 'exit'",
        ),
        (
            "java",
            "name = 'javaAction', returns = 'OK'",
            "reply.v = 'caught 00:00:00Z'",
        ),
        (
            "java",
            "name = 'javaAction', returns = 'other'",
            "gets = 'exit'",
        ),
        (
            "java",
            "name = 'javaAction', fault = '{urn:t}no'",
            "gets = 'exit'",
        ),
    ] {
        let fixture = with_policies("", &on("remoteFault", "", action));
        assert_eq!(
            fixture.failure(&case(answer, &down, &format!("{{ {stub} }}"))),
            "",
            "{stub}"
        );
    }
    let replays = with_policies("", &on("remoteFault", "", "replay"));
    assert_has(
        &replays.failure(&case("gets = 'exit'", &down, "")),
        &["`replayScope` cannot run here"],
    );
}

#[test]
fn a_broken_policy_gets_its_file_line_and_cause() {
    for (conditions, cause) in [
        (on("remoteFault", "", "lost"), "no action has the id `lost`"),
        (on("remoteFault", "1 +", "abort"), "this is not XPath"),
    ] {
        let findings = with_policies(&conditions, "").findings().concat();
        assert_has(
            &findings,
            &["error unreadable", "fault-policies.xml:2", cause],
        );
    }
}
