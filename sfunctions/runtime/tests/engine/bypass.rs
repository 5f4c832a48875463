//! The `bypass` keyword on captures.

use pass_protocol::tables::Step;

use crate::harness::Engine;
use crate::wire::{CLIENT, Connection, talk};

const RULES: &str = r#"alert tcp any any -> any any (content:"trusted"; bypass; sid:1;)
drop tcp any any -> any any (content:"marker"; sid:2;)"#;

fn with_firewall(mut engine: Engine) -> Engine {
    engine.document.entries[0].chain.push(Step { function: "sfw".into(), ..Step::default() });
    engine
}

#[test]
fn nothing_after_the_match_is_judged_and_the_match_itself_still_is() {
    let engine = Engine::new(RULES).inline();
    let frames = talk(&[b"trusted", b"marker"]);
    let run = engine.run(&frames);
    assert_eq!((run.sids(), run.forwarded), (vec![1], frames));
    assert_eq!(engine.run(&talk(&[b"trusted marker", b"more"])).forwarded.len(), 3);
}

#[test]
fn the_target_takes_the_flow_over_at_the_same_frame_for_any_number_of_workers() {
    let mut connection = Connection::open(40000);
    connection.send(CLIENT, "trusted");
    (0..200).for_each(|_| _ = connection.send(CLIENT, "marker"));
    let frames = connection.close();
    let inspected = [1, 2, 40].map(|workers| {
        let engine = with_firewall(Engine::new(RULES).inline());
        let run = engine.with(|it| (it.workers, it.batch_frames) = (workers, 1)).run(&frames);
        assert_eq!(run.forwarded, frames);
        run.report.workers.iter().map(|worker| worker.packets).sum::<u64>()
    });
    assert!(inspected[0] < 100 && inspected == [inspected[0]; 3], "{inspected:?}");
}

#[test]
fn the_next_connection_on_the_same_ports_is_inspected() {
    for idle in [0, 200] {
        let mut first = Connection::open(40000);
        first.send(CLIENT, "trusted");
        (0..idle).for_each(|_| _ = first.send(CLIENT, "filler"));
        let mut frames = first.close();
        frames.extend(first.reopened(1 << 20).send(CLIENT, "marker").take());
        let engine = with_firewall(Engine::new(RULES).inline()).with(|it| it.batch_frames = 1);
        let run = engine.run(&frames);
        assert_eq!((run.sids(), run.forwarded.len()), (vec![1, 2], frames.len() - 1));
    }
}
