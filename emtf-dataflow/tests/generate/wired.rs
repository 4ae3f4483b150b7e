//! Pairs that need one run to take a particular way through two processes.

use crate::fixture::*;

/// `p` passes its order on if `filter` holds. `q` uses the order's `id` behind all the `gates`, and
/// asks a partner before each.
fn front_and_back(filter: &str, gates: &[&str]) -> Fixture {
    let passes_on = "<invoke partnerLink='back' operation='place' inputVariable='m'/>";
    let front = when(filter, &(set("$m.o", "$in.o") + passes_on));
    let gated = |inner: String, gate: &&str| format!("{ASK}{}", when(gate, &inner));
    let usage = set("$out.v", "$m.o/id") + TELL;
    let back = Fixture::whole(&format!(
        "<receive partnerLink='me' operation='place' variable='m' createInstance='yes'/>{}{}",
        set("$out.v", "'back'"),
        gates.iter().rfold(usage, gated)
    ));
    let link = "<partnerLink name='back' partnerLinkType='t:main' partnerRole='r'/></partnerLinks>";
    Fixture::new(&front)
        .edit("p.bpel", "</partnerLinks>", link)
        .with("q.bpel", &back.read("p.bpel"))
        .edit("q.bpel", "name='p'", "name='q'")
}

#[track_caller]
fn assert_covered_soon(mut fixture: Fixture) {
    fixture.goal.runs = 1000;
    assert_has(&fixture.clean(), &["cluster::q::m_o_id::"]);
}

#[test]
fn the_answers_that_lead_through_a_process_are_used_behind_a_filter_too() {
    let gates = [
        "$answer.v = 811",
        "$answer.v = 57",
        "$answer.v = 309",
        "$answer.v = 4242",
    ];
    assert_covered_soon(front_and_back("$in.x * $in.y > 5000", &gates));
}

#[test]
fn a_message_that_passes_a_filter_is_steered_through_the_process_behind_it() {
    let gates = [
        "$m.o/size = 37",
        "$answer.v = 57",
        "$m.o/note = 'fragile'",
        "$answer.v = 4242",
    ];
    assert_covered_soon(front_and_back("$in.s = 'large'", &gates));
}
