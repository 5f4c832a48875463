//! A rule file in any dialect: read, compiled, bound, and run on a little traffic. The same rules must
//! fire with the prefilter as without it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use pass_decode::build;
use pass_protocol::tables::Mode;
use pass_rules::{Classifications, Rule, parse, text_of};

use crate::build::{client_hello, dns_query, handshake};
use crate::connection::{CLIENT, Connection, SERVER, get, response};
use crate::device::{Device, inspecting_all, library};
use crate::project::{between, text, texts};

/// In batches.
static TRAFFIC: LazyLock<[Vec<Vec<u8>>; 2]> = LazyLock::new(|| {
    let mut web = Connection::open(1024);
    web.send(CLIENT, get("/a/b?c=%41", "Cookie: ab\r\nUser-Agent: abc 123\r\n"));
    let page = response("", b"abcd YWJj 0x10 \xff\xff\xff\xff\0\0\0\x01 aaaaaaaa");
    let (start, rest) = page.split_at(page.len() - 20);
    let first = web.send(SERVER, start).take();
    let mut second = web.send(SERVER, rest).close();
    second.extend(Connection::open(1025).send(CLIENT, handshake(&client_hello("a"), 500)).take());
    let [client, server] = ["10.0.0.1:1024", "192.0.2.1:53"].map(|end| end.parse().unwrap());
    second.push(build::udp(client, server).payload(dns_query("a.bc")).ethernet());
    [first, second]
});

pub fn run(input: &[u8]) {
    static CLASSES: LazyLock<Classifications> = LazyLock::new(Classifications::standard);
    let Ok(text) = text_of("a.rules", input.to_vec()) else { return };
    let parsed = parse(&[("a.rules", &text)], &CLASSES);
    for problem in parsed.rejected.iter().chain(&parsed.notices) {
        assert!(!problem.to_string().contains(char::is_control), "{problem:?}");
    }
    if !parsed.rules.is_empty()
        && let Some(fast) = fired(parsed.rules, true)
        && let Some(plain) = fired(parse(&[("a.rules", &text)], &CLASSES).rules, false)
    {
        assert_eq!(fast, plain, "with the prefilter, and without");
    }
}

/// Which rules on which flow. `None` if a limit has had a say.
fn fired(rules: Vec<Rule>, prefilter: bool) -> Option<BTreeSet<[Option<u64>; 2]>> {
    let bank = inspecting_all(Mode::Inline, &library(rules, prefilter)).ok()?;
    let mut device = Device::new(&bank);
    for batch in &*TRAFFIC {
        device.receive_all(batch);
        device.end_batch();
    }
    let outcome = device.finish();
    let alerts = outcome.records.iter().filter(|record| record["event_type"] == "alert");
    let named = alerts.map(|it| [&it["alert"]["signature_id"], &it["flow"]["src_port"]]);
    outcome.is_exact.then(|| named.map(|pair| pair.map(|number| number.as_u64())).collect())
}

/// The rules and options that the tests quote, and each keyword of the manual.
pub fn seeds() -> Vec<Vec<u8>> {
    let folders = ["sfunctions/rules/tests/language", "sfunctions/runtime/tests/engine"];
    let sources: Vec<_> = folders.iter().flat_map(|folder| texts(folder, "rs")).collect();
    let quoted = sources.iter().flat_map(|source| {
        let plain = source.split('"').filter(|text| text.ends_with(';') && !text.contains('\n'));
        between(source, "r#\"", "\"#").chain(plain)
    });
    let manual = text("docs/keywords.md");
    let keywords = between(&manual, "\n| `", "`")
        .flat_map(|name| [format!("{name}; content:\"a\";"), format!("{name}:1;")]);
    let mut seeds = BTreeSet::new();
    for text in quoted.flat_map(str::lines).map(|line| line.trim().to_owned()).chain(keywords) {
        let options = text.trim_end_matches(';');
        seeds.insert(match text.contains(" -> ") {
            true => text,
            false => format!("alert tcp any any -> any any ({options}; sid:1;)"),
        });
    }
    for dialect in ["suricata", "snort2", "snort3"] {
        seeds.insert(format!("# dialect: {dialect}\n{}", include_str!("../traffic.rules")));
    }
    seeds.into_iter().map(String::into_bytes).collect()
}
