use pass_app::fields::*;
use pass_app::{Config, Parser, Protocol, Skip};

use crate::build::*;
use crate::flow::{CLIENT, Flow, SERVER, one_side};

fn datagrams() -> Flow {
    Flow::of(Parser::for_datagrams(Protocol::Dns, &Config::default()))
}

#[test]
fn each_message_is_a_transaction() {
    let [client, server] =
        datagrams().feed(CLIENT, dns_query("Ex.com")).feed(SERVER, dns_response("Ex.com")).close();
    client.messages[0].expect(DnsQuery, "Ex.com");
    client.messages[0].expect(DnsQueryType, "\0\x01");
    server.messages[0].expect(DnsId, "\x12\x34");
    server.messages[0].expect(DnsOpcode, "\0");
    assert_eq!([client.messages[0].tx, server.messages[0].tx], [0, 1]);
}

#[test]
fn pointers_are_followed_and_loops_end() {
    let query = dns_questions(&[b"\x01a\0", b"\x01b\xc0\x0c", b"\x01c\xc0\x1b"]);
    let [client, _] = datagrams().feed(CLIENT, query).close();
    let names = client.messages[0].all(DnsQuery);
    assert_eq!(names[..2], ["a", "b.a"]);
    assert!(names[2].starts_with("c.c.c.") && names[2].len() < 1026);
}

#[test]
fn a_cut_message_keeps_its_whole_questions_and_is_counted() {
    let query = dns_questions(&[b"\x01a\0", b"\x01b\0"]);
    let [client, _] = datagrams().feed(CLIENT, &query[..query.len() - 1]).close();
    client.messages[0].expect(DnsQuery, "a");
    assert_eq!(client.skipped.get(Skip::DnsMalformed), 1);
}

#[test]
fn messages_on_tcp_follow_their_lengths() {
    let (first, second) = (vector(2, &dns_query("a.b")), vector(2, &dns_query("c")));
    let record = one_side(Protocol::Dns, CLIENT, [&first[..], &second].concat());
    record.messages[1].expect(DnsQuery, "c");
    assert_eq!((record.messages[1].tx, record.messages[1].begin), (1, first.len()));

    let mut flow = Flow::new(Protocol::Dns);
    flow.feed(CLIENT, &first[..5]).gap(CLIENT, 5).feed(CLIENT, &first[10..]);
    flow.feed(CLIENT, second).close()[0].messages[1].expect(DnsQuery, "c");
}
