//! FTP's commands and replies, and what they announce. The client is 10.0.0.1, the server ::2.

use pass_app::fields::*;
use pass_app::{Parser, Protocol, Skip, Transfer};

use crate::flow::{CLIENT, Flow, Record, SERVER};

fn exchange(commands: &str, replies: &str) -> [Record; 2] {
    Flow::new(Protocol::Ftp)
        .feed(SERVER, "220 a\r\n")
        .feed(CLIENT, commands)
        .feed(SERVER, replies)
        .close()
}

/// Each port, and whether it is the server's.
fn pinholes(records: &[Record; 2]) -> Vec<(u16, bool)> {
    records
        .iter()
        .flat_map(|it| &it.expected)
        .map(|it| (it.server_port, it.server_listens))
        .collect()
}

#[test]
fn replies_go_with_their_commands() {
    let replies = "230-one\r\n200 quoted\r\n230 two\r\n150 soon\r\n226 done\r\n221 bye\r\n";
    let [client, server] = exchange("user  a b\r\nLIST\r\nQUIT\r\n", replies);
    client.messages[0].expect(FtpCommand, "user");
    client.messages[0].expect(FtpCommandData, "a b");
    assert_eq!(server.messages[1].all(FtpReply), ["one", "200 quoted", "two"]);
    server.messages[1].expect(FtpCompletionCode, "230");
    assert_eq!(client.messages.iter().map(|it| it.tx).collect::<Vec<_>>(), [1, 2, 3]);
    assert_eq!(server.messages.iter().map(|it| it.tx).collect::<Vec<_>>(), [0, 1, 2, 2, 3]);
}

#[test]
fn a_missed_greeting_shifts_no_reply() {
    let [_, server] =
        Flow::new(Protocol::Ftp).feed(CLIENT, "USER a\r\n").feed(SERVER, "331 b\r\n").close();
    assert_eq!(server.messages[0].tx, 1);
}

#[test]
fn each_way_to_announce_a_port_opens_a_pinhole() {
    for (command, reply, pinhole) in [
        ("PORT 10,0,0,1,4,1\r\n", "", (1025, false)),
        ("eprt |1|10.0.0.1|2000|\r\n", "", (2000, false)),
        ("EPSV\r\n", "229 Extended (!!!3000!)\r\n", (3000, true)),
        ("EPSV\r\n", "229 Extended (|2|::2|3001|)\r\n", (3001, true)),
    ] {
        assert_eq!(pinholes(&exchange(command, reply)), [pinhole], "{command}");
    }
}

#[test]
fn a_third_address_a_low_port_or_a_quotation_opens_nothing() {
    for (command, reply, refused, bounce) in [
        ("PORT 10,0,0,9,4,1\r\n", "", 1, Some("10.0.0.9")),
        ("EPRT |2|::9|2000|\r\n", "", 1, Some("::9")),
        ("PORT 10,0,0,1,0,22\r\n", "", 1, None),
        ("PASV\r\n", "227 Passive (10,0,0,9,4,1)\r\n", 1, None),
        ("PORT 10,0,0,1,256,1\r\n", "", 0, None),
        ("NOOP\r\n", "229 Unasked (|||3000|)\r\n", 0, None),
        ("STAT a\r\nEPSV\r\n", "213-a\r\n229 Quoted (|||3000|)\r\n213 end\r\n", 0, None),
    ] {
        let records = exchange(command, reply);
        assert_eq!(pinholes(&records), [], "{command}");
        assert_eq!(records.iter().map(|it| it.skipped.get(Skip::FtpRefused)).sum::<u64>(), refused);
        assert_eq!(records[0].messages[0].get(FtpBounce).as_deref(), bounce);
    }
}

#[test]
fn a_command_that_overtakes_the_port_still_names_the_transfer() {
    let [_, server] = exchange("EPSV\r\nREST 5\r\nretr a b\r\n", "229 (|||3000|)\r\n");
    let (command, name) = ("RETR", (*b"a b").into());
    let transfer = Transfer { port: 3000, server_listens: true, command, name, is_resumed: true };
    assert_eq!(server.announced, [transfer]);
}

#[test]
fn a_data_connection_is_a_file_unless_it_is_a_listing() {
    for (command, files) in [("STOR", 1), ("", 1), ("LIST", 0)] {
        let transfer = Transfer { command, name: (*b"a").into(), ..Transfer::default() };
        let [client, _] = Flow::of(Parser::for_transfer(transfer)).feed(CLIENT, "bytes").close();
        assert_eq!(client.messages[0].files, vec![b"bytes"; files]);
        assert_eq!(client.messages[0].get(FtpDataCommand).unwrap_or_default(), command);
    }
}

#[test]
fn an_overlong_line_raises_an_event() {
    let long = format!("200 {}\r\n", "a".repeat(5000));
    let events = exchange(&long, &long).map(|record| record.events[0].0);
    assert_eq!(events, [FtpLongCommand, FtpLongReply]);
}
