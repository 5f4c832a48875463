//! What a frame claims, and how it is then judged.

use pass_decode::tcp_flags::{ACK, RST, SYN};
use pass_decode::{SECOND, build};
use pass_keeper::{MOST_WAITING, Skip};
use pass_protocol::DropReason;
use pass_protocol::Port::{Inside, Outside};
use pass_protocol::wire::Claim;
use pass_soft::{Config, Target};
use serde_json::json;

use crate::rig::*;

#[test]
fn a_claim_names_the_inside_end_first_whoever_sent_the_frame() {
    for (port, packet) in [(Inside, query(4000)), (Outside, reply(4000))] {
        let mut rig = Rig::new(outbound_only());
        rig.admit(port, packet.vlan(10).ethernet());
        let claim = rig.only_claim();
        let expected = Claim {
            tag: claim.tag,
            lease: 30,
            protocol: 17,
            outer_vlan: 10,
            inside_port: 4000,
            outside_port: 53,
            inside_low: 0x0a01_0005,
            outside_low: 0x0808_0808,
            ..Claim::default()
        };
        assert_eq!(claim, expected);
        assert!(rig.judged.is_empty());
    }
}

#[test]
fn a_frame_meets_the_state_that_the_target_had() {
    let mut rig = Rig::new(outbound_only());
    rig.adopt_connection();
    let back = || build::tcp(at("8.8.8.8:21"), at("10.1.0.5:4000")).flags(ACK).ack(1001);
    assert_eq!(rig.send(Outside, back().seq(900_001)), None);
    assert_eq!(rig.send(Outside, back().seq(5_000_000)), Some(DropReason::State));
    assert_eq!(Rig::new(outbound_only()).send(Inside, segment()), Some(DropReason::State));
}

#[test]
fn an_icmp_error_claims_the_flow_that_it_quotes() {
    let mut rig = Rig::new(outbound_only());
    let error = build::icmp(at("9.9.9.9:0").ip(), at("10.1.0.5:0").ip(), 3, 4);
    rig.admit(Outside, error.payload(segment().ip()).ethernet());
    let claim = rig.only_claim();
    assert_eq!((claim.protocol, claim.inside_port, claim.outside_port), (6, 4000, 21));
    rig.answer(claim, Some(connection()));
    assert_eq!((rig.claims(), rig.last_drop()), (vec![], None));
}

#[test]
fn a_tunnel_claims_both_of_its_layers() {
    let mut rig = Rig::new(outbound_only());
    let vxlan = [&[8, 0, 0, 0, 0, 0, 42, 0][..], &query(4000).ethernet()].concat();
    rig.admit(Inside, build::udp(at("10.9.0.1:5"), at("1.1.1.1:4789")).payload(vxlan).ethernet());
    let layers: Vec<_> = rig.claims().iter().map(|it| (it.tunnelled, it.vni)).collect();
    assert_eq!(layers, [(false, 0), (true, 42)]);
}

#[test]
fn claims_are_pipelined_and_frames_keep_their_order() {
    let mut rig = Rig::new(outbound_only());
    (4000..4003).for_each(|port| rig.admit(Inside, query(port).ethernet()));
    let claims = rig.claims();
    rig.answer(claims[2], None);
    rig.answer(claims[1], None);
    assert!(rig.claims().is_empty() && rig.judged.is_empty());
    rig.answer(claims[0], None);
    rig.claims();
    assert_eq!(rig.judged.iter().map(|judged| judged.tag).collect::<Vec<_>>(), [0, 1, 2]);
}

#[test]
fn a_verdict_waits_for_the_flow_that_is_being_handed_over() {
    let mut known = Rig::new(outbound_only());
    known.adopt_connection();
    let mut rig = Rig::new(outbound_only());
    rig.admit(Inside, segment().ethernet());
    let claim = rig.only_claim();
    rig.keeper.drop_flow(&known.judged[0].bounds[0].packet);
    rig.answer(claim, Some(connection()));
    assert_eq!((rig.claims(), rig.last_drop()), (vec![], Some(DropReason::Flow)));
}

