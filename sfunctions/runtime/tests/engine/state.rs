//! Flowbits, flowints, xbits and thresholds.

use pass_decode::{SECOND, build};
use pass_ids::Overrides;
use pass_rules::{ThresholdConfig, Variables};

use crate::harness::{Engine, Frame};
use crate::wire::{CLIENT, Connection, get, response, talk};

fn engine(rules: &[&str]) -> Engine {
    let rules = rules
        .iter()
        .zip(1..)
        .map(|(options, sid)| format!("alert ip any any -> any any ({options} sid:{sid};)\n"));
    Engine { interval: SECOND, ..Engine::new(&rules.collect::<String>()) }
}

/// One datagram a second, each on a flow of its own.
fn datagrams(packets: &[(u8, &str)]) -> Vec<Frame> {
    let datagram = |(&(host, text), port)| {
        build::udp(([10, 0, 0, host], port).into(), ([192, 0, 2, 1], 9).into())
            .payload(text)
            .ethernet()
    };
    packets.iter().zip(1000..).map(datagram).collect()
}

fn frames_alerted(threshold: &str, count: usize) -> Vec<u64> {
    let run =
        engine(&[&format!("content:\"x\"; {threshold};")]).run(&datagrams(&vec![(1, "x"); count]));
    run.by_frame().into_iter().map(|(_, frame)| frame).collect()
}

#[test]
fn flowbits_apply_in_the_order_in_which_matches_end() {
    let engine = engine(&[
        r#"content:"test"; flowbits:isset,seen;"#,
        r#"content:"set"; flowbits:set,seen; noalert;"#,
    ]);
    assert_eq!(engine.run(&talk(&[b"set test"])).sids(), [1]);
    assert!(engine.run(&talk(&[b"test set"])).alerts.is_empty());
    assert_eq!(engine.run(&talk(&[b"test set test"])).sids(), [1]);
}

#[test]
fn a_bit_set_later_in_a_message_opens_the_gate_of_an_earlier_match() {
    let engine = engine(&[
        r#"http.uri; content:".doc"; flowbits:isset,odd;"#,
        r#"http.user_agent; content:"odd"; flowbits:set,odd; noalert;"#,
    ]);
    assert_eq!(engine.run(&talk(&[&get("/a.doc", "User-Agent: odd\r\n")])).sids(), [1]);
    let apart = talk(&[&get("/a.doc", ""), &response("", b""), &get("/b", "User-Agent: odd\r\n")]);
    assert!(engine.run(&apart).alerts.is_empty());
}

