//! Pinholes, wherever they and their parents are.

use pass_decode::build::{self, Builder};
use pass_decode::tcp_flags::SYN;
use pass_protocol::DropReason;
use pass_protocol::Port::Outside;
use pass_protocol::wire::{Claim, FlowState};
use pass_soft::{Expectation, Handover};

use crate::rig::*;

const TO_THE_CLIENT: Expectation =
    Expectation { protocol: 6, server_port: 5000, server_listens: false };

fn opening(port: u16) -> Builder {
    build::tcp(at(&format!("8.8.8.8:{port}")), at("10.1.0.5:5000")).flags(SYN)
}

/// What a target makes of [`TO_THE_CLIENT`] on [`connection`].
fn pinhole() -> (Claim, Handover) {
    let key = Claim {
        pinhole: true,
        protocol: 6,
        inside_port: 5000,
        inside_low: 0x0a01_0005,
        outside_low: 0x0808_0808,
        ..Claim::default()
    };
    let state = FlowState {
        incarnation: connection().state.incarnation,
        lifetime: 60_000,
        client_outside: true,
        has_parent: true,
        parent_protocol: 6,
        parent_inside_port: 4000,
        parent_outside_port: 21,
        ..FlowState::default()
    };
    (key, Handover { state, ..Handover::default() })
}

#[test]
fn a_pinhole_of_the_hosts_is_claimed_first_and_admits_one_flow() {
    let mut rig = Rig::new(outbound_only());
    rig.adopt_connection();
    rig.keeper.expect(&rig.judged[0].bounds[0].packet, TO_THE_CLIENT);
    let claim = rig.only_claim();
    assert_eq!(Claim { tag: 0, lease: 0, ..claim }, pinhole().0);
    rig.answer(claim, None);
    assert_eq!(rig.send(Outside, opening(20)), None);
    assert_eq!(rig.send(Outside, opening(19)), Some(DropReason::Policy));
}

#[test]
fn an_opening_claims_a_pinhole_that_the_target_gave_away_and_then_its_parent() {
    let mut rig = Rig::new(outbound_only());
    rig.answer(pinhole().0, Some(pinhole().1));
    rig.admit(Outside, opening(20).ethernet());
    let claims = rig.claims();
    assert_eq!(claims.iter().map(|it| it.inside_port).collect::<Vec<_>>(), [5000, 4000]);
    rig.answer(claims[0], None);
    rig.answer(claims[1], Some(connection()));
    assert_eq!((rig.claims(), rig.last_drop()), (vec![], None));
}

#[test]
fn a_pinhole_that_the_target_keeps_takes_a_second_round() {
    let mut known = Rig::new(outbound_only());
    known.adopt_connection();
    let mut rig = Rig::new(outbound_only());
    rig.keeper.expect(&known.judged[0].bounds[0].packet, TO_THE_CLIENT);
    assert_eq!(rig.claims(), []);

    rig.admit(Outside, opening(20).ethernet());
    for claim in rig.claims() {
        rig.answer(claim, claim.pinhole.then_some(pinhole().1));
    }
    let parent = rig.only_claim();
    rig.answer(parent, Some(connection()));
    assert_eq!((parent.inside_port, rig.claims(), rig.last_drop()), (4000, vec![], None));
}
