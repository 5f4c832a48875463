//! Whole, damaged and interrupted conversations give the same events however they are cut.

use fastrand::Rng;
use pass_app::{Config, Field, Parser, Protocol, Wanted};
use pass_decode::Direction;

use crate::build::*;
use crate::flow::{CLIENT, Flow, Record, SERVER};
use crate::smtp::{ENVELOPE, MAIL};

pub fn mutate(bytes: &mut Vec<u8>, rng: &mut Rng) {
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=bytes.len());
        let end = bytes.len().min(start + rng.usize(..12));
        match rng.u8(..5) {
            0 => drop(bytes.drain(start..end)),
            1 => drop(bytes.splice(start..start, bytes[start..end].to_vec())),
            2 => bytes.insert(start, rng.choice(*b"\r\n \t:%/.\0-0").unwrap()),
            _ if start < bytes.len() => bytes[start] = rng.u8(..),
            _ => bytes.truncate(rng.usize(..=bytes.len())),
        }
    }
}

/// What a client and a server might say.
pub fn vocabulary(protocol: Protocol) -> [Vec<Vec<u8>>; 2] {
    let lines =
        |lines: &[&str]| lines.iter().map(|line| line.as_bytes().to_vec()).collect::<Vec<_>>();
    let text: Vec<u8> = (0..600).flat_map(|n| format!("{} ", n * n % 97).into_bytes()).collect();
    match protocol {
        Protocol::Http => {
            let mut requests = lines(&[
                "GET http://H:1/a/../%41%u0042?c#d HTTP/1.1\r\nHost: h\r\nA: 1\r\n 2\r\na: 3\r\n\r\n",
                "HEAD / HTTP/1.1\nCookie: a\n\n",
                "CONNECT h:1 HTTP/1.1\r\n\r\n",
                "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n3;x\r\nabc\r\n0\r\nT: 1\r\n\r\n",
                "POST / HTTP/1.0\r\n\r\nGEGET POS",
                "GET /\r\n",
                "\r\n=junk",
            ]);
            let zipped = format!("Content-Encoding: gzip\r\n{FORM_TYPE}");
            requests.extend([post(FORM_TYPE, FORM), post(&zipped, &gzip(FORM))]);
            let mut responses = lines(&[
                "HTTP/1.1 100 Continue\r\n\r\n",
                "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\n\r\n",
                "HTHTTP junk\n",
            ]);
            responses.extend([
                ok("Set-Cookie: a\r\nSet-Cookie: b\r\n", b"body"),
                encoded("gzip", &gzip(&text).repeat(2)),
                encoded("br", &brotli(&text)),
                encoded("zstd", &zstd(&text).repeat(2)),
                encoded("deflate", &zlib(&text)),
                encoded("deflate", &deflate(&text)),
                encoded("deflate", b"this is not compressed at all"),
                encoded("deflate,gzip", &gzip(&deflate(&text.repeat(9)))),
            ]);
            [requests, responses]
        }
        Protocol::Http2 => crate::http2::vocabulary(),
        Protocol::Dns => {
            let pointers = dns_questions(&[b"\x01a\0", b"\x01b\xc0\x0c"]);
            [
                vec![vector(2, &dns_query("a.bc")), vector(2, &pointers)],
                vec![vector(2, &dns_response("a"))],
            ]
        }
        Protocol::Tls => {
            let chain = handshake(&certificates(&[&certificate(), b"other"]), 70);
            let rest = [
                chain,
                record(22, &[12, 0, 0, 0, 16, 0, 0, 0]),
                change_cipher(),
                application_data(900).repeat(2),
            ];
            [
                [&[handshake(&client_hello("a"), 30), vec![0x80, 4, 1, 3, 1, 0]], &rest[..]]
                    .concat(),
                [&[false, true].map(|new| record(22, &server_hello(new))), &rest[..]].concat(),
            ]
        }
        Protocol::Sip
        | Protocol::Mqtt
        | Protocol::Modbus
        | Protocol::Dnp3
        | Protocol::Enip
        | Protocol::Rfb
        | Protocol::Pgsql
        | Protocol::Snmp
        | Protocol::Dhcp
        | Protocol::Tftp
        | Protocol::Ike => crate::samples::vocabulary(protocol),
        // It has no stream to cut, and its own test of damage.
        Protocol::Quic => [vec![Vec::new()], vec![Vec::new()]],
        Protocol::Ssh => {
            let words = vec![
                [b"SSH-2.0-a\r\n".to_vec(), ssh_packet(2)].concat(),
                ssh_offer(),
                ssh_packet(21),
            ];
            [words.clone(), words]
        }
        Protocol::Smb | Protocol::Dcerpc | Protocol::Krb5 | Protocol::Nfs => {
            crate::calls::vocabulary(protocol)
        }
        Protocol::Smtp => {
            let mail = [ENVELOPE, MAIL].concat();
            let chunk = format!("BDAT {} LAST\r\n{MAIL}", MAIL.len());
            [
                lines(&[
                    &mail,
                    &mail,
                    &mail[..400],
                    &chunk,
                    ".\r\n",
                    "\n.\n",
                    ".\r.",
                    "RSET\r\n",
                    "STARTTLS\r\n",
                ]),
                lines(&["220 go\r\n", "250-a\r\n250 b\r\n", "354 go\r\n", "500 no\r\n"]),
            ]
        }
        Protocol::Ftp | Protocol::FtpData => [
            lines(&[
                "AUTH TLS\r\n",
                "PORT 10,0,0,1,4,1\r\n",
                "EPRT |2|::9|2000|\r\n",
                "EPSV\r\n",
                "RETR a\r\n",
            ]),
            lines(&[
                "234 go\r\n",
                "229 (|||3000|)\r\n",
                "227 1,2,3,4,5,6\r\n",
                "150-a\r\n b\r\n150 c\r\n",
            ]),
        ],
        Protocol::Imap => {
            [lines(&["a STARTTLS\r\n"]), lines(&["* OK\r\n", "a OK\r\n", "a NO\r\n"])]
        }
    }
}

