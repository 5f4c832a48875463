//! A flow that another has announced, on a capture, where the target runs ahead of commit.

use serde_json::json;

use crate::harness::{Engine, Frame};
use crate::wire::{CLIENT, Connection, SERVER};

const RULES: &str = r#"alert tcp any any -> any any (content:"marker"; sid:1;)
drop tcp any any -> any any (content:"refused"; sid:2;)"#;

fn engine(default: &str) -> Engine {
    let mut engine = Engine::new(RULES);
    let entries = json!([
        {"fid": 0, "priority": 1, "match": {"protocol": 6, "serverPorts": [21, 21]},
         "chain": [{"function": "sfw"}, {"function": "ids"}]},
        {"fid": 1, "priority": 2, "chain": [{"function": "pfw", "action": default}]},
    ]);
    engine.document.entries = serde_json::from_value(entries).unwrap();
    engine
}

/// The frames of a control connection, and of the data connection after it.
fn transfer(client: u16, remark: &str) -> [Vec<Frame>; 2] {
    let open = |port: u16| {
        Connection::between(&format!("10.0.0.{client}:4000"), &format!("192.0.2.1:{port}"), None)
    };
    let mut control = open(21);
    control.send(SERVER, "220 ftp\r\n").send(CLIENT, "USER a\r\n").send(SERVER, "230 ok\r\n");
    control.send(CLIENT, "EPSV\r\n").send(SERVER, format!("229 {remark} (|||5000|)\r\n"));
    [control.take(), open(5000).send(SERVER, "marker").close()]
}

#[test]
fn it_takes_the_announcers_entry_for_any_batches_and_workers() {
    let frames: Vec<_> = (1..=20).flat_map(|client| transfer(client, "ok").concat()).collect();
    for default in ["deny", "allow"] {
        for (workers, batch) in [(1, 2048), (3, 1), (3, 7), (2, 8)] {
            let engine =
                engine(default).with(|it| (it.workers, it.batch_frames) = (workers, batch));
            let run = engine.run(&frames);
            assert_eq!(run.forwarded, frames);
            assert_eq!(run.by_frame(), Vec::from_iter((0..20).map(|it| (1, it * 15 + 12))));
        }
    }
}

#[test]
fn an_announcement_that_is_dropped_opens_nothing() {
    let [control, data] = transfer(1, "refused");
    let run = engine("deny").run(&[control.clone(), data].concat());
    assert_eq!(run.forwarded, control[..control.len() - 1]);
}