#[test]
fn a_frame_whose_claim_goes_unanswered_is_given_up_and_leaves_no_flow() {
    let watching = tables(json!([{"chain": [{"function": "ids", "mode": "mirror"}]}]));
    for (tables, drop) in [(outbound_only(), Some(DropReason::Deadline)), (watching, None)] {
        let mut rig = Rig::new(tables);
        rig.admit(Inside, query(4000).ethernet());
        rig.claims();
        rig.wait(SECOND);
        rig.claims();
        assert_eq!((rig.last_drop(), rig.keeper.target().flows()), (drop, 0));
        assert_eq!(rig.keeper.skipped().get(Skip::Unanswered), 1);
    }
}

#[test]
fn too_many_waiting_frames_push_out_the_oldest() {
    let mut rig = Rig::new(outbound_only());
    (0..MOST_WAITING + 2).for_each(|port| rig.admit(Inside, query(port as u16).ethernet()));
    assert!(rig.claims().len() < 64);
    assert_eq!((rig.judged.len(), rig.last_drop()), (2, Some(DropReason::Overload)));
}

#[test]
fn a_damaged_answer_is_refused_and_grants_nothing() {
    let mut rig = Rig::new(outbound_only());
    rig.admit(Inside, segment().ethernet());
    let claim = rig.only_claim();
    let answer = answer_to(claim, Some(connection()));
    for len in 0..answer.len() {
        assert!(rig.keeper.answer(&answer[..len], rig.now).is_err());
    }
    assert!(rig.keeper.answer(&claim.encode().unwrap(), rig.now).is_err());
    rig.answer(Claim { inside_port: 1, ..claim }, None);
    assert!(rig.claims().is_empty() && rig.judged.is_empty());
}

#[test]
fn with_answers_shuffled_lost_and_repeated_it_rules_as_the_soft_target() {
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let denying = json!({"match": {"protocol": 17, "clientPorts": [4003, 4003]},
                             "chain": [{"function": "pfw", "action": "deny"}]});
        let stateful = json!({"match": {"opener": "inside"}, "chain": [{"function": "sfw"}]});
        let mut rig = Rig::new(tables(json!([denying, stateful])));
        let mut soft = Target::new(Config { live: true, ..Config::default() });
        let mut expected = Vec::new();
        for id in 0..200 {
            let (port, flags) =
                (random.u16(4000..4040), [SYN, SYN | ACK, ACK, RST][random.usize(..4)]);
            let (inside, outside) = (at(&format!("10.1.0.5:{port}")), at("8.8.8.8:80"));
            let (ingress, packet) = match random.u8(..4) {
                0 => (Inside, query(port)),
                1 => (Outside, reply(port)),
                2 => (Inside, build::tcp(inside, outside).flags(flags).ack(1)),
                _ => (Outside, build::tcp(outside, inside).flags(flags).ack(1)),
            };
            let packet = packet.payload([0; 40]);
            let frames =
                if random.bool() { packet.fragments(id, 32) } else { vec![packet.ethernet()] };
            for bytes in frames {
                let (arrival, mut rebuilt) = (arrival(ingress, &bytes, rig.now), Vec::new());
                let ruling =
                    soft.judge(&rig.tables, &bytes, &arrival, &mut rebuilt, &mut Vec::new());
                expected.push((ruling.fid, ruling.drop, rebuilt));
                rig.admit(ingress, bytes);
            }
        }
        rig.keeper = rig.keeper.with_patience(u64::MAX);
        let mut under_way = Vec::new();
        while !rig.keeper.is_settled() {
            under_way.extend(rig.claims().into_iter().flat_map(|it| vec![it; random.usize(..3)]));
            random.shuffle(&mut under_way);
            under_way
                .split_off(under_way.len() / 2)
                .into_iter()
                .for_each(|it| rig.answer(it, None));
            rig.wait(SECOND / 200);
        }
        let ruled = rig.judged.into_iter().map(|it| (it.ruling.fid, it.ruling.drop, it.rebuilt));
        assert_eq!(ruled.collect::<Vec<_>>(), expected, "seed {seed}");
    }
}
