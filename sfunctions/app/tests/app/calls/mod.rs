//! DCERPC, SMB, Kerberos and NFS.

pub mod build;
mod dcerpc;
mod kerberos;
mod nfs;
mod smb;

use pass_app::{Config, Field, Parser, Protocol, Wanted, big_endian};

use crate::flow::{CLIENT, Flow, Message, Record, SERVER};
use crate::vocabulary::calls::{messages, vocabulary};

fn numbers(message: &Message, field: Field) -> Vec<u64> {
    message
        .fields
        .iter()
        .filter(|(id, _)| *id == field)
        .map(|(_, value)| big_endian(value))
        .collect()
}

/// The field's values in all messages.
fn all(record: &Record, field: Field) -> Vec<String> {
    record.messages.iter().flat_map(|message| message.all(field)).collect()
}

/// Each as `name=bytes`, with a note if it is not whole.
fn files(record: &Record) -> Vec<String> {
    let files =
        record.messages.iter().flat_map(|message| message.file_facts.iter().zip(&message.files));
    let show = |(facts, bytes): (&crate::flow::File, &Vec<u8>)| {
        let lost = if facts.lost > 0 { format!(" lost {}", facts.lost) } else { String::new() };
        format!(
            "{}={}{lost}{}",
            facts.name,
            String::from_utf8_lossy(bytes),
            if facts.is_cut { " cut" } else { "" }
        )
    };
    files.map(show).collect()
}

fn events(record: &Record) -> Vec<Field> {
    record.events.iter().map(|(event, _)| *event).collect()
}

fn datagrams(protocol: Protocol) -> Flow {
    Flow::of(Parser::for_datagrams(protocol, &Config::default()))
}

#[test]
fn damaged_datagrams_keep_to_the_contract() {
    for protocol in [Protocol::Dcerpc, Protocol::Krb5, Protocol::Nfs] {
        let (words, rng) = (messages(protocol), &mut fastrand::Rng::with_seed(1));
        let mut flow = datagrams(protocol);
        for _ in 0..3000 {
            let direction = if rng.bool() { CLIENT } else { SERVER };
            let mut bytes = rng.choice(&words[direction as usize]).unwrap().clone();
            crate::properties::mutate(&mut bytes, rng);
            flow.feed(direction, bytes);
        }
        assert!(flow.close().iter().all(|record| !record.messages.is_empty()));
    }
}

#[test]
fn with_only_descriptions_wanted_the_anchors_are_the_same_and_nothing_is_parsed() {
    for protocol in [Protocol::Smb, Protocol::Dcerpc, Protocol::Nfs] {
        let stream = vocabulary(protocol)[0].concat();
        let mut idle = Flow::new(protocol);
        let fields = [Field::SmbCommand, Field::DcerpcType, Field::RpcXid].into_iter().collect();
        idle.wanted = Wanted { fields, ..Wanted::default() };
        let [idle, _] = idle.feed(CLIENT, &stream).close();
        let [busy, _] = Flow::new(protocol).feed(CLIENT, &stream).close();
        assert!(idle.messages.is_empty() && !busy.messages.is_empty());
        assert_eq!(idle.frames, busy.frames);
    }
}
