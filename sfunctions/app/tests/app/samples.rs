//! Messages of the protocols that are read a unit at a time. The engine's tests share them.

use pass_app::Protocol;

fn words(numbers: &[u16]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_be_bytes()).collect()
}

fn string(text: &str) -> Vec<u8> {
    [&words(&[text.len() as u16]), text.as_bytes()].concat()
}

pub const INVITE: &[u8] = b"INVITE sip:bob@b.example SIP/2.0\r\nVia: a\r\nl : 3\r\n\r\nv=0";
pub const RINGING: &[u8] = b"SIP/2.0 180 Still Ringing\r\nVia: a\r\n\r\n";

pub const TFTP_WRITE: &[u8] = b"\0\x02boot.img\0OCTET\0blksize\x001024\0";

pub fn dhcp(op: u8, options: &[u8]) -> Vec<u8> {
    let fixed = [op, 1, 6, 0, 0, 0, 0, 7, 0, 0, 0, 0, 0, 0, 0, 0, 10, 0, 0, 9];
    [&fixed[..], &[0; 8], &[0xab; 6], &[0; 202], &[99, 130, 83, 99], options].concat()
}

/// An acknowledgement, with a lease of an hour.
pub const LEASE: &[u8] = &[53, 1, 5, 0, 51, 4, 0, 0, 14, 16, 3, 4, 10, 0, 0, 1, 255];

fn ber(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let contents = parts.concat();
    [&[tag, 0x81, contents.len() as u8], &contents[..]].concat()
}

fn integer(number: u8) -> Vec<u8> {
    ber(2, &[&[number]])
}

/// About the variable 1.3.6.1.4.1.311.
pub fn snmp_pdu(kind: u8, error: u8) -> Vec<u8> {
    let binding = ber(0x30, &[&ber(6, &[&[0x2b, 6, 1, 4, 1, 0x82, 0x37]]), &[5, 0]]);
    ber(0xa0 + kind, &[&integer(1), &integer(error), &integer(0), &ber(0x30, &[&binding])])
}

pub fn snmp_v2(community: &[u8], pdu: &[u8]) -> Vec<u8> {
    ber(0x30, &[&integer(1), &ber(4, &[community]), pdu])
}

pub fn snmp_v3_encrypted(user: &str) -> Vec<u8> {
    let (one, empty) = (integer(1), ber(4, &[]));
    let header = ber(0x30, &[&one, &one, &ber(4, &[&[3]]), &integer(3)]);
    let security = ber(0x30, &[&empty, &one, &one, &ber(4, &[user.as_bytes()]), &empty, &empty]);
    ber(0x30, &[&integer(3), &header, &ber(4, &[&security]), &ber(4, &[b"ciphertext"])])
}

pub fn mqtt(first: u8, parts: &[&[u8]]) -> Vec<u8> {
    let (body, mut packet) = (parts.concat(), vec![first]);
    let mut len = body.len();
    while len > 0x7f {
        packet.push(len as u8 | 0x80);
        len >>= 7;
    }
    [&packet[..], &[len as u8], &body].concat()
}

/// Version 5, with a property, a will and credentials. The packets below are of that version too.
pub fn connect() -> Vec<u8> {
    let head = [5, 0xc6, 0, 60, 3, 33, 0, 20];
    let rest = ["gone", "bye", "user", "secret"].map(string).concat();
    mqtt(0x10, &[&string("MQTT"), &head, &string("sensor"), &[0], &rest])
}

pub fn connack(reason: u8) -> Vec<u8> {
    mqtt(0x20, &[&[0, reason, 0]])
}

pub fn publish(qos: u8, id: u16, topic: &str, message: &[u8]) -> Vec<u8> {
    let id = if qos == 0 { Vec::new() } else { words(&[id]) };
    mqtt(0x30 | qos << 1, &[&string(topic), &id, &[0], message])
}

pub fn ack(kind: u8, id: u16) -> Vec<u8> {
    mqtt(kind << 4, &[&words(&[id])])
}

