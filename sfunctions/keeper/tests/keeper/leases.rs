//! How long a key stays the host's.

use pass_decode::SECOND;
use pass_decode::tcp_flags::RST;
use pass_keeper::Skip;
use pass_protocol::DropReason;
use pass_protocol::Port::Inside;
use pass_soft::{Config, Target};

use crate::rig::*;

#[test]
fn a_lost_claim_is_sent_again_with_the_same_tag() {
    let mut rig = Rig::new(outbound_only());
    rig.admit(Inside, query(4000).ethernet());
    let first = rig.only_claim();
    rig.wait(SECOND / 10);
    assert_eq!(rig.only_claim(), first);
    assert_eq!(rig.keeper.skipped().get(Skip::Repeated), 1);
}

#[test]
fn a_repeated_answer_does_not_roll_the_flow_back() {
    let mut rig = Rig::new(outbound_only());
    let claim = rig.adopt_connection();
    assert_eq!(rig.send(Inside, segment().flags(RST)), None);
    rig.answer(claim, Some(connection()));
    assert_eq!(rig.send(Inside, segment()), Some(DropReason::State));
}

#[test]
fn leases_grow_with_the_flow_and_end_with_it() {
    let mut rig = Rig::new(outbound_only());
    let first = rig.adopt_connection();
    let (mut marked_until, mut renewals) = (START + u64::from(first.lease) * SECOND, 0);
    while let Some(due) = rig.keeper.next_renewal() {
        assert!(due + 5 * SECOND < marked_until);
        rig.wait(due - rig.now);
        for claim in rig.settle() {
            (marked_until, renewals) = (due + u64::from(claim.lease) * SECOND, renewals + 1);
        }
    }
    let lifetime = Config::default().tcp_timeouts.established;
    assert!((START + lifetime..START + 2 * lifetime).contains(&marked_until));
    assert!(renewals < 16, "{renewals}");
    assert_eq!((rig.keeper.leases(), rig.keeper.skipped().total()), (0, 0));
}

#[test]
fn a_flow_whose_lease_is_not_renewed_is_forgotten() {
    let mut rig = Rig::new(outbound_only());
    rig.adopt_connection();
    for _ in 0..30 {
        rig.wait(SECOND);
        rig.claims();
    }
    assert!(rig.keeper.is_settled());
    assert_eq!((rig.keeper.leases(), rig.keeper.target().flows()), (0, 0));
    assert_eq!(rig.keeper.skipped().get(Skip::Lapsed), 1);
}

#[test]
fn a_flood_of_keys_is_bounded_and_spares_an_open_connection() {
    let config = Config { memory_cap: 100 * Target::BYTES_PER_FLOW, ..Config::default() };
    let mut rig = Rig::with(config, outbound_only());
    rig.adopt_connection();
    for number in 0..70_000 {
        rig.send(Inside, query(number as u16).vlan(1 + (number >> 16) as u16));
        rig.judged.clear();
    }
    assert!(rig.keeper.leases() < 10_000);
    assert_eq!(rig.send(Inside, segment()), None);
}
