//! Policies and rule sets that change while flows are open.

use std::collections::BTreeSet;
use std::sync::Arc;

use pass_decode::tcp_flags::ACK;
use pass_protocol::DropReason::{Flow, Rule};
use pass_protocol::tables::DEFAULT_RULE_SET;

use crate::properties::{for_each_seed, scripts};
use crate::random::{Dialect, mangled, rules};
use crate::rig::{Policy, Rig};
use crate::wire::{CLIENT, Connection, SERVER, get, response};

const OTHER: &str = "alert tcp any any -> any any (content:\"nothing like it\"; sid:99;)\n";
const SPREAD: &str =
    r#"drop tcp any any -> any any (content:"opening words"; content:"end"; distance:0; sid:1;)"#;

fn post(uri: &str, length: usize) -> String {
    format!("POST {uri} HTTP/1.1\r\nHost: a\r\nContent-Length: {length}\r\n\r\n")
}

#[test]
fn a_match_that_straddles_a_reload_is_found() {
    let old = [Policy::new(SPREAD), Policy::new(OTHER)];
    for old in old {
        let (new, mut rig) = (old.reloaded(&format!("{OTHER}{SPREAD}")), Rig::new());
        let mut connection = Connection::open(1);
        rig.pass(&old, &connection.send(CLIENT, "the opening words, and then").take());
        rig.pass(&new, &connection.send(CLIENT, " the e").take());
        assert_eq!(rig.drops(&new, &connection.send(CLIENT, "nd").take()), [Some(Rule)]);
    }
}

#[test]
fn a_new_rule_sees_the_fields_and_the_raw_bytes_of_an_open_message() {
    let body = r#"http.request_body; content:"x";"#;
    let old = Policy::new(&format!(
        r#"alert http any any -> any any (http.uri; content:"/other"; {body} sid:9;)"#
    ));
    let new = old.reloaded(&format!(
        "alert http any any -> any any (http.uri; content:\"/upload-here\"; {body} sid:1;)\n\
         alert http any any -> any any (content:\"Content-Length\"; fast_pattern; {body} sid:2;)"
    ));
    let (mut rig, mut connection) = (Rig::new(), Connection::open(1));
    rig.pass(&old, &connection.send(CLIENT, post("/upload-here", 3)).send(CLIENT, "a").take());
    rig.pass(&new, &connection.send(CLIENT, "xb").close());
    assert_eq!(rig.sids(), [1]);
}

#[test]
fn nothing_alerts_again_after_a_reload() {
    let rules = "alert tcp any any -> any any (content:\"marker\"; sid:1;)\n\
                 alert http any any -> any any (http.uri; content:\"/up\"; sid:2;)\n\
                 alert http any any -> any any (http.request_body; content:\"again\"; sid:3;)\n\
                 alert ip 10.0.0.1 any -> any any (sid:4;)";
    let old = Policy::new(rules);
    let (mut rig, mut connection) = (Rig::new(), Connection::open(1));
    rig.pass(&old, &connection.send(CLIENT, post("/up", 999)).send(CLIENT, "marker again").take());
    assert_eq!(rig.sids(), [4, 2, 1, 3]);
    rig.pass(
        &old.reloaded(&format!("{OTHER}{rules}")),
        &connection.send(CLIENT, "..........again").close(),
    );
    assert_eq!(rig.sids().len(), 4);
}

#[test]
fn flowbits_waiting_matches_and_fates_outlast_a_reload() {
    let rules = "alert http any any -> any any (http.uri; content:\"/up\"; flowbits:isset,b; sid:1;)\n\
                 alert http any any -> any any (http.request_body; content:\"go\"; flowbits:isset,a; flowbits:set,b; sid:2;)\n\
                 alert tcp any any -> any any (content:\"POST\"; flowbits:set,a; noalert; sid:3;)\n\
                 drop tcp any any -> any any (content:\"bad\"; sid:4;)";
    let (mut rig, mut connection, first) = (Rig::new(), Connection::open(1), Policy::new(rules));
    rig.pass(&first, &connection.send(CLIENT, post("/up", 99)).take());
    let second = first.reloaded(&format!("{OTHER}{rules}"));
    assert_eq!(
        rig.drops(&second, &connection.send(CLIENT, "go").send(CLIENT, "bad").take()),
        [None, Some(Rule)]
    );
    assert_eq!(
        rig.drops(&second.reloaded(OTHER), &connection.push(CLIENT, -3, b"bad").take()),
        [Some(Flow)]
    );
    assert_eq!(rig.sids(), [1, 2, 4]);
}

