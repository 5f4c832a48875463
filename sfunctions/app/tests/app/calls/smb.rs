use pass_app::fields::*;
use pass_app::{Protocol, Skip};

use super::build::smb2::*;
use super::build::{dcerpc, ntlm_login, record, smb1};
use super::{all, events, files};
use crate::flow::{CLIENT, Flow, Record, SERVER, one_side};

fn client(records: &[Vec<u8>]) -> Record {
    one_side(Protocol::Smb, CLIENT, records.concat())
}

/// A flow on which `name` is open as file 1.
fn opened(name: &str, size: u8) -> Flow {
    let mut flow = Flow::new(Protocol::Smb);
    flow.feed(CLIENT, create(name)).feed(SERVER, created(1, size));
    flow
}

#[test]
fn shares_pipes_and_users_are_named() {
    let blob = [b"\xa1wrapper".to_vec(), ntlm_login("CORP", "Zoë")].concat();
    let client = client(&[
        login(&blob),
        connect(r"\\h\ipc$"),
        connect(r"\\h\C$"),
        smb1::connect(r"\\h\old"),
    ]);
    assert_eq!(all(&client, SmbNamedPipe), [r"\\h\ipc$"]);
    assert_eq!(all(&client, SmbShare), [r"\\h\C$", r"\\h\old"]);
    client.messages[0].expect(SmbNtlmDomain, "CORP");
    assert!(client.messages[0].fields.contains(&(SmbNtlmUser, "Zoë".into())));
}

#[test]
fn interleaved_writes_are_put_in_order() {
    let mut flow = opened("a", 0);
    flow.feed(CLIENT, create("b")).feed(SERVER, created(2, 0));
    let writes =
        [write(1, 4, b"ef"), write(2, 0, b"xy"), write(1, 2, b"cd"), write(1, 0, b"ab"), close(1)];
    assert_eq!(files(&flow.feed(CLIENT, writes.concat()).close()[0]), ["a=abcdef", "b=xy cut"]);
}

#[test]
fn bytes_that_are_written_again_are_shown_too() {
    let writes = [write(1, 0, b"good"), write(1, 2, b"evil"), write(1, 0, b"anew"), close(1)];
    let [client, _] = opened("a", 0).feed(CLIENT, writes.concat()).close();
    assert_eq!(files(&client), ["a=goodil", "a=ev lost 2 cut", "a=anew"]);
    assert_eq!(events(&client), [SmbFileOverlap]);
}

#[test]
fn a_hole_is_skipped_when_too_much_waits_behind_it() {
    let writes: Vec<_> = (0..257).flat_map(|place| write(1, 10 + place, b"x")).collect();
    let [client, _] = opened("a", 0).feed(CLIENT, writes).feed(CLIENT, close(1)).close();
    assert_eq!(files(&client), [format!("a={} lost 10", "x".repeat(257))]);
    assert_eq!(
        (events(&client), client.skipped.get(Skip::FileHoles)),
        (vec![SmbWriteQueueCount], 1)
    );
}

#[test]
fn a_download_ends_at_its_size_or_is_cut_by_its_close() {
    let download = |size| {
        let mut flow = opened("a", size);
        flow.feed(CLIENT, [read(1, 0), read(1, 2), close(1)].concat());
        files(&flow.feed(SERVER, [data(2, b"cd"), data(0, b"ab"), closed()].concat()).close()[1])
    };
    assert_eq!([download(4), download(5)], [["a=abcd"], ["a=abcd cut"]]);
}

#[test]
fn a_file_goes_on_after_a_gap_in_its_data() {
    let write = write(1, 0, b"0123456789abcdef");
    let mut flow = opened("a", 0);
    flow.feed(CLIENT, &write[..126])
        .gap(CLIENT, 4)
        .feed(CLIENT, &write[130..])
        .feed(CLIENT, close(1));
    assert_eq!(files(&flow.close()[0]), ["a=0123456789ef lost 4"]);
}

#[test]
fn compounds_and_chains_use_the_file_that_they_open() {
    let compound = compound(&[create("new"), write(RELATED, 0, b"abc"), close(RELATED)]);
    let client = client(&[compound.clone(), smb1::create_and_write("old", b"def")]);
    assert_eq!(files(&client), ["new=abc", "old=def cut"]);
    assert_eq!(client.frames, [0, compound.len()]);
}