pub fn subscribe(id: u16, topics: &[&str]) -> Vec<u8> {
    let filters: Vec<_> = topics.iter().flat_map(|it| [string(it), vec![1]].concat()).collect();
    mqtt(0x82, &[&words(&[id]), &[0], &filters])
}

pub fn suback(id: u16, reasons: &[u8]) -> Vec<u8> {
    mqtt(0x90, &[&words(&[id]), &[0], reasons])
}

pub type Payload = (u8, Vec<u8>);

fn chain(elements: &[Payload]) -> Vec<u8> {
    let link = |(index, (_, body)): (usize, &Payload)| {
        let next = elements.get(index + 1).map_or(0, |next| next.0);
        [&[next, 0], &words(&[4 + body.len() as u16])[..], body].concat()
    };
    elements.iter().enumerate().flat_map(link).collect()
}

fn proposal(transforms: &[Payload]) -> Vec<u8> {
    chain(&[(2, [&[1, 1, 0, transforms.len() as u8], &chain(transforms)[..]].concat())])
}

pub fn ike(version: u8, is_response: bool, payloads: &[Payload]) -> Vec<u8> {
    let (exchange, flags) = if version == 1 { (2, 0) } else { (34, [8, 32][is_response as usize]) };
    let (body, responder) = (chain(payloads), if is_response { 0xbb } else { 0 });
    let header = [payloads[0].0, version << 4, exchange, flags];
    let rest = words(&[0, 0, 0, 28 + body.len() as u16]);
    [&[0xaa; 8], &[responder; 8], &header[..], &rest, &body].concat()
}

/// AES, and a life of a day, which takes the long form of an attribute.
pub fn association_v1() -> Payload {
    let transform = words(&[0x0101, 0, 0x8001, 7, 12, 4, 1, 0x5180]);
    (1, [words(&[0, 1, 0, 1]), proposal(&[(3, transform)])].concat())
}

pub fn association_v2(algorithms: &[(u16, u16)]) -> Payload {
    let transforms = algorithms.iter().map(|&(kind, id)| (3, words(&[kind << 8, id])));
    (33, proposal(&transforms.collect::<Vec<_>>()))
}

/// To unit 1.
pub fn modbus(transaction: u16, function: u8, numbers: &[u16], bytes: &[u8]) -> Vec<u8> {
    let data = [&words(numbers), bytes].concat();
    [words(&[transaction, 0, 2 + data.len() as u16]), vec![1, function], data].concat()
}

fn with_crc(bytes: &[u8]) -> Vec<u8> {
    let step = |crc: u16, _| if crc & 1 == 1 { crc >> 1 ^ 0xa6bc } else { crc >> 1 };
    let crc = bytes.iter().fold(0, |crc, &byte| (0..8).fold(crc ^ u16::from(byte), step));
    [bytes, &(!crc).to_le_bytes()].concat()
}

/// A transport header that is both first and final.
pub const WHOLE: u8 = 0xc0;

pub fn dnp3(station: u8, transport: u8, bytes: &[u8]) -> Vec<u8> {
    let data = [&[transport], bytes].concat();
    let header = with_crc(&[5, 0x64, 5 + data.len() as u8, 0xc4, station, 0, 1, 0]);
    header.into_iter().chain(data.chunks(16).flat_map(with_crc)).collect()
}

/// Operates one relay by its index, and then two analog outputs by their range.
#[rustfmt::skip]
pub const OPERATE: &[u8] = &[
    0xc1, 5,
    12, 1, 0x28, 1, 0, 7, 0, 3, 1, 100, 0, 0, 0, 100, 0, 0, 0, 0,
    41, 2, 0x00, 4, 5, 1, 0, 0, 2, 0, 0,
];
pub const RESTARTED: &[u8] = &[0xc1, 129, 0x80, 0];

pub fn enip(command: u8, data: &[u8]) -> Vec<u8> {
    [&[command, 0, data.len() as u8, 0], &[0; 20][..], data].concat()
}

