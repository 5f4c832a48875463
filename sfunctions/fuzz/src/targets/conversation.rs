//! What a client and a server say, in sound packets: through detection, a parser, the rules and the log.

use std::net::SocketAddr;
use std::sync::{Arc, LazyLock};

use pass_app::Protocol::{self, *};
use pass_app::Wanted;
use pass_decode::tcp_flags::{ACK, FIN};
use pass_decode::{Direction, build};
use pass_protocol::tables::Mode;
use pass_runtime::Bank;

use crate::build::{client_hello, dns_query, dns_response, ok, server_hello};
use crate::connection::Connection;
use crate::device::{Device, LIBRARY, Outcome, inspecting_all};
use crate::http2_wire::PREFACE;
use crate::script::Script;
use crate::vocabulary::{calls, quic, vocabulary};

// The first byte of the header.
const OVER_UDP: u8 = 1;
const INLINE: u8 = 2;
/// Otherwise all is parsed, whether or not a rule or the log asks for it.
const SPARING: u8 = 4;
/// The second picks the server's port. Some protocols are believed only on their own.
const PORTS: [(u16, Protocol); 8] = [
    (80, Http),
    (53, Dns),
    (21, Ftp),
    (500, Ike),
    (502, Modbus),
    (1883, Mqtt),
    (2049, Nfs),
    (44818, Enip),
];

// The options of a step.
const FROM_SERVER: u8 = 1;
const JOINS_NEXT_BATCH: u8 = 2;
const AFTER_A_GAP: u8 = 4;
const MANGLED: u8 = 8;
const THEN_FIN: u8 = 16;
/// Over TCP, on a connection to [`DATA_PORT`]. Over UDP, sealed as the frames of QUIC's Initial.
const ASIDE: u8 = 32;
/// The one that FTP's vocabulary announces.
const DATA_PORT: u16 = 3000;
const LONGEST_DATAGRAM: usize = 8000;

static BANKS: LazyLock<[Arc<Bank>; 2]> =
    LazyLock::new(|| [Mode::Mirror, Mode::Inline].map(|it| inspecting_all(it, &LIBRARY).unwrap()));

pub fn run(input: &[u8]) {
    play(input);
}

fn play(input: &[u8]) -> Outcome {
    let script = Script::read(input);
    let [options, port] = script.header;
    let mut device = Device::new(&BANKS[usize::from(options & INLINE != 0)]);
    if options & SPARING == 0 {
        // The other facts are the work of libraries.
        device.wanted = Wanted { facts: device.wanted.facts, ..Wanted::ALL };
    }
    let (port, _) = PORTS[usize::from(port) % PORTS.len()];
    let (mut connections, mut frames) = ([None, None], Vec::new());
    for (number, (step, bytes)) in script.enumerate() {
        if options & OVER_UDP != 0 {
            frames.push(datagram(port, number as u8, step, bytes));
        } else {
            let aside = usize::from(step & ASIDE != 0);
            let connection = connections[aside].get_or_insert_with(|| {
                let [client, server] = ends([port, DATA_PORT][aside]).map(|end| end.to_string());
                Connection::between(&client, &server, None)
            });
            frames = segments(connection, step, bytes);
        }
        device.receive_all(&std::mem::take(&mut frames));
        if step & JOINS_NEXT_BATCH == 0 {
            device.end_batch();
        }
    }
    connections.iter_mut().rev().flatten().for_each(|it| device.receive_all(&it.close()));
    device.finish()
}

fn ends(port: u16) -> [SocketAddr; 2] {
    [([10, 0, 0, 1], 40000).into(), ([192, 0, 2, 1], port).into()]
}

fn datagram(port: u16, number: u8, step: u8, bytes: &[u8]) -> Vec<u8> {
    let (side, ends) = (usize::from(step & FROM_SERVER), ends(port));
    let mut bytes = bytes[..bytes.len().min(LONGEST_DATAGRAM)].to_vec();
    if step & ASIDE != 0 {
        let direction = [Direction::ToServer, Direction::ToClient][side];
        bytes = quic::initial(direction, b"first-id", number, &bytes);
    }
    build::udp(ends[side], ends[1 - side]).payload(bytes).ethernet()
}

fn segments(connection: &mut Connection, step: u8, bytes: &[u8]) -> Vec<Vec<u8>> {
    let (side, variety) = (usize::from(step & FROM_SERVER), step >> 6);
    if step & AFTER_A_GAP != 0 {
        connection.advance(side, [1, 5, 40, 3000][usize::from(variety)]);
    }
    // A long message in tiny segments would take the time of a hundred runs.
    let mangled = if step & MANGLED != 0 { bytes.len().min(200) } else { 0 };
    if mangled > 0 {
        let random = &mut fastrand::Rng::with_seed(variety.into());
        connection.send_mangled(side, &bytes[..mangled], random);
    }
    connection.send(side, &bytes[mangled..]);
    if step & THEN_FIN != 0 {
        connection.signal(side, FIN | ACK);
    }
    connection.take()
}

