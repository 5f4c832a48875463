//! Functions that are absent, die, stop or fall behind.

use std::ffi::OsString;
use std::time::Duration;

use pass_host::{Config, FunctionState};
use rustix::process::{Pid, Signal, test_kill_process};
use serde_json::json;

use crate::rig::{Connection, LIVE, Rig, SERVER, datagram, entry, eventually};

#[test]
fn an_absent_function_fails_payloads_and_when_closed_new_connections() {
    for (on_failure, expected) in [("open", "...o.o"), ("closed", "c..ccc")] {
        let mut rig = Rig::new(LIVE);
        let entries = [entry(0, json!({}), json!({"onFailure": on_failure}))];
        let (tables, mut tcp) = (rig.build(entries, None).unwrap(), Connection::new(1));
        let rest = [tcp.handshake(), [tcp.say("~a"), tcp.send(SERVER, ""), datagram("b")]];
        assert_eq!(rig.submit(&tables, &rest.concat()).so_far().verdicts, expected);
        assert_eq!((rig.status().state, rig.count("host.unseen_bytes")), (FunctionState::Down, 3));
    }
}

#[test]
fn closed_unseen_bytes_never_pass_and_other_flows_carry_on() {
    let (mut rig, tables) = Rig::running(json!({"alert": "marker"}), json!({}));
    let [mut unanswered, mut unsent, mut idle] =
        [1, 2, 3].map(|port| Connection::open(&mut rig, &tables, port));
    let seen = idle.say("~marker mar");
    rig.run(&tables, std::slice::from_ref(&seen));
    let lost = [unanswered.say("~a"), unsent.say("~b")];
    rig.signal(Signal::STOP);
    let in_flight = rig.submit(&tables, &lost[..1]);
    rig.kill();
    assert_eq!(in_flight.wait().verdicts, "c");
    assert_eq!(rig.run(&tables, &[lost[1].clone(), seen.clone(), idle.say("")]).verdicts, "cc.");

    rig.start();
    assert_eq!(rig.run(&tables, &lost).verdicts, "cc");
    // The window is still there, and the slot is new.
    let outcome = rig.run(&tables, &[seen, idle.say("ker")]);
    assert_eq!((&*outcome.verdicts, outcome.details("nth")), ("..", vec!["1"]));
}

#[test]
fn open_flows_are_inspected_again_once_it_is_back() {
    let (mut rig, tables) = Rig::running(json!({"drop": "marker"}), json!({"onFailure": "open"}));
    let [mut guilty, mut tcp] = [1, 2].map(|port| Connection::open(&mut rig, &tables, port));
    rig.run(&tables, &[guilty.say("~marker")]);
    rig.kill();
    assert_eq!(rig.run(&tables, &[tcp.say("~marker mar"), guilty.say("more")]).verdicts, "of");
    rig.start();
    assert_eq!(rig.run(&tables, &[tcp.say("ker")]).verdicts, "D");
}

#[test]
fn a_crash_ends_in_on_failure_on_a_capture_too() {
    let mut rig = Rig::new(Config { blocking: true, ..LIVE });
    rig.start();
    let tables = rig.build([entry(0, json!({"crash": "boom"}), json!({}))], None).unwrap();
    let verdicts =
        ["fine", "boom", "fine"].map(|text| rig.run(&tables, &[datagram(text)]).verdicts);
    assert_eq!(verdicts, [".", "c", "c"]);
    assert_eq!((rig.status().state, rig.status().pid), (FunctionState::Down, None));
}

#[test]
fn a_stopped_function_is_cut_off_and_keeps_its_pid_until_another_connects() {
    for blocking in [false, true] {
        let mut rig = Rig::new(Config { hang_after: Duration::from_millis(200), blocking, ..LIVE });
        let bare = rig.build([], None).unwrap();
        rig.start();
        let pid = rig.status().pid;
        // Silence is no hang while nothing is owed.
        std::thread::sleep(Duration::from_millis(300));
        assert_eq!(rig.status().state, FunctionState::Up);
        rig.signal(Signal::STOP);
        let tables = rig.build([entry(0, json!({}), json!({}))], Some(&bare)).unwrap();
        assert_eq!(rig.run(&tables, &[datagram("?")]).verdicts, "c");
        assert_eq!((rig.status().state, rig.status().pid), (FunctionState::Hung, pid));

        rig.signal(Signal::KILL);
        drop(tables);
        rig.start();
        assert_eq!((rig.status().state, rig.status().restarts), (FunctionState::Up, 1));
        assert_ne!(rig.status().pid, pid);
    }
}