/// Reads attribute 7 of class 1 and resets class 0x100, in one request that is to be routed on.
pub fn cip_requests() -> Vec<u8> {
    let (get, reset) = ([0x0e, 3, 0x20, 1, 0x24, 1, 0x30, 7], [0x05, 2, 0x21, 0, 0, 1]);
    let multiple = [&[0x0a, 2, 0x20, 2, 0x24, 1, 2, 0, 6, 0, 14, 0], &get[..], &reset].concat();
    let send =
        [&[0x52, 2, 0x20, 6, 0x24, 1, 0, 0, multiple.len() as u8, 0], &multiple[..]].concat();
    let items = [2, 0, 0, 0, 0, 0, 0xb2, 0, send.len() as u8, 0];
    enip(0x6f, &[&[0; 6], &items[..], &send].concat())
}

/// By turns, from the server's version on.
pub fn rfb_handshake() -> Vec<Vec<u8>> {
    let version = b"RFB 003.008\n".to_vec();
    let init = [words(&[640, 480]), vec![1; 16], vec![0, 0], string("desk")].concat();
    let (challenge, response) = (vec![0xc; 16], vec![0xd; 16]);
    vec![
        version.clone(),
        version,
        vec![2, 2, 16],
        vec![2],
        challenge,
        response,
        vec![0; 4],
        vec![1],
        init,
    ]
}

pub const PGSQL_TLS: &[u8] = &[0, 0, 0, 8, 4, 210, 22, 47];
pub const PGSQL_STARTUP: &[u8] = b"\0\0\0\x10\0\x03\0\0user\0a\0\0";

/// What a client and a server might say, each starting with what names the protocol.
pub fn vocabulary(protocol: Protocol) -> [Vec<Vec<u8>>; 2] {
    let (client, server) = match protocol {
        Protocol::Sip => (vec![INVITE.into(), b"\r\n\r\n".into()], vec![RINGING.into()]),
        Protocol::Mqtt => (
            vec![connect(), publish(2, 1, "a", &[7; 200]), subscribe(2, &["a", "b"])],
            vec![connack(0), [ack(5, 1), suback(2, &[0, 128])].concat()],
        ),
        Protocol::Modbus => (
            vec![modbus(1, 3, &[0, 1], &[]), modbus(2, 15, &[0, 9], &[2, 1, 1])],
            vec![[modbus(1, 3, &[], &[2, 0, 9]), modbus(2, 0x8f, &[], &[2])].concat()],
        ),
        Protocol::Dnp3 => (
            vec![dnp3(9, WHOLE, OPERATE), [dnp3(9, 0x40, &[0xc0]), dnp3(9, 0x81, &[13])].concat()],
            vec![dnp3(9, WHOLE, RESTARTED)],
        ),
        Protocol::Enip => (vec![enip(0x65, &[1, 0, 0, 0]), cip_requests()], vec![enip(0x63, &[])]),
        Protocol::Rfb => {
            let side = |first| rfb_handshake().into_iter().skip(first).step_by(2);
            let words = |first| vec![side(first).next().unwrap(), side(first).flatten().collect()];
            (words(1), words(0))
        }
        Protocol::Pgsql => (vec![PGSQL_TLS.into(), PGSQL_STARTUP.into()], vec![b"S".into()]),
        Protocol::Snmp => {
            (vec![snmp_v2(b"public", &snmp_pdu(0, 0))], vec![snmp_v3_encrypted("admin")])
        }
        Protocol::Dhcp => (vec![dhcp(1, &[52, 1, 3, 255])], vec![dhcp(2, LEASE)]),
        Protocol::Tftp => (vec![TFTP_WRITE.into()], vec![vec![0, 4, 0, 0]]),
        Protocol::Ike => (
            vec![ike(1, false, &[association_v1(), (13, vec![1; 16])])],
            vec![ike(2, true, &[association_v2(&[(1, 12), (4, 2)]), (41, vec![0, 0, 0, 14])])],
        ),
        _ => unreachable!("{protocol:?} is not read in units"),
    };
    [client, server]
}
