//! Random rules and traffic over one small vocabulary, so that many rules fire and many nearly do.

use fastrand::Rng;

use crate::harness::Frame;
use crate::wire::{CLIENT, Connection, SERVER, gzip, response};

const WORDS: &[&str] = &[
    "alfa",
    "bravo",
    "Charlie",
    "DELTA",
    "echo7",
    "fox",
    "go",
    "x",
    "12",
    "3",
    "ab",
    "abab",
    "QZJ",
    "kilo-lima",
    "mike_november_oscar_papa_quebec_romeo",
];

fn pick<T: Copy>(random: &mut Rng, options: &[T]) -> T {
    options[random.usize(..options.len())]
}

fn text(random: &mut Rng, most_words: usize) -> String {
    // Each text lacks some words, or every long one would match every rule.
    let words: Vec<&str> =
        WORDS.iter().copied().filter(|_| random.usize(..3) > 0).chain(["."]).collect();
    let word = |random: &mut Rng| match random.usize(..40) {
        0 => "~".repeat(random.usize(..200)),
        1..4 => pick(random, &words).to_uppercase(),
        _ => pick(random, &words).into(),
    };
    (0..random.usize(1..=most_words)).map(|_| word(random)).collect()
}

/// What the rules may use.
#[derive(Clone, Copy, Default)]
pub struct Dialect {
    /// Packet rules, and anchors on raw TCP.
    pub packets: bool,
    /// Tests that the end of a buffer decides.
    pub endings: bool,
    pub flowbits: bool,
    /// Thresholds and xbits.
    pub shared_state: bool,
}

fn test(random: &mut Rng, is_first: bool, anchors: bool, endings: bool, closings: bool) -> String {
    let (word, other) = (pick(random, WORDS), pick(random, WORDS));
    let (length, nocase) = (word.len(), pick(random, &["", "", " nocase;"]));
    let (near, reach) = (random.usize(..8), length + random.usize(..30));
    loop {
        return match random.usize(..22) {
            0..4 => format!("content:\"{word}\";{nocase}"),
            4 => format!("content:\"{word}{other}\";{nocase}"),
            5 if anchors => format!("content:\"{word}\"; depth:{reach};{nocase}"),
            6 if anchors => format!("content:\"{word}\"; offset:{near}; depth:{};", length + near),
            7 if anchors => format!("content:\"{word}\"; startswith;{nocase}"),
            8 if anchors => format!("pcre:\"/^.{{0,9}}{word}/\";"),
            9 if random.bool() => format!("pcre:\"/{word}[a-f0-9]*{other}/\";"),
            9 => format!("pcre:\"/{word}[a-z]{{0,9}}{other}/i\";"),
            10 if endings => format!("content:\"{word}\"; endswith;"),
            11 if endings => format!("content:!\"{word}{other}\";"),
            _ if is_first => continue,
            12..14 => format!("content:\"{word}\"; distance:{near};{nocase}"),
            14..16 => format!("content:\"{word}\"; distance:{}; within:{reach};", near as i64 - 3),
            16 if closings => format!("content:!\"{word}\"; within:{reach};"),
            17 if random.bool() => format!("pcre:\"/^[~a-f]*{word}/Ri\";"),
            17 => format!("pcre:\"/^.{{0,5}}{word}/R\";"),
            18 if closings => format!("pcre:\"/{word}{}/R\";", pick(random, &["\\b", "(?!ab)"])),
            19 if random.bool() && endings => format!("isdataat:!{reach},relative;"),
            19 => format!("isdataat:{reach},relative;"),
            20 => format!("byte_test:1,>,{},{near},relative;", random.u8(48..120)),
            21 => "byte_jump:1,0,relative,string,dec;".into(),
            _ => continue,
        };
    }
}

fn tests(random: &mut Rng, anchors: bool, endings: bool, closings: bool) -> String {
    let mut tests = format!("content:\"{}\";", pick(random, WORDS));
    if random.bool() {
        let first = test(random, true, anchors, endings, closings);
        tests = if first.contains('!') { format!("{tests} {first}") } else { first };
    }
    for _ in 0..random.usize(..3) {
        tests = format!("{tests} {}", test(random, false, anchors, endings, closings));
    }
    tests
}

fn rule(random: &mut Rng, dialect: Dialect, action: &str, sid: usize) -> String {
    let buffers: &[&str] = match random.usize(..14) {
        0..5 => &[""],
        5..7 => &["file.data;"],
        7 => &["http.uri;"],
        8 => &["http.request_body;"],
        9 => &["http.header;", "file.data;"],
        10 => &["http.uri;", "http.user_agent;"],
        11 => &["", "http.uri;"],
        12 => &["http.request_body;", "file.data;"],
        _ => &["dns.query;"],
    };
    let mut options = String::new();
    for buffer in buffers {
        let has_ends = buffers != [""] || dialect.packets;
        options += &format!(
            "{buffer} {} ",
            tests(random, has_ends, has_ends && dialect.endings, dialect.endings)
        );
    }
    let is_raw = buffers == [""];
    let mut maybe = |allowed: bool, choices: &[&str]| {
        if allowed && random.usize(..3) == 0 {
            options += &pick(random, choices).replace('#', &random.usize(..3).to_string());
        }
    };
    maybe(is_raw, &["flow:to_server;", "flow:established,to_client;"]);
    maybe(is_raw && dialect.packets, &["dsize:<10#;", "stream_size:server,<,1#0;", "flags:A+;"]);
    maybe(dialect.flowbits, &["flowbits:isset,b#;", "flowbits:isnotset,b#;"]);
    maybe(dialect.flowbits, &["flowbits:set,b#;"]);
    maybe(dialect.shared_state, &["xbits:toggle,x#,track ip_src;", "xbits:isset,x#,track ip_dst;"]);
    maybe(dialect.shared_state, &["threshold:type threshold,track by_rule,count 3,seconds 1;"]);
    let protocol = if is_raw { pick(random, &["tcp", "tcp", "ip", "http"]) } else { "tcp" };
    let port = pick(random, &["any", "any", "any", "80", "[53,81]", "$HTTP_PORTS"]);
    format!(
        "{action} {protocol} any any {} any {port} ({options} sid:{sid};)\n",
        pick(random, &["->", "->", "<>"])
    )
}

