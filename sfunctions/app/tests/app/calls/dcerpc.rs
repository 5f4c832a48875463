use pass_app::fields::*;
use pass_app::{Protocol, Skip};

use super::build::dcerpc::*;
use super::{all, datagrams, numbers};
use crate::flow::{CLIENT, Flow, Message, SERVER, one_side};

/// The number by which the builder knows each.
fn interfaces(message: &Message) -> Vec<u8> {
    message.all(DcerpcInterface).iter().map(|interface| interface.as_bytes()[3]).collect()
}

#[test]
fn a_call_and_its_response_have_the_interface_that_was_accepted() {
    let mut flow = Flow::new(Protocol::Dcerpc);
    flow.feed(CLIENT, bind(&[(0, 6), (0, 7), (1, 8)])).feed(SERVER, bind_ack(&[2, 0, 0]));
    let [client, server] =
        flow.feed(CLIENT, request(15, b"in")).feed(SERVER, response(b"out")).close();
    for (message, stub) in [(&client.messages[1], "in"), (&server.messages[1], "out")] {
        assert_eq!((message.tx, numbers(message, DcerpcOpnum)), (1, vec![15]));
        message.expect(
            DcerpcInterface,
            "\0\0\0\x07\x02\x01\x04\x03\x05\x06\x07\x08\x09\x0a\x0b\x0c\0\x03\0\x01",
        );
        message.expect(DcerpcStubData, stub);
    }
}

#[test]
fn a_request_that_does_not_wait_for_the_bind_has_its_interface() {
    let client = one_side(Protocol::Dcerpc, CLIENT, [bind(&[(0, 7)]), request(1, b"")].concat());
    assert_eq!(interfaces(&client.messages[1]), [7]);
}

#[test]
fn interleaved_fragments_are_joined_and_show_both_their_targets() {
    let pdus = [
        bind(&[(0, 7), (1, 8)]),
        fragment(FIRST, 2, (0, 1), b"ev"),
        fragment(FIRST | LAST, 3, (0, 9), b"other"),
        fragment(LAST, 2, (1, 2), b"il"),
    ];
    let client = one_side(Protocol::Dcerpc, CLIENT, pdus.concat());
    assert_eq!(all(&client, DcerpcStubData), ["other", "evil"]);
    let last = &client.messages[2];
    assert_eq!((interfaces(last), numbers(last, DcerpcOpnum)), (vec![7, 8], vec![1, 2]));
}

#[test]
fn the_object_and_the_authentication_are_no_part_of_the_stub() {
    let body = [&[b'o'; 16][..], b"ev..", &[10, 5, 2, 0, 0, 0, 0, 0], b"sig"].concat();
    let mut first = fragment(FIRST | 0x80, 2, (0, 1), &body);
    first[10] = 3;
    let client =
        one_side(Protocol::Dcerpc, CLIENT, [first, fragment(LAST, 2, (0, 1), b"il")].concat());
    assert_eq!(all(&client, DcerpcStubData), ["evil"]);
}

#[test]
fn either_byte_order_is_read() {
    let client =
        one_side(Protocol::Dcerpc, CLIENT, [request(3, b""), big_endian_request(3, b"")].concat());
    let read = |place: usize| {
        [DcerpcOpnum, DcerpcByteOrder].map(|field| numbers(&client.messages[place], field)[0])
    };
    assert_eq!([read(0), read(1)], [[3, 1], [3, 0]]);
}

#[test]
fn parsing_goes_on_after_a_gap() {
    let mut flow = Flow::new(Protocol::Dcerpc);
    flow.feed(CLIENT, &request(1, b"cut short")[..27])
        .gap(CLIENT, 40)
        .feed(CLIENT, b"\x05\x05junk");
    assert_eq!(
        all(&flow.feed(CLIENT, request(2, b"next")).close()[0], DcerpcStubData),
        ["cut", "next"]
    );
}

#[test]
fn an_endless_call_is_cut_and_counted() {
    let client =
        one_side(Protocol::Dcerpc, CLIENT, fragment(0, 2, (0, 1), &[0; 32 << 10]).repeat(130));
    assert_eq!(client.skipped.get(Skip::DcerpcStub), 64 << 10);
}

#[test]
fn datagrams_are_put_in_order() {
    let mut flow = datagrams(Protocol::Dcerpc);
    for (number, stub) in [(2, b"c"), (0, b"a"), (0, b"x"), (1, b"b")] {
        flow.feed(CLIENT, datagram(7, number, number == 2, stub));
    }
    let [client, _] = flow.close();
    assert_eq!(
        (all(&client, DcerpcStubData), interfaces(&client.messages[3])),
        (vec!["abc".into()], vec![7])
    );
}

#[test]
fn an_orphaned_call_is_no_part_of_the_next_with_its_id() {
    let pdus = [
        fragment(FIRST, 2, (0, 1), b"decoy"),
        pdu(19, FIRST | LAST, 2, b""),
        fragment(FIRST | LAST, 2, (0, 1), b"evil"),
    ];
    let client = one_side(Protocol::Dcerpc, CLIENT, pdus.concat());
    assert_eq!(all(&client, DcerpcStubData), ["decoy", "evil"]);
}