#[test]
fn a_waiting_match_is_not_taken_for_another_rule_with_its_place_and_sid() {
    let rules = |uri| {
        format!(
            "alert http any any -> any any (http.uri; content:\"{uri}\"; flowbits:isset,b; sid:1;)\n\
             alert http any any -> any any (http.request_body; content:\"go\"; flowbits:set,b; sid:2;)"
        )
    };
    let (mut rig, mut connection, old) =
        (Rig::new(), Connection::open(1), Policy::new(&rules("/up")));
    rig.pass(&old, &connection.send(CLIENT, post("/up", 2)).take());
    rig.pass(&old.reloaded(&rules("/down")), &connection.send(CLIENT, "go").close());
    assert_eq!(rig.sids(), [2]);
}

#[test]
fn a_new_address_rule_cuts_an_open_connection() {
    let (mut rig, mut connection, old) = (Rig::new(), Connection::open(1), Policy::new(OTHER));
    rig.pass(&old, &connection.send(CLIENT, "hello").take());
    let new = old.reloaded("drop ip any any -> 192.0.2.1 any (sid:1;)");
    assert_eq!(
        rig.drops(&new, &connection.send(CLIENT, "a").send(SERVER, "b").take()),
        [Some(Rule), Some(Flow)]
    );
}

#[test]
fn an_open_flow_keeps_no_old_rule_set_alive() {
    let (mut rig, mut connection, mut policy) =
        (Rig::new(), Connection::open(1), Policy::new(SPREAD));
    for _ in 0..20 {
        rig.pass(&policy, &connection.send(CLIENT, "opening words").take());
        let set = Arc::downgrade(&policy.library.rule_sets[DEFAULT_RULE_SET][0]);
        policy = policy.reloaded(SPREAD);
        assert_eq!((set.strong_count(), rig.armed.lists()), (0, 1));
    }
    assert_eq!(rig.drops(&policy, &connection.send(CLIENT, "end").take()), [Some(Rule)]);
    rig.wait(&policy, 601);
    assert_eq!((rig.tracker.memory(), rig.armed.lists(), rig.committer.flows()), (0, 0, 0));
}

#[test]
fn a_flush_is_judged_by_its_own_policy_or_by_none() {
    let old = Policy::new(SPREAD).mirror();
    let successors = [
        (old.reloaded(&format!("{OTHER}{SPREAD}")), 1),
        (old.with(|policy| policy.entry.policy = "mail".into()), 0),
        (old.with(|policy| policy.tenant.generation += 1), 0),
        (old.with(|policy| policy.tenant.id += 1), 0),
        (old.with(|policy| policy.entry.fid = 0), 0),
    ];
    for (new, alerts) in successors {
        let mut rig = Rig::new();
        rig.pass(&old, &Connection::open(1).push(CLIENT, 9, b"opening words end").take());
        assert_eq!(rig.wait(&new, 599).tracker.flows(), 1);
        assert_eq!(rig.wait(&new, 2).tracker.flows(), 0);
        assert_eq!(
            (rig.sids().len() as u64, rig.count("commit.orphaned_flows")),
            (alerts, 1 - alerts)
        );
    }
}

#[test]
fn a_flow_whose_owner_changes_starts_afresh_and_goes_on() {
    let rules = format!(
        "{SPREAD}\nalert tcp any any -> any any (content:\"opening\"; flowbits:set,a; sid:2;)\n\
         alert tcp any any -> any any (content:\"end\"; flowbits:isnotset,a; flow:established; sid:3;)"
    );
    let (mut rig, mut connection, old) = (Rig::new(), Connection::open(1), Policy::new(&rules));
    rig.pass(&old, &connection.send(CLIENT, "opening words").take());
    rig.pass(
        &old.with(|policy| policy.tenant.generation += 1),
        &connection.send(CLIENT, "end").close(),
    );
    assert_eq!((rig.sids(), rig.count("stream.resumed_flows")), (vec![2, 3], 1));
}

