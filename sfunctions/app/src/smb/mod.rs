//! SMB 1, 2 and 3. Each command is a message, and what it reads or writes goes on to a file, or to
//! DCERPC. While nothing of that is wanted, only the records are found.

mod login;
mod records;
mod session;
mod v1;
mod v2;

use std::sync::LazyLock;

use pass_decode::Direction;

use crate::detect::{Miss, Probe, byte, require};
use crate::outlet::{Messages, Outlet, wakers};
use crate::parser::Parse;
use crate::{Field, FieldSet, Protocol, Sink, Status, dcerpc};
use records::Records;
use session::Session;

crate::field::fields! {
    Smb {
        /// The path of a tree connect, unless that is `IPC$`.
        SmbShare: Smb, REQUEST;
        /// The path of a tree connect to `IPC$`.
        SmbNamedPipe: Smb, REQUEST;
        SmbNtlmUser: Smb, REQUEST;
        SmbNtlmDomain: Smb, REQUEST;
        SmbNtlmHost: Smb, REQUEST;
        /// Eight bytes, as on the wire.
        SmbNtlmVersion: Smb, REQUEST;
        SmbKerberosRealm: Smb, REQUEST;
        /// Once for each part of the name.
        SmbKerberosService: Smb, REQUEST;
        SmbNativeOs: Smb, EITHER;
        SmbNativeLm: Smb, EITHER;
        /// The command's code, with SMB's version (1 or 2) above its 16 bits.
        SmbCommand: Smb, EITHER;
        /// Bit 32 marks a DOS error: its class is the lowest byte, and its code the upper half.
        SmbStatus: Smb, RESPONSE;
        SmbSessionId: Smb, EITHER;
        SmbTreeId: Smb, EITHER;
        /// The one agreed on, as text.
        SmbDialect: Smb, EITHER;
        /// Once for each.
        SmbOfferedDialect: Smb, REQUEST;
        SmbGuid: Smb, EITHER;
        SmbMaxRead: Smb, RESPONSE;
        SmbMaxWrite: Smb, RESPONSE;
        /// 1 for files, 2 for pipes, 3 for a printer.
        SmbShareType: Smb, RESPONSE;
        SmbService: Smb, EITHER;
        /// Of a file that is opened, renamed or deleted, or that starts to be read or written.
        SmbFileName: Smb, EITHER;
        SmbNewFileName: Smb, REQUEST;
        SmbFileShare: Smb, EITHER;
        /// Two bytes or sixteen, as on the wire.
        SmbFileId: Smb, EITHER;
        SmbFileSize: Smb, RESPONSE;
        /// Creation, access, write and change, as on the wire.
        SmbFileTimes: Smb, RESPONSE;
        SmbDisposition: Smb, REQUEST;
        SmbDeleteOnClose: Smb, REQUEST;
        /// The code of an IOCTL.
        SmbFunction: Smb, REQUEST;
    }
    events of Smb {
        SmbMalformedData: "malformed_data";
        SmbMalformedNtlmssp: "malformed_ntlmssp_request";
        SmbMalformedDialects: "negotiate_malformed_dialects";
        SmbFileOverlap: "file_overlap";
        SmbResponseToServer: "response_to_server";
        SmbRequestToClient: "request_to_client";
        SmbReadRequestTooLarge: "read_request_too_large";
        SmbReadResponseTooLarge: "read_response_too_large";
        SmbWriteRequestTooLarge: "write_request_too_large";
        SmbMaxReadTooLarge: "negotiate_max_read_size_too_large";
        SmbMaxWriteTooLarge: "negotiate_max_write_size_too_large";
        SmbReadQueueSize: "read_queue_size_exceeded";
        SmbReadQueueCount: "read_queue_cnt_exceeded";
        SmbWriteQueueSize: "write_queue_size_exceeded";
        SmbWriteQueueCount: "write_queue_cnt_exceeded";
        SmbTooManyTransactions: "too_many_transactions";
    }
    frames of Smb {
        NbssPdu: "nbss.pdu";
        NbssHeader: "nbss.hdr";
        NbssData: "nbss.data";
        Smb1Pdu: "smb1.pdu";
        Smb1Header: "smb1.hdr";
        Smb1Data: "smb1.data";
        Smb2Pdu: "smb2.pdu";
        Smb2Header: "smb2.hdr";
        Smb2Data: "smb2.data";
        Smb3Pdu: "smb3.pdu";
        Smb3Header: "smb3.hdr";
        Smb3Data: "smb3.data";
    }
}

