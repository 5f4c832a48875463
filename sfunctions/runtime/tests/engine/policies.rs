//! What an entry makes of a match: its mode, `dropFrom`, `audit` and `onFailure`, and the records.

use pass_decode::{Packet, Transport, Tuple, build, tcp_flags};
use pass_ids::{Eve, Event, FunctionAlert};
use pass_protocol::DropReason::{Conflict, Flow, Limit, Rule};
use pass_protocol::tables::{OnFailure, Step};
use pass_protocol::{Judgement, Reject, Uninspected};
use serde_json::json;

use crate::harness::{Engine, Frame, compile};
use crate::rig::{Policy, Rig, records};
use crate::wire::{CLIENT, Connection, SERVER, talk};

const MARKER: &str = r#"drop tcp any any -> any any (content:"marker"; sid:1;)"#;

fn datagram(payload: &[u8]) -> Frame {
    build::udp("10.0.0.1:1".parse().unwrap(), "192.0.2.1:2".parse().unwrap())
        .payload(payload)
        .ethernet()
}

#[test]
fn drop_from_goes_by_signature_severity_and_else_by_priority() {
    let levels = [
        ("metadata:a b, signature_severity Critical; priority:3;", 1),
        ("metadata:signature_severity Major;", 2),
        ("metadata:signature_severity minor; priority:1;", 3),
        ("metadata:signature_severity Informational; priority:1;", 4),
        ("metadata:signature_severity Unknown; priority:1;", 2),
        ("priority:2;", 3),
        ("", 4),
        ("priority:200;", 4),
        ("priority:1; flowbits:set,a; noalert;", 9),
    ];
    for (options, level) in levels {
        let policy =
            Policy::new(&format!("alert udp any any -> any any (content:\"x\"; {options} sid:1;)"));
        for drop_from in 1..=4 {
            let drops = Rig::new()
                .drops(&policy.with_ids(|ids| ids.drop_from = Some(drop_from)), &[datagram(b"x")]);
            assert_eq!(drops, [(level <= drop_from).then_some(Rule)], "{options} {drop_from}");
        }
    }
}

#[test]
fn only_a_drop_in_a_stream_condemns_the_flow() {
    let policy = Policy::new(&format!("{MARKER}\ndrop tcp any any -> any any (dsize:1; sid:2;)"));
    let judgements = Rig::new().judge(&policy, &talk(&[b"1", b"marker"]));
    let dropping = Judgement::dropping(Rule);
    assert_eq!(judgements[3..5], [dropping, Judgement { condemns_flow: true, ..dropping }]);
}

#[test]
fn a_reject_names_its_ends_as_the_rule_sees_them() {
    for (action, source, destination) in
        [("reject", true, false), ("rejectdst", false, true), ("rejectboth", true, true)]
    {
        let policy = Policy::new(&MARKER.replace("drop", action));
        assert_eq!(
            Rig::new().judge(&policy, &talk(&[b"marker"]))[3].reject,
            Reject { source, destination }
        );
        // This match is completed by the other side's packet, which ends the turn.
        let late = format!(
            "{action} tcp any any -> any any (content:\"a\"; content:!\"b\"; within:9; sid:1;)"
        );
        let judgements = Rig::new().judge(&Policy::new(&late), &talk(&[b"a", b"c"]));
        assert_eq!(judgements[4].reject, Reject { source: destination, destination: source });
    }
}

#[test]
fn audit_judges_as_if_inline_and_goes_on_alerting() {
    let inline = Policy::new(&MARKER.replace("drop", "reject"));
    let (audit, mut rig, mut connection) =
        (inline.with(|it| it.entry.audit = true), Rig::new(), Connection::open(1));
    let judgements = rig.judge(
        &audit,
        &connection.send(CLIENT, "marker").send(SERVER, "hm").send(CLIENT, "marker").take(),
    );
    assert_eq!(
        judgements[3..],
        [Rule, Flow, Rule].map(|it| Judgement::dropping(it).under_audit(true))
    );
    let alerts = rig.alerts();
    assert_eq!(alerts.len(), 2);
    assert!(
        alerts
            .iter()
            .all(|it| it["alert"]["action"] == "allowed" && it["pass"]["would_block"] == true)
    );
    rig.pass(&inline, &connection.send(CLIENT, "harmless").take());
}