pub fn rules(random: &mut Rng, dialect: Dialect, actions: &[&str], count: usize) -> String {
    (1..=count).map(|sid| rule(random, dialect, actions[sid % actions.len()], sid)).collect()
}

/// The messages of one connection, each with its sender.
pub struct Script {
    server_port: u16,
    messages: Vec<(usize, Vec<u8>)>,
}

fn request(random: &mut Rng) -> Vec<u8> {
    let head = format!("/{} HTTP/1.1\r\nUser-Agent: {}\r\n", text(random, 8), text(random, 6));
    let (kind, body) = match random.usize(..3) {
        0 => return format!("GET {head}\r\n").into(),
        1 => ("text/plain", text(random, 150)),
        _ => {
            let part =
                "--cut\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a\"\r\n\r\n";
            let (first, second) = (text(random, 80), text(random, 80));
            (
                "multipart/form-data; boundary=cut",
                format!("{part}{first}\r\n{part}{second}\r\n--cut--\r\n"),
            )
        }
    };
    format!("POST {head}Content-Type: {kind}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
        .into()
}

fn reply(random: &mut Rng, compresses: bool) -> Vec<u8> {
    let (header, body) =
        (format!("Server: {}\r\n", text(random, 6)), text(random, 250).into_bytes());
    match random.usize(..3) {
        0 if compresses => response(&(header + "Content-Encoding: gzip\r\n"), &gzip(&body)),
        1 => {
            let mut bytes =
                format!("HTTP/1.1 200 OK\r\n{header}Transfer-Encoding: chunked\r\n\r\n")
                    .into_bytes();
            for chunk in body.chunks(random.usize(1..300)).chain([&[][..]]) {
                bytes
                    .extend([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
            }
            bytes
        }
        _ => response(&header, &body),
    }
}

fn dns_query(random: &mut Rng) -> Vec<u8> {
    let label = text(random, 5);
    let label = &label.as_bytes()[..label.len().min(63)];
    let message =
        [b"\0\x07\x01\0\0\x01\0\0\0\0\0\0", &[label.len() as u8][..], label, b"\0\0\x01\0\x01"]
            .concat();
    [&(message.len() as u16).to_be_bytes()[..], &message].concat()
}

impl Script {
    pub fn new(random: &mut Rng, compresses: bool) -> Self {
        let (kind, mut messages) = (random.usize(..6), Vec::new());
        if kind > 0 && random.usize(..5) == 0 {
            messages.push((
                CLIENT,
                format!("CONNECT a:1 HTTP/1.1\r\nX: {}\r\n\r\n", text(random, 9)).into(),
            ));
            messages.push((SERVER, b"HTTP/1.1 200 OK\r\n\r\n".into()));
        }
        for _ in 0..random.usize(1..4) {
            let pipelined = random.usize(1..3);
            let mut say = |side, message: &dyn Fn(&mut Rng) -> Vec<u8>| {
                messages.push((side, (0..pipelined).flat_map(|_| message(random)).collect()));
            };
            match kind {
                0 => say(CLIENT, &dns_query),
                1..3 => [CLIENT, SERVER]
                    .into_iter()
                    .for_each(|side| say(side, &|random| text(random, 120).into())),
                _ => {
                    say(CLIENT, &request);
                    say(SERVER, &|random| reply(random, compresses));
                }
            }
        }
        Self { server_port: if kind == 0 { 53 } else { pick(random, &[80, 81]) }, messages }
    }

    /// With `mangler`, cut and shuffled. Otherwise each message is one packet.
    pub fn play(&self, client_port: u16, mut mangler: Option<&mut Rng>) -> Vec<Frame> {
        let client = format!("10.0.{}.1:{client_port}", client_port % 256);
        let mut connection =
            Connection::between(&client, &format!("192.0.2.1:{}", self.server_port), None);
        for (side, bytes) in &self.messages {
            match &mut mangler {
                Some(random) => connection.send_mangled(*side, bytes, random),
                None => _ = connection.push(*side, 0, bytes).advance(*side, bytes.len()),
            }
        }
        connection.close()
    }
}

/// Merges the flows at random, in bursts, and keeps each in its order.
pub fn interleave(random: &mut Rng, flows: Vec<Vec<Frame>>) -> Vec<Frame> {
    let (mut flows, mut frames): (Vec<_>, Vec<Frame>) =
        (flows.into_iter().map(Vec::into_iter).collect(), Vec::new());
    while !flows.is_empty() {
        let index = random.usize(..flows.len());
        frames.extend(flows[index].by_ref().take(random.usize(1..20)));
        flows.retain(|flow| flow.len() > 0);
    }
    frames
}

pub fn mangled(random: &mut Rng, scripts: &[Script]) -> Vec<Frame> {
    let flows =
        scripts.iter().zip(40000..).map(|(script, port)| script.play(port, Some(random))).collect();
    interleave(random, flows)
}
