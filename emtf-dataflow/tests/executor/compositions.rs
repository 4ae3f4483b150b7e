//! Several instances, several processes, and partners.

use crate::fixture::*;
use emtf_dataflow::{NoPartners, Run, Schedule, Settings};

const ASK: &str =
    "<invoke partnerLink='other' operation='ask' inputVariable='in' outputVariable='log'/>";

fn answering(name: &str, activities: &str) -> String {
    let receive = "<receive partnerLink='me' operation='ask' variable='log' createInstance='yes'/>";
    process(
        name,
        V2_0,
        CALLEE,
        &format!("{receive}{activities}<reply partnerLink='me' operation='ask' variable='log'/>"),
    )
}

#[test]
fn a_wired_process_answers_with_replies_and_faults() {
    let main = || {
        Fixture::new(&format!(
            "<scope><faultHandlers><catch faultName='t:no' faultVariable='f' faultMessageType='t:order'>[[=$f.o/t:id]]</catch></faultHandlers>{ASK}</scope>"
        ))
    };
    assert_eq!(
        main()
            .with("callee.bpel", &answering("callee", "((T24H))[[!]]"))
            .outcome(),
        "in!"
    );
    let refusal = format!(
        "<assign>{ORDER}</assign><reply partnerLink='me' operation='ask' variable='a' faultName='t:no'/><exit/>"
    );
    assert_eq!(
        main()
            .with("callee.bpel", &answering("callee", &refusal))
            .outcome(),
        "1"
    );
    assert_eq!(
        main()
            .with("callee.bpel", &answering("callee", "[[=$n]]"))
            .outcome(),
        "fault uninitializedVariable"
    );
}

#[test]
fn a_call_goes_to_the_links_present_endpoint() {
    let point = |address: &str| {
        format!(
            "<assign><copy><from><literal><a:EndpointReference xmlns:a='http://www.w3.org/2005/08/addressing'><a:Address>{address}</a:Address></a:EndpointReference></literal></from><to partnerLink='other'/></copy></assign>"
        )
    };
    let again = ASK.replace("'in'", "'log'");
    let fixture = Fixture::new(&format!(
        "{ASK}{}{again}{}{again}",
        point("urn:emtf:endpoint:second:me"),
        point("http://elsewhere.invalid/")
    ));
    let fixture = fixture
        .with("first.bpel", &answering("first", "[[1]]"))
        .with("second.bpel", &answering("second", "[[2]]"));
    let case = "steps = [{ send = 'run', message.v = '', reply.v = 'far' }]
                calls = [{ operation = 'ask', address = 'http://elsewhere.invalid/', expect.v = '12', reply.v = 'far' }]";
    assert_eq!(fixture.failure(case), "");
    assert_has(
        &fixture.failure(&case.replace("elsewhere", "other")),
        &["goes to http://elsewhere.invalid/"],
    );
}

#[test]
fn a_callback_without_correlation_finds_the_instance_that_asked() {
    let callee = "<receive partnerLink='me' operation='tell' variable='in' createInstance='yes'/><wait><for>$in.v</for></wait><invoke partnerLink='me' operation='told' inputVariable='in'/>";
    let main = Fixture::new(
        "<invoke partnerLink='other' operation='tell' inputVariable='in'/><receive partnerLink='other' operation='told' variable='log'/>",
    );
    let fixture = main.with("callee.bpel", &process("callee", V2_0, CALLEE, callee));
    assert_eq!(fixture.failure("steps = [{ send = 'run', message.v = 'PT9S', reply.v = 'PT9S', open = true }, { send = 'run', message.v = 'PT1S', reply.v = 'PT1S' }]"), "");
    assert_eq!(
        fixture.failure(
            "steps = [{ send = 'tell', message.v = 'PT1S' }]\ncalls = [{ operation = 'told' }]"
        ),
        ""
    );
}

#[test]
fn a_caller_need_not_take_its_callback_but_a_callee_must_take_its_call() {
    let callee = "<receive partnerLink='me' operation='tell' variable='in' createInstance='yes'/><invoke partnerLink='me' operation='told' inputVariable='in'/>";
    let calling = |call: &str| {
        let descriptor = composite(&format!(
            "<component name='Main'><implementation.bpel src='main.bpel'/></component>\
             <component name='Callee'><implementation.bpel src='callee.bpel'/></component>{}",
            wire("Main/other", "Callee/me")
        ));
        Fixture::new(&format!("{call}((T1S))[[!]]"))
            .with("callee.bpel", &process("callee", V2_0, CALLEE, callee))
            .with("composite.xml", &descriptor)
    };
    let tell = "<invoke partnerLink='other' operation='tell' inputVariable='in'/>";
    assert_eq!(calling(tell).outcome(), "!");
    assert_has(&calling(ASK).outcome(), &["never takes `ask`"]);
}

#[test]
fn messages_find_their_instances_in_any_order_even_if_early() {
    let correlated = |element: &str, initiate| {
        element.replace("/>", &format!("><correlations><correlation set='key' initiate='{initiate}'/></correlations></receive>"))
    };
    let more = correlated(
        "<receive partnerLink='me' operation='more' variable='log'/>",
        "no",
    );
    let body = format!(
        "{}<reply partnerLink='me' operation='run' variable='in'/>{more}[[=$in.v]]<reply partnerLink='me' operation='more' variable='log'/>",
        correlated(RECEIVE, "yes")
    );
    let program = Fixture::empty()
        .with("main.bpel", &process("main", V2_0, CALLER, &body))
        .load();
    for seed in 0..20 {
        let mut settings = Settings::default();
        settings.schedule = Schedule::Seeded(seed);
        let mut run = Run::new(&program, NoPartners, settings);
        let mut messages: Vec<_> = (0..10)
            .flat_map(|key| [("run", key), ("more", key)])
            .collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut messages);
        let requests: Vec<_> = messages
            .iter()
            .map(|(name, key)| {
                run.send(
                    program.port(None, None, name).unwrap(),
                    text(&key.to_string()),
                )
            })
            .collect();
        for ((name, key), request) in messages.into_iter().zip(requests) {
            assert_eq!(
                said(&run.await_answer(request).unwrap()),
                key.to_string().repeat(if name == "run" { 1 } else { 2 })
            );
        }
        assert_eq!(run.live_instances(), 0);
    }
}

#[test]
fn a_slow_partner_loses_to_an_alarm() {
    let scope = format!(
        "<scope><faultHandlers><catchAll>[[late]]</catchAll></faultHandlers><eventHandlers><onAlarm><for>'P1D'</for><scope><throw faultName='t:x'/></scope></onAlarm></eventHandlers>{ASK}</scope>"
    );
    for (answer, reply) in [
        ("delay = 'PT23H', reply.v = 'ok'", "ok"),
        ("delay = 'PT25H', reply.v = 'ok'", "late"),
        ("never = true", "late"),
    ] {
        assert_eq!(Fixture::new(&scope).failure(&format!("steps = [{{ send = 'run', message.v = '', reply.v = '{reply}' }}]\ncalls = [{{ operation = 'ask', {answer} }}]")), "");
    }
}