#[test]
fn what_track_refuses_counts_if_any_payload_half_is_inline() {
    let mirror = Policy::new(MARKER).mirror();
    let waf = Step { function: "waf".into(), ..Step::default() };
    let beside = mirror.with(|policy| policy.entry.chain.push(waf));
    let alone = beside.with(|policy| _ = policy.entry.chain.remove(0));
    let frames = Connection::open(1).send(CLIENT, "marker").push(CLIENT, -1, b"xy").take();
    for (policy, last, alerts) in
        [(mirror, None, 1), (beside, Some(Conflict), 1), (alone, Some(Conflict), 0)]
    {
        let mut rig = Rig::new();
        assert_eq!(
            (&rig.drops(&policy, &frames)[3..], rig.sids().len()),
            (&[None, last][..], alerts)
        );
    }
}

#[test]
fn a_rule_that_runs_into_a_limit_follows_on_failure() {
    let closed =
        Policy::new(r#"alert ip any any -> any any (content:"go"; pcre:"/^(a+)+b\d/R"; sid:1;)"#);
    let bait = [b"go", &[b'a'; 50][..], b"b!"].concat();
    let stream = talk(&[&bait, b"fine"]);
    let judgements = Rig::new().judge(&closed, &stream);
    assert_eq!(judgements[3], Judgement { condemns_flow: true, ..Judgement::dropping(Limit) });
    assert_eq!(judgements[4].drop, Some(Flow));
    assert_eq!(
        Rig::new().drops(&closed, &[datagram(&bait), datagram(b"fine")]),
        [Some(Limit), None]
    );

    let open = closed.with(|policy| policy.entry.on_failure = OnFailure::Open);
    let judgement = Rig::new().pass(&open, &stream[..3]).judge(&open, &stream[3..4])[0];
    assert_eq!(
        judgement,
        Judgement { uninspected: Some(Uninspected::Limit), ..Judgement::default() }
    );
    assert!(
        Rig::new().judge(&closed.mirror(), &stream).iter().all(|it| *it == Judgement::default())
    );
}

#[test]
fn a_closed_entry_gives_a_regex_time_for_a_long_honest_run() {
    let rule =
        r#"alert tcp any any -> any any (content:"go"; pcre:"/^(?:\w|%\d\d)+?\d!/R"; sid:1;)"#;
    let mut connection = Connection::open(1);
    let frames = connection.push(CLIENT, 0, &[b"go", &[b'a'; 20_000][..], b" 1!"].concat()).take();
    let closed = Policy::new(rule);
    let open = closed.with(|policy| policy.entry.on_failure = OnFailure::Open);
    assert_eq!(Rig::new().judge(&open, &frames)[3].uninspected, Some(Uninspected::Limit));
    assert_eq!(Rig::new().judge(&closed, &frames)[3], Judgement::default());
}

#[test]
fn home_is_the_tenants_scope_and_all_else_is_external() {
    let policy = Policy::new(
        "alert udp $EXTERNAL_NET any -> any any (dsize:1; sid:1;)\n\
        alert udp $HTTP_SERVERS any -> any any (dsize:1; sid:2;)\n\
        alert udp !$EXTERNAL_NET any -> any any (dsize:1; sid:3;)",
    )
    .with(|policy| policy.tenant.scope[0].prefix = "10.1.0.0/24".parse().unwrap());
    let own =
        policy.with(|it| _ = it.tenant.variables.insert("HOME_NET".into(), "10.2.0.0/24".into()));
    let sids = |policy, end: &str| {
        let frame = build::udp(end.parse().unwrap(), end.parse().unwrap()).payload("x").ethernet();
        Rig::new().pass(policy, &[frame]).sids()
    };
    let ends = ["10.1.0.255:1", "10.2.0.1:1", "[2001:db8::1]:1"];
    assert_eq!(ends.map(|end| sids(&policy, end)), [vec![2, 3], vec![1], vec![1]]);
    assert_eq!(ends.map(|end| sids(&own, end)), [vec![1], vec![2, 3], vec![1]]);
}

#[test]
fn a_category_enables_the_setters_that_it_needs_in_another_set() {
    let tester =
        r#"alert tcp any any -> any any (msg:"ET EXPLOIT"; content:"b"; flowbits:isset,a; sid:1;)"#;
    let setter =
        compile(r#"drop tcp any any -> any any (content:"a"; flowbits:set,a; sid:2;)"#, true);
    let policy = Policy::new(tester).with(|policy| {
        policy.library.rule_sets.values_mut().for_each(|sets| sets.push(setter.clone()));
        policy.entry.chain[0].categories = Some(vec!["exploit".into()]);
    });
    assert_eq!(Rig::new().pass(&policy, &talk(&[b"a", b"b"])).sids(), [1]);
}

#[test]
fn an_alert_names_its_tenant_and_policy_if_it_has_any() {
    let mut rig = Rig::new();
    rig.judge(&Policy::new(MARKER), &talk(&[b"marker"]));
    let alert = &rig.alerts()[0];
    assert_eq!(
        (&alert["tenant_id"], &alert["pass"]),
        (
            &json!(7),
            &json!({"tenant": "acme", "generation": 1, "policy": "web", "own_rule": false})
        )
    );
    assert_eq!(alert.get("pcap_cnt"), None);
    let plain = &Engine::new(MARKER).run(&talk(&[b"marker"])).alerts[0];
    assert_eq!(
        (plain.get("tenant_id"), plain.get("pass"), &plain["pcap_cnt"]),
        (None, None, &json!(4))
    );
}

#[test]
fn a_tenant_inherits_no_threshold_or_count_from_the_last_to_have_its_id() {
    let old = Policy::new(
        "alert udp any any -> any any (content:\"x\"; threshold:type limit,track by_rule,count 2,seconds 99; sid:1;)",
    );
    let (new, mut rig) = (old.with(|policy| policy.tenant.generation = 2), Rig::new());
    rig.pass(&old, &vec![datagram(b"x"); 3]).pass(&new, &[datagram(b"x")]);
    let counts: Vec<_> =
        rig.committer.signatures().iter().map(|it| (it.owner, it.alerts)).collect();
    assert_eq!((rig.committer.alerts(), counts), (3, vec![(new.tenant.owner(), 1)]));
}

#[test]
fn drops_and_the_alerts_of_functions_are_shaped_as_suricatas() {
    let tuple = Tuple {
        addresses: [0x0a00_0001, 0xc000_0201],
        ports: [1, 80],
        protocol: 6,
        ..Tuple::default()
    };
    let transport = Transport::Tcp { seq: 5, ack: 6, flags: tcp_flags::SYN, window: 7 };
    let packet = Packet { tuple, transport, network_at: 14, end: 54, ..Packet::default() };
    let (policy, mut log) = (Policy::new(MARKER), Vec::new());
    let event = Event { packet: &packet, flow: None, label: policy.tables.label(3), number: None };
    let reason = pass_protocol::DropReason::Policy;
    Eve::new().write_drop(
        &event,
        pass_ids::Dropped { reason, audited: true, bytes: None },
        &mut log,
    );
    let details = &[("card", "\"4111\n")];
    let alert = FunctionAlert {
        function: "dlp",
        sid: 2,
        msg: "a card",
        blocked: true,
        details,
        ..FunctionAlert::default()
    };
    Eve::new().write_function_alert(&event, &alert, &mut log);

    let [drop, alert] = &records(&log)[..] else { panic!("two records") };
    assert_eq!((&drop["event_type"], &drop["dest_ip"]), (&json!("drop"), &json!("192.0.2.1")));
    let flags = json!({"len": 40, "tcpseq": 5, "tcpack": 6, "tcpwin": 7, "syn": true, "ack": false,
        "psh": false, "rst": false, "urg": false, "fin": false, "reason": "policy"});
    assert_eq!((&drop["drop"], &drop["pass"]["would_block"]), (&flags, &json!(true)));
    assert_eq!(
        (&alert["alert"]["action"], &alert["alert"]["signature"]),
        (&json!("blocked"), &json!("a card"))
    );
    let pass = json!({"tenant": "acme", "generation": 1, "policy": "web", "function": "dlp", "details": {"card": "\"4111\n"}});
    assert_eq!(alert["pass"], pass);
}

#[test]
fn an_alert_says_whether_its_rule_is_the_tenants_own() {
    let own = compile(r#"alert tcp any any -> any any (content:"mine"; sid:1;)"#, true);
    let policy = Policy::new(MARKER).with(|policy| {
        policy.library.rule_sets.insert("own".into(), vec![own]);
        policy.tenant.rule_set = Some("own".into());
    });
    let mut rig = Rig::new();
    rig.judge(&policy, &talk(&[b"mine"]));
    assert_eq!(rig.alerts()[0]["pass"]["own_rule"], true);
}

#[test]
fn an_alert_in_a_tunnel_has_its_vni() {
    let ends = ["10.0.0.1:1", "192.0.2.1:7", "192.0.2.1:4789"].map(|end| end.parse().unwrap());
    let inner = build::udp(ends[0], ends[1]).payload("marker").ethernet();
    let vxlan = [&[8, 0, 0, 0, 0, 0, 42, 0], &inner[..]].concat();
    let frame = build::udp(ends[0], ends[2]).payload(vxlan).ethernet();
    let run = Engine::new(r#"alert udp any any -> any 7 (content:"marker"; sid:1;)"#).run(&[frame]);
    assert_eq!(run.alerts[0]["pass"], json!({"vni": 42}));
}