struct Turn {
    direction: Direction,
    missing: usize,
    bytes: Vec<u8>,
}

fn conversation(vocabulary: &[Vec<Vec<u8>>; 2], rng: &mut Rng) -> Vec<Turn> {
    let turn = |_| {
        let direction = if rng.bool() { CLIENT } else { SERVER };
        let words = &vocabulary[direction as usize];
        let mut bytes: Vec<u8> =
            (0..rng.usize(1..3)).flat_map(|_| words[rng.usize(..words.len())].clone()).collect();
        if rng.u8(..3) == 0 {
            mutate(&mut bytes, rng);
        }
        Turn { direction, missing: if rng.u8(..12) == 0 { rng.usize(1..30) } else { 0 }, bytes }
    };
    (0..7).map(turn).collect()
}

fn play(mut flow: Flow, turns: &[Turn], mut size: impl FnMut() -> usize) -> [Record; 2] {
    for turn in turns {
        flow.gap(turn.direction, turn.missing);
        let mut rest = &turn.bytes[..];
        while !rest.is_empty() {
            flow.feed(turn.direction, rest.split_off(..size().min(rest.len())).unwrap());
        }
    }
    flow.close()
}

/// Limits that the vocabulary runs into.
const TIGHT: Config = Config {
    inspect_encrypted: false,
    max_http_line: 40,
    max_http_head: 60,
    max_inflation: 1,
    max_inflated: 3000,
    max_tls_message: 80,
};

#[test]
fn events_do_not_depend_on_how_the_stream_is_cut() {
    for protocol in Protocol::ALL {
        let vocabulary = vocabulary(protocol);
        for seed in 0..if matches!(protocol, Protocol::Http | Protocol::Tls) { 2000 } else { 300 } {
            let rng = &mut Rng::with_seed(seed);
            let turns = conversation(&vocabulary, rng);
            let config = if rng.u8(..4) == 0 { TIGHT } else { Config::default() };
            let flow = || Flow::of(Parser::for_stream(protocol, &config));
            let whole = play(flow(), &turns, || usize::MAX);
            for most in [1, 7, 200] {
                let cut = play(flow(), &turns, || rng.usize(1..=most));
                assert!(cut == whole, "{protocol:?}, seed {seed}, pieces of up to {most}");
            }
        }
    }
}

#[test]
fn wanting_less_changes_nothing_that_is_wanted() {
    for protocol in [Protocol::Http, Protocol::Dns, Protocol::Tls] {
        let vocabulary = vocabulary(protocol);
        for seed in 0..300 {
            let rng = &mut Rng::with_seed(seed);
            let turns = conversation(&vocabulary, rng);
            let fields = Field::ALL.iter().copied().filter(|_| rng.u8(..4) == 0).collect();
            let mut flow = Flow::new(protocol);
            flow.wanted = Wanted { fields, ..Wanted::default() };
            let outline = |flow| {
                play(flow, &turns, || usize::MAX).map(|record| {
                    let messages = record.messages.into_iter().map(|mut message| {
                        message.fields.retain(|(field, _)| fields.contains(*field));
                        (message.tx, message.begin, message.end, message.fields)
                    });
                    (messages.collect::<Vec<_>>(), record.frames, record.stop)
                })
            };
            assert!(outline(flow) == outline(Flow::new(protocol)), "{protocol:?}, seed {seed}");
        }
    }
}
