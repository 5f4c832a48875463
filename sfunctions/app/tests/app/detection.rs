use pass_app::Protocol::*;
use pass_app::{Detection, Protocol, detect_datagram, detect_stream};

use crate::build::*;
use crate::properties::mutate;

const PORTS: [u16; 2] = [40000, 8000];

fn is(protocol: Protocol, reversed: bool) -> Detection {
    Detection::Is { protocol, reversed }
}

fn client_openings() -> Vec<(Protocol, Vec<u8>)> {
    vec![
        (Http, b"get /".to_vec()),
        (Http, b"\r\nPROPFIND\t/".to_vec()),
        (Http, b"SEARCH /a HTTP/1.1\r\n".to_vec()),
        (Tls, record(22, &client_hello("a"))),
        (Tls, vec![0x80, 40, 1, 0, 2]),
        (Dns, vector(2, &dns_query("a.b"))),
        (Smtp, b"EHLO a\r\n".to_vec()),
        (Ftp, b"USER a\r\n".to_vec()),
        (Smb, smb2(false)),
        (Smb, [vec![0x81], vector(3, &[b'A'; 68]), smb2(false)].concat()),
        (Dcerpc, vec![5, 0, 11, 3, 0x10, 0, 0, 0]),
        (Dcerpc, vec![5, 1, 11, 3, 0x10, 0, 0, 0]),
    ]
}

fn server_openings() -> Vec<(Protocol, Vec<u8>)> {
    vec![
        (Http, b"HTTP/1.1 200".to_vec()),
        (Tls, record(22, &server_hello(true))),
        (Dns, vector(2, &dns_response("a.b"))),
        (Ftp, b"220 (vsFTPd)\r\n".to_vec()),
        (Imap, b"* OK ready\r\n".to_vec()),
        (Smb, smb2(true)),
    ]
}

#[test]
fn either_side_names_the_protocol_on_any_port() {
    for (openings, from_server) in [(client_openings(), false), (server_openings(), true)] {
        for (protocol, bytes) in openings {
            assert_eq!(detect_stream(PORTS, [&bytes, b""]), is(protocol, from_server));
            assert_eq!(detect_stream(PORTS, [b"\xff\xff\xff", &bytes]), is(protocol, !from_server));
        }
    }
    assert_eq!(detect_stream(PORTS, [b"", b"SSH-2.0"]), is(Ssh, false));
}

#[test]
fn a_flow_is_unknown_only_once_both_sides_have_spoken() {
    assert_eq!(detect_stream(PORTS, [b"", b"220 hello\r\n"]), Detection::NeedMore);
    assert_eq!(detect_stream(PORTS, [b"hello there\n", b"220 hello\r\n"]), Detection::Unknown);
    assert_eq!(detect_stream([40000, 443], [&application_data(50), b""]), Detection::NeedMore);
}

#[test]
fn an_answer_stands_as_more_bytes_arrive() {
    let mut rng = fastrand::Rng::with_seed(1);
    let openings = [client_openings(), server_openings()].concat();
    for _ in 0..5000 {
        let mut bytes = openings[rng.usize(..openings.len())].1.clone();
        mutate(&mut bytes, &mut rng);
        let ports = [40000, if rng.bool() { 53 } else { 80 }];
        let answer = |len| detect_stream(ports, [&bytes[..len], b"\0\0\0\0\0"]);
        let mut answers = (0..=bytes.len()).map(answer).skip_while(|&a| a == Detection::NeedMore);
        assert!(answers.all(|early| early == answer(bytes.len())), "{bytes:?}");
    }
}

#[test]
fn dns_is_held_to_a_stricter_form_off_its_port() {
    assert_eq!(detect_datagram(PORTS, &dns_query("a")), is(Dns, false));
    assert_eq!(detect_datagram([53, 40000], &dns_response("a")), is(Dns, true));
    let two = dns_questions(&[b"\x01a\0", b"\x01b\0"]);
    assert_eq!(detect_datagram([40000, 53], &two), is(Dns, false));
    assert_eq!(detect_datagram(PORTS, &two), Detection::Unknown);
    assert_eq!(detect_datagram([5353, 5353], &dns_query("a.local")), Detection::Unknown);
}

#[test]
fn an_odd_first_command_does_not_hide_mail_or_ftp() {
    for (port, greeting, protocol) in [
        (2525, "220 mx.example ESMTP Postfix\r\n", Smtp),
        (25, "220 ready\r\n", Smtp),
        (2121, "220-ProFTPD Server\r\n", Ftp),
        (21, "220 ready\r\n", Ftp),
    ] {
        for command in ["NOOP\r\n", "MAIL FROM:<a@b>\r\n", "x\r\nEHLO a\r\n"] {
            let found = detect_stream([40000, port], [command.as_bytes(), greeting.as_bytes()]);
            assert_eq!(found, is(protocol, false), "{command}");
        }
    }
}

#[test]
fn pop3_is_not_taken_for_ftp() {
    assert_eq!(detect_stream(PORTS, [b"USER ann\r\n", b"+OK ready\r\n"]), Detection::Unknown);
}