#[test]
fn a_flow_may_change_its_fid_within_a_batch() {
    let (policy, mut rig) = (Policy::new(SPREAD), Rig::new());
    let frames = Connection::open(1)
        .send(CLIENT, "opening words")
        .send(CLIENT, "end")
        .send(CLIENT, "end")
        .take();
    let judgements = rig.judge_mixed(&policy, &frames, |frame| if frame == 4 { 1000 } else { 3 });
    assert!(judgements.iter().all(|judgement| judgement.drop.is_none()) && rig.sids().is_empty());
}

#[test]
fn a_body_that_no_rule_read_when_it_began_is_counted_and_the_next_is_read() {
    let (mut rig, mut connection, old) = (Rig::new(), Connection::open(1), Policy::new(OTHER));
    let new =
        old.reloaded(r#"alert http any any -> any any (file.data; content:"marker"; sid:1;)"#);
    let reply = response("", b"..marker");
    let (start, rest) = reply.split_at(reply.len() - 6);
    rig.pass(&old, &connection.send(CLIENT, get("/", "")).send(SERVER, start).take());
    rig.pass(
        &new,
        &connection.send(SERVER, rest).send(CLIENT, get("/", "")).send(SERVER, &reply).close(),
    );
    assert_eq!((rig.sids(), rig.count("app.http.late_body_bytes")), (vec![1], 6));
    assert_eq!(rig.alerts()[0]["tx_id"], 1);
}

#[test]
fn a_mirrored_flow_that_turns_inline_skips_what_the_mirror_missed() {
    let (inline, mut rig, mut connection) = (Policy::new(SPREAD), Rig::new(), Connection::open(1));
    rig.pass(&inline.mirror(), &connection.send(CLIENT, "seen").advance(CLIENT, 500).take());
    let frames =
        connection.signal(SERVER, ACK).send(CLIENT, "opening words").send(CLIENT, "end").take();
    assert_eq!(rig.drops(&inline, &frames), [None, None, Some(Rule)]);
    assert_eq!(rig.count("stream.unseen_bytes"), 500);
}

#[test]
fn flips_that_keep_a_rule_enabled_leave_its_alerts_as_they_are() {
    for_each_seed(|seed, random| {
        let dialect = Dialect { packets: true, endings: true, flowbits: true, shared_state: false };
        // The rules that come and go set no flowbits.
        let kept = rules(random, dialect, &["alert"], 30).replace("sid:", "msg:\"ET KEPT \"; sid:");
        let mut others = |tag| {
            let rules = rules(random, Dialect { flowbits: false, ..dialect }, &["alert"], 15);
            rules.replace("sid:", &format!("msg:\"ET OTHER \"; sid:{tag}00"))
        };
        let first = Policy::new(&(others(1) + &kept)).mirror();
        let second = first.reloaded(&(kept.clone() + &others(2)));
        let narrow =
            |policy: &Policy| policy.with_ids(|ids| ids.categories = Some(vec!["kept".into()]));
        let moved = second.with(|policy| policy.entry.fid = 9);
        let policies = [narrow(&first), narrow(&second), first, second, moved];

        let scripts = scripts(random, 8, true);
        let frames = mangled(random, &scripts);
        let [steady, flipped] = [1, policies.len()].map(|choices| {
            let mut rig =
                Rig::with(|config| config.window = [128, 400, 64 << 10][seed as usize % 3]);
            let mut random = random.clone();
            for batch in frames.chunks([1, 5, 40, 3][seed as usize % 4]) {
                rig.pass(&policies[random.usize(..policies.len()) % choices], batch);
            }
            let alerts = rig.wait(&policies[0], 1000).alerts().into_iter();
            let mut alerts: Vec<_> = alerts
                .map(|it| {
                    (it["alert"]["signature_id"].as_u64().unwrap(), it["timestamp"].to_string())
                })
                .filter(|(sid, _)| *sid < 1000)
                .collect();
            alerts.sort();
            alerts
        });
        let [a, b] = [&steady, &flipped].map(BTreeSet::from_iter);
        if let Some(alert) = a.symmetric_difference(&b).next() {
            let rule = kept.lines().nth(alert.0 as usize - 1).unwrap();
            panic!("seed {seed}: at {}, steady is {} for\n{rule}", alert.1, a.contains(alert));
        }
        assert_eq!(steady, flipped, "seed {seed}");
        steady.len()
    });
}