const SESSION_MESSAGE: u8 = 0;
const SESSION_REQUEST: u8 = 0x81;
const SESSION_ACCEPTED: u8 = 0x82;

pub(crate) fn probe(mut bytes: &[u8]) -> Probe {
    // On port 139 a NetBIOS session is set up first.
    if matches!(byte(bytes, 0)?, SESSION_REQUEST | SESSION_ACCEPTED) {
        require(byte(bytes, 1)? == 0 && byte(bytes, 2)? == 0)?;
        bytes = bytes.get(4 + usize::from(byte(bytes, 3)?)..).ok_or(Miss::NotYet)?;
    }
    let reply = match version(bytes)? {
        0xff => byte(bytes, 13)? & 0x80 != 0,
        0xfe => byte(bytes, 20)? & 1 != 0,
        _ => return Ok(None),
    };
    Ok(Some(if reply { Direction::ToClient } else { Direction::ToServer }))
}

/// The first byte of the SMB signature in the record that starts `bytes`.
fn version(bytes: &[u8]) -> Result<u8, Miss> {
    require(byte(bytes, 0)? == SESSION_MESSAGE)?;
    let version = byte(bytes, 4)?;
    require(version >= 0xfc)?;
    require([byte(bytes, 5)?, byte(bytes, 6)?, byte(bytes, 7)?] == *b"SMB")?;
    Ok(version)
}

fn is_wanted(sink: &impl Sink) -> bool {
    static WAKERS: LazyLock<FieldSet> = LazyLock::new(|| {
        let own = [Field::SmbShare, Field::SmbNamedPipe, Field::SmbNtlmUser, Field::SmbNtlmDomain];
        wakers(Protocol::Smb, &[&own, dcerpc::BUFFERS].concat())
    });
    let wanted = sink.wanted();
    wanted.fields.overlaps(*WAKERS) || wanted.files.contains(&true)
}

/// A name as UTF-8, up to any NUL.
fn text(bytes: &[u8], is_unicode: bool) -> Vec<u8> {
    if !is_unicode {
        return bytes.iter().copied().take_while(|&byte| byte != 0).collect();
    }
    let units = bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes);
    let letters = char::decode_utf16(units.take_while(|&unit| unit != 0));
    letters.map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)).collect::<String>().into()
}

#[derive(Default)]
pub(crate) struct Smb {
    messages: Messages,
    records: [Records; 2],
    session: Option<Box<Session>>,
}

impl Parse for Smb {
    fn feed(&mut self, direction: Direction, bytes: &[u8], sink: &mut impl Sink) -> Status {
        let out = &mut Outlet::new(&mut self.messages, direction, sink);
        self.records[direction as usize].feed(bytes, &mut self.session, out);
        Status::Parsing
    }

    fn gap(&mut self, direction: Direction, missing: u64, sink: &mut impl Sink) {
        let out = &mut Outlet::new(&mut self.messages, direction, sink);
        self.records[direction as usize].gap(missing, &mut self.session, out);
    }

    fn close(&mut self, direction: Direction, sink: &mut impl Sink) {
        let out = &mut Outlet::new(&mut self.messages, direction, sink);
        self.records[direction as usize].abandon(&mut self.session, out);
        if let Some(session) = &mut self.session {
            session.close(out);
        }
    }

    fn held(&self) -> usize {
        let session = self.session.as_ref().map_or(0, |session| session.memory());
        session + self.records.iter().map(Records::memory).sum::<usize>()
    }
}
