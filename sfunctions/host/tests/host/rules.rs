//! Rules, across epochs and connections.

use pass_host::{Config, Tables};
use serde_json::{Value, json};

use crate::rig::{Connection, LIVE, Rig, datagram, entry, eventually};

/// Fid 0 echoes, and the others have these configs.
fn entries(configs: &[Value]) -> Vec<Value> {
    let configs = [json!({"echo": ""})].into_iter().chain(configs.iter().cloned());
    (0..).zip(configs).map(|(fid, config)| entry(fid, config, json!({}))).collect()
}

fn history(rig: &mut Rig, tables: &Tables) -> String {
    rig.run(tables, &[datagram("?")]).details("rules")[0].into()
}

#[test]
fn only_changes_are_sent_and_a_rule_goes_with_its_last_bank() {
    let (mut rig, first) = Rig::running(json!({"echo": ""}), json!({}));
    let [a, b, c] = ["a", "b", "c"].map(|word| json!({"drop": word}));
    let second = rig.build(entries(&[a.clone(), b]), Some(&first)).unwrap();
    let third = rig.build(entries(&[a, c]), Some(&second)).unwrap();
    drop(first);
    assert_eq!(history(&mut rig, &second), "3 added, 1 updated, 0 deleted");
    // It was prepared and never used.
    drop(third);
    assert_eq!(history(&mut rig, &second), "3 added, 1 updated, 1 deleted");
    drop(second);
    assert_eq!((rig.status().rules, rig.status().flows), (0, 0));
}

#[test]
fn a_fid_that_goes_to_another_tenant_gets_a_new_rule() {
    let (mut rig, old) = Rig::running(json!({"echo": ""}), json!({}));
    let new = rig.build([entry(0, json!({"echo": ""}), json!({"tenant": 2}))], Some(&old)).unwrap();
    assert_eq!(history(&mut rig, &new), "2 added, 0 updated, 0 deleted");
}

#[test]
fn each_job_meets_the_rule_of_its_own_epoch() {
    let (mut rig, old) = Rig::running(json!({"drop": "old"}), json!({}));
    let new = rig.build([entry(0, json!({"drop": "new"}), json!({}))], Some(&old)).unwrap();
    let frames = ["old", "new"].map(datagram);
    let batches = [&new, &old, &new, &old].map(|tables| rig.submit(tables, &frames));
    drop(old);
    assert_eq!(batches.map(|batch| batch.wait().verdicts), [".D", "D.", ".D", "D."]);
}

#[test]
fn a_match_may_begin_in_one_epoch_and_end_in_the_next() {
    let (mut rig, old) = Rig::running(json!({}), json!({}));
    let mut tcp = Connection::open(&mut rig, &old, 1);
    rig.run(&old, &[tcp.say("~mar")]);
    let new = rig.build([entry(0, json!({"drop": "marker"}), json!({}))], Some(&old)).unwrap();
    assert_eq!(rig.run(&new, &[tcp.say("ker")]).verdicts, "D");
}

#[test]
fn a_refused_config_refuses_the_update_and_leaves_nothing_behind() {
    let (mut rig, old) = Rig::running(json!({"echo": ""}), json!({}));
    let update = entries(&[json!({}), json!({"refuse": "not\u{1b}[0m this"})]);
    let error = rig.build(update, Some(&old)).err().unwrap();
    assert_eq!(error, "fid 2 (policy p): probe refuses its config: not [0m this");
    assert_eq!(history(&mut rig, &old), "2 added, 0 updated, 1 deleted");
    assert_eq!(rig.status().rules, 1);
}

#[test]
fn a_config_that_is_refused_on_connecting_fails_its_own_entry_only() {
    let mut rig = Rig::new(LIVE);
    let tables = rig.build(entries(&[json!({"refuse": "no"})]), None).unwrap();
    rig.start();
    let verdicts = [1, 0, 1].map(|fid| {
        rig.route.fid = fid;
        rig.run(&tables, &[datagram("?")]).verdicts
    });
    assert_eq!((verdicts, rig.count("host.refused_rules")), (["c", ".", "c"].map(String::from), 1));
}

#[test]
fn more_rules_than_the_ring_holds_are_sent_and_sent_again() {
    let (mut rig, first) = Rig::running(json!({"echo": ""}), json!({}));
    let many = entries(&vec![json!({"padding": "x".repeat(200)}); 9_999]);
    let tables = rig.build(many, Some(&first)).unwrap();
    rig.kill();
    rig.start();
    assert_eq!(history(&mut rig, &tables), "10000 added, 0 updated, 0 deleted");
    assert_eq!(rig.status().restarts, 1);
    drop(tables);
    eventually("they are deleted", || history(&mut rig, &first).ends_with(" 9999 deleted"));
}

#[test]
fn a_capture_needs_its_functions() {
    let error =
        Rig::new(Config { blocking: true, ..LIVE }).build(entries(&[]), None).err().unwrap();
    let advice = "there is no function \"probe\"; give it with --function probe=COMMAND";
    assert_eq!(error, format!("fid 0 (policy p): {advice}"));
}
