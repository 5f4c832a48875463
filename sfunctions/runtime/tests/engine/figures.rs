//! What a console is shown: large flows, table use, and the bytes behind an alert.

use data_encoding::BASE64;
use pass_decode::SECOND;

use crate::harness::{Engine, Frame};
use crate::wire::{CLIENT, Connection, SERVER, get, gzip, response, talk};

fn download(client_port: u16, bytes: usize) -> Vec<Frame> {
    Connection::open(client_port).send(CLIENT, "?").send(SERVER, vec![0; bytes]).take()
}

#[test]
fn the_largest_recent_flows_are_reported_from_their_clients() {
    let frames = [download(1, 1_100_000), download(2, 5000), download(3, 1_500_000)].concat();
    let mut engine = Engine::new("");
    let report = engine.run(&frames).report;
    let ports: Vec<_> = report.elephants.iter().map(|it| it.tuple.ports).collect();
    assert_eq!(ports, [[3, 80], [1, 80]]);
    assert_eq!(report.elephants[0].packets, download(3, 1_500_000).len() as u64);
    assert_eq!(report.tables["entries"].used, 1);
    assert_eq!(report.tables["flow_memory"].size, engine.config.track.memory_cap);

    engine.interval = SECOND / 50;
    let later = engine.run(&frames).report.elephants;
    assert_eq!((later.len(), later[0].age / SECOND), (1, 20));
}

/// The buffer of the one alert, the offset of its first span, and the bytes of each.
#[track_caller]
fn matched(options: &str, frames: &[Frame]) -> Option<(String, u64, Vec<String>)> {
    let rule = format!("alert tcp any any -> any any ({options} sid:1;)");
    let run = Engine::new(&rule).with(|config| config.logs.evidence.matched = true).run(frames);
    let found = run.alerts[0]["pass"].get("match")?;
    let data = BASE64.decode(found["data"].as_str().unwrap().as_bytes()).unwrap();
    assert!(data.len() <= 512);
    let spans: Vec<[usize; 2]> = serde_json::from_value(found["spans"].clone()).unwrap();
    let texts =
        spans.iter().map(|&[at, length]| String::from_utf8_lossy(&data[at..at + length]).into());
    let offset = found["start"].as_u64().unwrap() + spans[0][0] as u64;
    Some((found["buffer"].as_str().unwrap().into(), offset, texts.collect()))
}

#[test]
fn an_alert_shows_the_bytes_that_matched() {
    let page = format!("{}<script>evil(1)</script>{}", " ".repeat(9000), " ".repeat(9000));
    let reply = response("Content-Encoding: gzip\r\n", &gzip(page.as_bytes()));
    let frames = talk(&[&get("/a/%41dmin?id=42", ""), &reply]);
    let cases: [(&str, &str, u64, &[&str]); 6] = [
        (r#"content:"host"; nocase; content:".com"; within:20;"#, "payload", 31, &["Host", ".com"]),
        (r#"content:"GET"; depth:3;"#, "payload", 0, &["GET"]),
        (r#"dsize:>0; content:"id=";"#, "payload", 15, &["id="]),
        (
            r#"http.method; content:"GET"; http.uri; content:"Admin"; pcre:"/\d+/R";"#,
            "http.uri",
            3,
            &["Admin", "42"],
        ),
        (r#"http.uri; to_uppercase; content:"ADMIN"; content:!"x";"#, "http.uri", 3, &["ADMIN"]),
        (r#"file.data; content:"evil(";"#, "file.data", 9008, &["evil("]),
    ];
    for (options, buffer, offset, spans) in cases {
        let spans = spans.iter().map(|span| span.to_string()).collect();
        assert_eq!(matched(options, &frames), Some((buffer.into(), offset, spans)), "{options}");
    }
    assert_eq!(matched("flags:S;", &frames), None);
}

#[test]
fn a_slow_regex_alerts_but_is_not_run_again_at_length() {
    let frames = talk(&[format!("key={}!", "a".repeat(16)).as_bytes()]);
    let spans = |regex: &str| {
        matched(&format!(r#"content:"key="; pcre:"/{regex}/RO";"#), &frames).map(|found| found.2)
    };
    assert_eq!(spans("^a+!"), Some(vec!["key=".into(), "a".repeat(16) + "!"]));
    assert_eq!(spans("^(?:(a+)+[bc]|a+!)"), Some(vec!["key=".into()]));
}

#[test]
fn a_regex_is_shown_deep_in_a_body() {
    let page = format!("{}evil(12){}", " ".repeat(9000), " ".repeat(9000));
    let frames = talk(&[&get("/", ""), &response("", page.as_bytes())]);
    assert_eq!(
        matched(r#"file.data; content:"evil("; pcre:"/^\d+/R";"#, &frames),
        Some(("file.data".into(), 9000, vec!["evil(".into(), "12".into()]))
    );
}
