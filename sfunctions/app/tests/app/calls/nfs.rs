use pass_app::fields::*;
use pass_app::{Detection, Protocol, Skip, detect_datagram, detect_stream};

use super::build::nfs::*;
use super::{datagrams, events, files, numbers};
use crate::flow::{CLIENT, Flow, Record, SERVER, one_side};

fn procedures(record: &Record) -> Vec<u64> {
    record.messages.iter().flat_map(|message| numbers(message, NfsProcedure)).collect()
}

/// A flow over UDP that has looked up the file `a`.
fn mounted() -> Flow {
    let (mut flow, [call, reply]) = (datagrams(Protocol::Nfs), lookup("a"));
    flow.feed(CLIENT, call).feed(SERVER, reply);
    flow
}

#[test]
fn a_call_is_detected_on_any_port_and_a_reply_on_its_own() {
    let ([call, reply], is) =
        (lookup("a"), |reversed| Detection::Is { protocol: Protocol::Nfs, reversed });
    assert_eq!(detect_stream([1000, 2000], [&marked(&call, 999), b""]), is(false));
    assert_eq!(detect_datagram([2049, 1000], &reply), is(true));
    assert_eq!(detect_datagram([2000, 1000], &reply), Detection::Unknown);
}

#[test]
fn writes_are_one_transfer_up_to_their_commit() {
    let [client, _] = mounted()
        .feed(CLIENT, write(3, b"de"))
        .feed(CLIENT, write(0, b"abc"))
        .feed(CLIENT, commit())
        .close();
    assert_eq!((files(&client), procedures(&client)), (vec!["a=abcde".into()], vec![3, 7, 21]));
    client.messages[0].expect(RpcMachine, "desk");
}

#[test]
fn a_download_ends_once_all_before_its_end_has_come() {
    let mut flow = mounted();
    for [call, reply] in [read(3, b"de", true), read(0, b"abc", false), read(0, b"again", true)] {
        flow.feed(CLIENT, call).feed(SERVER, reply);
    }
    let [client, server] = flow.close();
    assert_eq!(files(&server), ["a=abcde", "a=again"]);
    assert_eq!(procedures(&client), [3, 6, 6]);
}

#[test]
fn version_2_writes_and_reads() {
    let mut flow = datagrams(Protocol::Nfs);
    flow.feed(CLIENT, call(2, 4, &[vec![0; 32], opaque(b"old")]))
        .feed(SERVER, reply(4, &[vec![1; 32]]));
    flow.feed(CLIENT, call(2, 8, &[vec![1; 32], words(&[0; 3]), opaque(b"up")]));
    flow.feed(CLIENT, call(2, 6, &[vec![1; 32], words(&[0; 3])]));
    let [client, server] = flow.feed(SERVER, reply(6, &[words(&[4; 17]), opaque(b"down")])).close();
    assert_eq!([files(&client), files(&server)], [["old=up"], ["old=down"]]);
}

#[test]
fn compounds_are_read_across_fragments_and_past_their_data() {
    let [call, reply] = download("down", b"xyz");
    let mut flow = Flow::new(Protocol::Nfs);
    flow.feed(CLIENT, marked(&upload("up", [b"abc", b"de"]), 7)).feed(CLIENT, marked(&call, 7));
    let [client, server] = flow.feed(SERVER, marked(&reply, 7)).close();
    assert_eq!([files(&client), files(&server)], [["up=abcde"], ["down=xyz"]]);
    assert_eq!(procedures(&client), [24, 18, 38, 38, 4, 24, 15, 25]);
}

#[test]
fn what_follows_an_unknown_operation_is_counted() {
    let client =
        one_side(Protocol::Nfs, CLIENT, marked(&compound(&[words(&[999]), words(&[24])]), 999));
    assert_eq!((procedures(&client), client.skipped.get(Skip::NfsUnread)), (vec![999], 1));
}

#[test]
fn a_short_call_is_an_event_and_parsing_goes_on_after_a_gap() {
    let mut flow = Flow::new(Protocol::Nfs);
    flow.feed(CLIENT, marked(&commit()[..20], 999)).gap(CLIENT, 9).feed(CLIENT, b"\x80\0rest");
    let [client, _] = flow.feed(CLIENT, marked(&commit(), 999)).close();
    assert_eq!((events(&client), procedures(&client)), (vec![NfsMalformedData], vec![21]));
}

#[test]
fn a_message_is_framed_layer_by_layer() {
    let client = one_side(Protocol::Nfs, CLIENT, marked(&compound(&[words(&[24])]), 999));
    let rpc = [(RpcPdu, 0, 84), (RpcHeader, 0, 12), (RpcData, 12, 72), (RpcCredentials, 28, 32)];
    let nfs = [(Nfs4Pdu, 68, 16), (Nfs4Header, 68, 8), (Nfs4Operations, 76, 8)];
    assert_eq!(client.named_frames, [&rpc[..], &nfs].concat());
}