#[test]
fn smb1_reads_and_writes() {
    let mut flow = Flow::new(Protocol::Smb);
    flow.feed(CLIENT, smb1::create_and_write("a", b"ab")).feed(SERVER, smb1::created(9));
    flow.feed(CLIENT, [smb1::write(9, 2, b"cdefghijklmn"), smb1::read(9), smb1::close(9)].concat());
    let [client, server] = flow.feed(SERVER, smb1::data(b"read")).close();
    assert_eq!([files(&client), files(&server)], [["a=abcdefghijklmn"], ["a=read cut"]]);
}

#[test]
fn a_pipe_carries_dcerpc_however_the_commands_cut_it() {
    let calls =
        [dcerpc::bind(&[(0, 7)]), dcerpc::request(1, b"one"), dcerpc::request(2, b"two")].concat();
    for size in [1, 7, 999] {
        let mut flow = Flow::new(Protocol::Smb);
        flow.feed(CLIENT, connect(r"\\h\IPC$")).feed(SERVER, connected(2));
        calls.chunks(size).for_each(|piece| _ = flow.feed(CLIENT, write(1, 0, piece)));
        flow.feed(CLIENT, transceive(2, &calls));
        flow.feed(
            CLIENT,
            [smb1::transact(3, &calls[..5]), smb1::transact_more(&calls[5..])].concat(),
        );
        let [client, _] = flow.close();
        assert_eq!(all(&client, DcerpcStubData), ["one", "two"].repeat(3));
        assert_eq!((all(&client, DcerpcInterface).len(), files(&client).len()), (6, 0));
    }
}

#[test]
fn a_raw_write_to_a_pipe_starts_with_a_length() {
    let mut write = smb1::write(1, 0, &[b"\xff\xff", &dcerpc::request(1, b"raw")[..]].concat());
    write[51] = 0x0c;
    assert_eq!(all(&client(&[write]), DcerpcStubData), ["raw"]);
}

#[test]
fn a_response_that_is_read_from_a_pipe_joins_its_request() {
    let mut flow = Flow::new(Protocol::Smb);
    flow.feed(CLIENT, write(1, 0, &dcerpc::request(4, b"in"))).feed(SERVER, written());
    let [client, server] =
        flow.feed(CLIENT, read(1, 0)).feed(SERVER, data(0, &dcerpc::response(b"out"))).close();
    server.messages[1].expect(DcerpcStubData, "out");
    assert_eq!(server.messages[1].tx, client.messages[0].tx);
}

#[test]
fn records_and_commands_are_frames() {
    let sealed = record(&[&b"\xfdSMB"[..], &[0; 56]].concat());
    let client = client(&[close(1), sealed]);
    let first = [
        (NbssPdu, 0, 92),
        (NbssHeader, 0, 4),
        (NbssData, 4, 88),
        (Smb2Pdu, 4, 88),
        (Smb2Header, 4, 64),
        (Smb2Data, 68, 24),
    ];
    assert_eq!(
        (&client.named_frames[..6], client.named_frames[11]),
        (&first[..], (Smb3Data, 148, 8))
    );
    assert_eq!(client.skipped.get(Skip::SmbTransformed), 60);
}

#[test]
fn faults_are_events_and_spare_the_next_record() {
    for (fault, event) in [
        (record(b"no signature"), SmbMalformedData),
        (record(&close(1)[4..70]), SmbMalformedData),
        (smb1::endless_chain(), SmbMalformedData),
        (login(&ntlm_login("a", "b")[..65]), SmbMalformedNtlmssp),
        (written(), SmbResponseToServer),
        (
            (0..1025_u16)
                .flat_map(|id| [&close(1)[..28], &id.to_le_bytes(), &close(1)[30..]].concat())
                .collect(),
            SmbTooManyTransactions,
        ),
    ] {
        let client = client(&[fault, connect("next")]);
        assert_eq!((events(&client)[0], all(&client, SmbShare)), (event, vec!["next".into()]));
    }
}
