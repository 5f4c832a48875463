//! The reorder stage against the contract's vectors, and against any order of verdicts.

use std::collections::HashMap;

use pass_counters::Counter;
use pass_protocol::tables::OnFailure;
use pass_protocol::{DropReason, Judgement};
use pass_reorder::{Reorder, Wait};
use serde_json::{Value, json};

const DEADLINE: u64 = 10;

fn released(reorder: &mut Reorder<u64>) -> Vec<Value> {
    let outcome = |(number, judgement): (u64, Judgement)| {
        let reason = judgement.drop.map(Counter::description);
        match reason.or(judgement.uninspected.map(Counter::description)) {
            Some(reason) => json!([number, reason.name]),
            None => json!(number),
        }
    };
    std::iter::from_fn(|| reorder.release()).map(outcome).collect()
}

#[test]
fn the_vectors_hold() {
    let vectors: Value =
        serde_json::from_str(include_str!("../../../protocol/vectors/reorder.json")).unwrap();
    for case in vectors["cases"].as_array().unwrap() {
        let (mut reorder, mut tickets, mut now) = (Reorder::default(), HashMap::new(), 0);
        for event in case["events"].as_array().unwrap() {
            if let Some(number) = event["in"].as_u64() {
                let wait = Wait {
                    verdicts: u8::from(event["host"] != false),
                    deadline: now + DEADLINE,
                    on_failure: serde_json::from_value(event["onFailure"].clone())
                        .unwrap_or_default(),
                };
                let lane = event["flow"].as_u64().unwrap();
                tickets.insert(number, reorder.enter(lane, number, Judgement::default(), wait));
            } else if let Some(number) = event["verdict"].as_u64() {
                let judgement = Judgement {
                    drop: (event["is"] != "PASS").then_some(DropReason::Rule),
                    condemns_flow: event["is"] == "DROP_FLOW",
                    ..Judgement::default()
                };
                let counted = reorder.judge(tickets[&number].unwrap(), judgement);
                assert_eq!(!counted, event["late"] == true, "{}: {event}", case["name"]);
            } else {
                now += event["wait"].as_u64().unwrap();
                reorder.expire(now);
            }
            let expected = event["out"].as_array().cloned().unwrap_or_default();
            assert_eq!(released(&mut reorder), expected, "{}: {event}", case["name"]);
        }
    }
}

#[test]
fn a_frame_waits_for_all_its_verdicts_and_any_drop_wins() {
    let mut reorder = Reorder::default();
    let wait = Wait { verdicts: 2, deadline: DEADLINE, on_failure: OnFailure::Open };
    let [first, second] = [1, 2].map(|n| reorder.enter(n, n, Judgement::default(), wait).unwrap());
    reorder.judge(first, Judgement::default());
    reorder.judge(second, Judgement::dropping(DropReason::Rule));
    assert!(released(&mut reorder).is_empty());
    reorder.judge(first, Judgement::dropping(DropReason::Function));
    reorder.expire(DEADLINE);
    assert_eq!(released(&mut reorder), [json!([1, "drop.function"]), json!([2, "drop.rule"])]);
}

#[test]
fn shuffled_lost_and_repeated_verdicts_lose_and_reorder_nothing() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut reorder, mut replies) = (Reorder::default(), Vec::new());
        let (mut sent, mut left) = (vec![Vec::new(); 5], vec![Vec::new(); 5]);
        for now in 0..400 + 30 {
            if now < 400 {
                let (lane, verdicts) = (random.usize(..5), random.u8(..3));
                let wait = Wait { verdicts, deadline: now + 25, on_failure: OnFailure::Open };
                let ticket = reorder.enter(lane as u64, (lane, now), Judgement::default(), wait);
                replies.extend(std::iter::repeat_n(ticket, random.usize(..4)).flatten());
                sent[lane].push(now);
            }
            random.shuffle(&mut replies);
            for ticket in replies.split_off(replies.len().saturating_sub(random.usize(..3))) {
                reorder.judge(ticket, Judgement::default());
            }
            reorder.expire(now);
            while let Some(((lane, entered), _)) = reorder.release() {
                assert!(now <= entered + 25, "seed {seed}");
                left[lane].push(entered);
            }
        }
        assert_eq!(left, sent, "seed {seed}");
        assert!(reorder.is_empty());
    }
}