#[test]
fn a_rule_fires_once_on_each_message() {
    let reply = response("", &b"marker ".repeat(1000));
    let frames = talk(&[&get("/", ""), &reply, &get("/", ""), &reply]);
    let run = engine(&[r#"file.data; content:"marker";"#]).run(&frames);
    assert_eq!(
        run.alerts.iter().map(|alert| alert["tx_id"].as_u64().unwrap()).collect::<Vec<_>>(),
        [0, 1]
    );
}

#[test]
fn flowints_count_within_one_flow() {
    let engine =
        engine(&[r#"content:"no"; flowint:n,+,1; noalert;"#, r#"content:"no"; flowint:n,==,3;"#]);
    assert_eq!(engine.run(&talk(&[&b"no"[..]; 5])).by_frame(), [(2, 6)]);
}

#[test]
fn an_xbit_follows_its_host_across_flows_until_it_expires() {
    let engine = engine(&[
        r#"content:"set"; xbits:set,b,track ip_src,expire 2; noalert;"#,
        r#"content:"test"; xbits:isset,b,track ip_src;"#,
    ]);
    assert_eq!(
        engine.run(&datagrams(&[(1, "set"), (2, "test"), (1, "test"), (1, "test")])).by_frame(),
        [(2, 3)]
    );
}

#[test]
fn each_kind_of_threshold_counts_its_own_way() {
    assert_eq!(
        frames_alerted("threshold:type limit,track by_src,count 2,seconds 4", 8),
        [1, 2, 6, 7]
    );
    assert_eq!(
        frames_alerted("threshold:type threshold,track by_src,count 3,seconds 60", 8),
        [3, 6]
    );
    assert_eq!(frames_alerted("threshold:type both,track by_dst,count 2,seconds 4", 8), [2, 7]);
    assert_eq!(frames_alerted("detection_filter:track by_src,count 2,seconds 4", 8), [3, 4, 5, 8]);
}

#[test]
fn a_threshold_file_suppresses_and_overrides() {
    let rules = "alert udp any any -> any any (content:\"x\"; threshold:type limit,track by_rule,count 1,seconds 9; sid:1;)";
    let config = "threshold gen_id 1, sig_id 1, type limit, track by_src, count 2, seconds 9\n\
                  suppress gen_id 1, sig_id 1, track by_src, ip 10.0.0.2";
    let (config, variables) =
        (ThresholdConfig::parse("threshold.config", config).unwrap(), Variables::standard());
    let mut engine = Engine::new(rules);
    engine.library.overrides = Overrides::new(&config, &variables).unwrap().into();
    let run = engine.run(&datagrams(&[(1, "x"), (2, "x"), (1, "x"), (1, "x")]));
    assert_eq!(run.by_frame(), [(1, 1), (1, 3)]);
}

#[test]
fn an_address_rule_alerts_once_for_each_direction_unless_it_negates() {
    let rules = "alert tcp 10.0.0.1 any <> any any (sid:1;)\nalert tcp $HOME_NET any -> $EXTERNAL_NET any (sid:2;)";
    let run = Engine::new(rules).run(&talk(&[]));
    assert_eq!(run.by_frame(), [(1, 1), (2, 1), (1, 2), (2, 3), (2, 4), (2, 6)]);
}

#[test]
fn a_protocol_test_alerts_once_for_each_side_that_speaks() {
    let engine = engine(&["app-layer-protocol:http;"]);
    assert_eq!(engine.run(&talk(&[&get("/", "")])).by_frame(), [(1, 4)]);
    assert_eq!(
        engine.run(&talk(&[&get("/", ""), &response("", b""), &get("/", "")])).by_frame(),
        [(1, 4), (1, 5)]
    );
}

#[test]
fn a_match_behind_a_closed_gate_does_not_hide_a_later_one() {
    let rules = r#"alert http any any -> any any (file.data; content:"evil"; flowbits:isset,a; sid:1;)
        alert tcp any any -> any any (content:"ev"; content:"il"; distance:0; flowbits:isset,a; sid:2;)
        alert tcp any any -> any any (flow:to_server; content:"open"; flowbits:set,a; noalert; sid:3;)"#;
    let whole = response("", b"evil, and later evil");
    let (first, second) = whole.split_at(whole.len() - 10);
    for engine in [Engine::new(rules), Engine::without_prefilter(rules)] {
        let engine = engine.with(|config| config.batch_frames = 1);
        let sids =
            |next: &str| engine.run(&talk(&[&get("/", ""), first, &get(next, ""), second])).sids();
        assert_eq!((sids("/open"), sids("/shut")), (vec![1, 2], vec![]));
    }
}

#[test]
fn a_match_waits_for_both_of_two_gates_whatever_opens_the_first() {
    let engine = engine(&[
        r#"http.uri; content:"/evil"; flowbits:isset,a; flowbits:isset,b;"#,
        r#"content:"first"; flowbits:set,a; noalert;"#,
        r#"http.request_body; content:"second"; flowbits:set,b; noalert;"#,
    ]);
    let mut connection = Connection::open(1);
    for bytes in ["POST /evil HTTP/1.1\r\nContent-Length: 12\r\n\r\n", "first", "second!"] {
        connection.send(CLIENT, bytes);
    }
    assert_eq!(engine.with(|it| it.batch_frames = 1).run(&connection.close()).sids(), [1]);
}
