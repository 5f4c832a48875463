//! What findings do to packets.

use rustix::process::Signal;
use serde_json::json;

use crate::rig::{Connection, Rig, SERVER, datagram, entry};

#[test]
fn the_completing_packet_is_dropped_however_the_stream_is_cut_and_batched() {
    let (mut rig, tables) = Rig::running(json!({"drop": "marker"}), json!({}));
    let (text, completed_at) = (b"~ some marker, and more", 13);
    let mut random = fastrand::Rng::with_seed(3);
    for port in 1..200 {
        let mut tcp = Connection::open(&mut rig, &tables, port);
        let (mut sent, mut frames, mut expected) = (0, Vec::new(), String::new());
        while sent < text.len() {
            let end = text.len().min(sent + random.usize(1..8));
            frames.push(tcp.say(&text[sent..end]));
            expected.push(if end < completed_at {
                '.'
            } else if sent < completed_at {
                'D'
            } else {
                'f'
            });
            sent = end;
        }
        let batches: Vec<_> =
            frames.chunks(random.usize(1..6)).map(|batch| rig.submit(&tables, batch)).collect();
        let outcomes: Vec<_> = batches.into_iter().map(|batch| batch.wait()).collect();
        assert_eq!(outcomes.iter().map(|outcome| &*outcome.verdicts).collect::<String>(), expected);
        assert_eq!(outcomes.iter().map(|outcome| outcome.alerts.len()).sum::<usize>(), 1);
    }
}

#[test]
fn packets_without_a_job_wait_behind_their_own_flow_only() {
    let (mut rig, tables) = Rig::running(json!({"drop": "marker"}), json!({}));
    let [mut guilty, mut other] = [1, 2].map(|port| Connection::open(&mut rig, &tables, port));
    rig.signal(Signal::STOP);
    let attack = guilty.say("~marker");
    let first = rig.submit(&tables, std::slice::from_ref(&attack));
    let mut second = rig.submit(&tables, &[attack, guilty.send(SERVER, ""), other.say("")]);
    assert_eq!(second.so_far().verdicts, ".");

    rig.signal(Signal::CONT);
    let first = first.wait();
    assert_eq!((&*first.verdicts, &*second.wait().verdicts), ("D", "ff"));
    assert!(first.judgements[0].condemns_flow);
    assert_eq!(first.alerts[0]["alert"]["action"], "blocked");
    assert_eq!(first.alerts[0]["pass"]["function"], "probe");
}

#[test]
fn a_dropped_datagram_does_not_condemn_its_flow() {
    let (mut rig, tables) = Rig::running(json!({"drop": "marker"}), json!({}));
    let outcome = rig.run(&tables, &["marker", "mar", "ker", "marker"].map(datagram));
    assert_eq!(outcome.verdicts, "D..D");
    assert!(!outcome.judgements[0].condemns_flow);
}

#[test]
fn a_mirror_logs_and_judges_nothing() {
    let (mut rig, tables) = Rig::running(json!({"drop": "marker"}), json!({"mode": "mirror"}));
    let mut tcp = Connection::open(&mut rig, &tables, 1);
    let outcome = rig.run(&tables, &[tcp.say("~marker"), tcp.say("marker")]);
    assert_eq!((&*outcome.verdicts, outcome.alerts.len()), ("", 2));
    assert_eq!(outcome.alerts[0]["alert"]["action"], "allowed");

    rig.kill();
    assert_eq!(rig.run(&tables, &[tcp.say("unseen")]).verdicts, "");
    assert_eq!(rig.count("host.unseen_bytes"), 6);
}

#[test]
fn an_audit_says_what_would_be_dropped_and_leaves_no_sentence() {
    let config = json!({"drop": "marker"});
    let (mut rig, tables) = Rig::running(config.clone(), json!({"audit": true}));
    let mut tcp = Connection::open(&mut rig, &tables, 1);
    let outcome = rig.run(&tables, &[tcp.say("~marker"), tcp.say("marker")]);
    assert_eq!((&*outcome.verdicts, outcome.alerts.len()), ("Df", 2));
    assert!(outcome.judgements.iter().all(|it| it.drop.is_none() && !it.condemns_flow));
    let alert = &outcome.alerts[0];
    assert_eq!(
        (&alert["alert"]["action"], &alert["pass"]["would_block"]),
        (&json!("allowed"), &json!(true))
    );

    let enforced = rig.build([entry(0, config, json!({}))], Some(&tables)).unwrap();
    assert_eq!(rig.run(&enforced, &[tcp.say("fine"), tcp.say("marker")]).verdicts, ".D");
}

#[test]
fn a_flood_of_alerts_is_cut_and_hides_no_drop() {
    let (mut rig, tables) = Rig::running(json!({"alert": "ab", "drop": "marker"}), json!({}));
    let outcome = rig.run(&tables, &[datagram("ab".repeat(1000) + "marker")]);
    assert_eq!((&*outcome.verdicts, outcome.alerts.len()), ("D", 256));
    assert_eq!(rig.count("host.alerts_left_out"), 1001 - 256);
}

#[test]
fn live_alerts_have_a_rate_and_the_rest_are_counted() {
    let (mut rig, tables) = Rig::running(json!({"alert": "ab"}), json!({}));
    let began = std::time::Instant::now();
    let logged = rig.run(&tables, &vec![datagram("ab".repeat(200)); 200]).alerts.len() as u64;
    assert!((10_000..=10_000 * (began.elapsed().as_secs() + 1)).contains(&logged), "{logged}");
    assert_eq!(logged + rig.count("host.alerts_left_out"), 40_000);
}

#[test]
fn jobs_that_run_side_by_side_are_committed_in_order() {
    let (mut rig, tables) = Rig::running(json!({"alert": "marker"}), json!({}));
    let mut tcp = Connection::open(&mut rig, &tables, 1);
    let payload = "~".repeat(60_000) + "marker";
    rig.signal(Signal::STOP);
    let batches: Vec<_> = (0..60).map(|_| rig.submit(&tables, &[tcp.say(&payload)])).collect();
    rig.signal(Signal::CONT);
    for (nth, batch) in (1..).zip(batches) {
        assert_eq!(batch.wait().details("nth"), [format!("{nth}")]);
    }
}