#[test]
fn a_capture_waits_for_room_but_not_for_ever() {
    let mut rig = Rig::new(Config { hang_after: Duration::from_secs(3), blocking: true, ..LIVE });
    rig.start();
    let tables = rig.build([entry(0, json!({}), json!({"onFailure": "open"}))], None).unwrap();
    rig.signal(Signal::STOP);
    let frames = vec![datagram([b'~'; 60_000]); 100];
    let batches: Vec<_> = (0..8).map(|_| rig.submit(&tables, &frames)).collect();
    assert!(batches.into_iter().all(|batch| batch.wait().verdicts == "o".repeat(100)));
    assert_eq!((rig.status().state, rig.count("host.shed_jobs")), (FunctionState::Hung, 0));
    rig.signal(Signal::KILL);
}

#[test]
fn one_tenant_cannot_fill_the_queue_for_all() {
    let (mut rig, tables) = Rig::running(json!({}), json!({"onFailure": "open"}));
    rig.signal(Signal::STOP);
    let frames = vec![datagram([b'~'; 60_000]); 100];
    let flood: Vec<_> = (0..8).map(|_| rig.submit(&tables, &frames)).collect();
    let shed = rig.count("host.shed_jobs");
    assert!((200..300).contains(&shed), "{shed}");
    rig.route.owner.tenant = 2;
    let neighbour = rig.submit(&tables, &frames);

    rig.signal(Signal::CONT);
    assert_eq!(neighbour.wait().verdicts, ".".repeat(100));
    let verdicts: String = flood.into_iter().map(|batch| batch.wait().verdicts).collect();
    assert_eq!(verdicts, ".".repeat(800 - shed as usize) + &"o".repeat(shed as usize));
}

#[test]
fn shutting_down_settles_what_is_owed_and_ends_a_stopped_child() {
    let (mut rig, tables) = Rig::running(json!({}), json!({}));
    let pid = Pid::from_raw(rig.status().pid.unwrap() as i32).unwrap();
    rig.signal(Signal::STOP);
    let pending = rig.submit(&tables, &[datagram("?")]);
    rig.host.shut_down();
    assert_eq!(pending.wait().verdicts, "c");
    assert!(test_kill_process(pid).is_err());
}

#[test]
fn an_idle_function_sleeps() {
    let (mut rig, tables) = Rig::running(json!({}), json!({}));
    rig.run(&tables, &[datagram("?")]);
    let tasks = format!("/proc/{}/task", rig.status().pid.unwrap());
    let switches = || -> Vec<String> {
        let status = |task: std::io::Result<std::fs::DirEntry>| task.unwrap().path().join("status");
        let all = std::fs::read_dir(&tasks).unwrap().map(status).map(std::fs::read_to_string);
        let all = all.collect::<Result<String, _>>().unwrap();
        let telling = |line: &&str| line.contains("ctxt_switches") || line.starts_with("State");
        all.lines().filter(telling).map(Into::into).collect()
    };
    eventually("nothing wakes it", || {
        let before = switches();
        std::thread::sleep(Duration::from_millis(300));
        before == switches() && !before.concat().contains("running")
    });
}

#[test]
fn a_command_that_is_no_function_is_explained() {
    let (rig, _tables) = Rig::running(json!({}), json!({}));
    let error = |name, words: &[&str]| {
        let command: Vec<OsString> = words.iter().map(Into::into).collect();
        rig.host.start(name, &command).unwrap_err().to_string()
    };
    assert_eq!(error("x", &["false"]), "function x: it ended before it connected (exit status: 1)");
    assert!(error("x", &["/no/such"]).starts_with("function x: cannot run /no/such: No such file"));
    assert_eq!(error("x", &[]), "function x: its command is empty");
    assert_eq!(error("probe", &["true"]), "function probe: it is running already");
    assert_eq!(error("ids", &["true"]), "the name \"ids\" belongs to a built-in function");
}