/// The protocols that share a corpus.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Web,
    Handshakes,
    Mail,
    Sharing,
    Devices,
}

impl Family {
    fn of(protocol: Protocol) -> Self {
        match protocol {
            Http | Http2 => Self::Web,
            Tls | Ssh | Quic | Ike | Dns => Self::Handshakes,
            Smtp | Ftp | FtpData | Imap => Self::Mail,
            Smb | Dcerpc | Krb5 | Nfs => Self::Sharing,
            _ => Self::Devices,
        }
    }

    pub fn seeds(self) -> Vec<Vec<u8>> {
        Protocol::ALL.into_iter().filter(|&it| Self::of(it) == self).flat_map(seeds).collect()
    }
}

/// What is logged of one protocol's seeds.
pub fn records_of_seeds(protocol: Protocol) -> impl Iterator<Item = serde_json::Value> {
    seeds(protocol).into_iter().flat_map(|seed| play(&seed).records)
}

type Steps = Vec<(u8, Vec<u8>)>;

fn seeds(protocol: Protocol) -> Vec<Vec<u8>> {
    let port = PORTS.iter().position(|&(_, it)| it == protocol).unwrap_or(0) as u8;
    let mut seeds = Vec::new();
    let mut add = |options, runs: Vec<Steps>| {
        seeds.extend(runs.into_iter().map(|steps| Script::write([options, port], steps)));
    };
    if protocol.runs_over_tcp() {
        let mut words = vocabulary(protocol);
        if protocol == Http2 {
            words[0].retain(|word| !word.starts_with(PREFACE));
            words[0][0].splice(..0, PREFACE.iter().copied());
        }
        add(0, dialogues(words, 0));
        add(0, stories(protocol));
    }
    if protocol.runs_over_udp() {
        let words = match protocol {
            Dns => [vec![dns_query("a.bc")], vec![dns_response("a.bc")]],
            Quic => [client_hello("a"), server_hello(true)].map(|it| vec![quic::crypto(0, &it)]),
            Dcerpc | Krb5 | Nfs => calls::messages(protocol),
            _ => vocabulary(protocol),
        };
        add(OVER_UDP, dialogues(words, if protocol == Quic { ASIDE } else { 0 }));
    }
    seeds
}

/// All the words by turns, and then each after the opening ones.
fn dialogues(words: [Vec<Vec<u8>>; 2], options: u8) -> Vec<Steps> {
    let turn = |index: usize| {
        let word = |side: u8| Some((options | side, words[usize::from(side)].get(index)?.clone()));
        [0, FROM_SERVER].into_iter().filter_map(word).collect::<Steps>()
    };
    let turns = 0..words[0].len().max(words[1].len());
    let each = turns.clone().skip(1).map(|index| [turn(0), turn(index)].concat());
    each.chain([turns.flat_map(turn).collect()]).collect()
}

/// What only a certain order of words reaches.
fn stories(protocol: Protocol) -> Vec<Steps> {
    let by_turns = |first: u8, lines: &[&[u8]]| -> Steps {
        lines.iter().zip(first..).map(|(line, turn)| (turn % 2, line.to_vec())).collect()
    };
    let hello = crate::build::handshake(&client_hello("a"), 500);
    match protocol {
        Http => {
            let script = b"<script>var a = unescape('%u4141' + \"\\x42\"); /* c */ \
                eval(String.fromCharCode(97, 0x62), `${a}`, /x/);</script>";
            let (get, page) =
                (b"GET / HTTP/1.1\r\n\r\n", ok("Content-Type: text/html\r\n", script));
            let tunnel = [b"CONNECT h:1 HTTP/1.1\r\n\r\n", &b"HTTP/1.1 200 OK\r\n\r\n"[..], &hello];
            vec![by_turns(0, &[get, &page]), by_turns(0, &tunnel)]
        }
        FtpData => {
            let control: [&[u8]; 6] = [
                b"220 FTP\r\n",
                b"USER a\r\n",
                b"230 in\r\n",
                b"EPSV\r\n",
                b"229 (|||3000|)\r\n",
                b"RETR a.exe\r\n",
            ];
            vec![[by_turns(1, &control), vec![(ASIDE | FROM_SERVER, b"text".into())]].concat()]
        }
        Imap => {
            let lines: [&[u8]; 4] = [b"* OK IMAP4rev1\r\n", b"a STARTTLS\r\n", b"a OK\r\n", &hello];
            vec![by_turns(1, &lines[..2]), by_turns(1, &lines)]
        }
        Rfb => {
            let handshake = crate::samples::rfb_handshake();
            vec![by_turns(1, &handshake.iter().map(Vec::as_slice).collect::<Vec<_>>())]
        }
        _ => Vec::new(),
    }
}
