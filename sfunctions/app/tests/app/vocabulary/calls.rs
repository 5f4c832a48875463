//! DCERPC, SMB, Kerberos and NFS.

use pass_app::Protocol;

use crate::calls::build;

/// What a client and a server might say in one datagram, or as one message of a stream.
pub fn messages(protocol: Protocol) -> [Vec<Vec<u8>>; 2] {
    use build::{dcerpc, kerberos, nfs};
    match protocol {
        Protocol::Krb5 => [
            vec![kerberos::as_request("a", "b/c")],
            vec![kerberos::as_reply("b", 23, 23), kerberos::error(25)],
        ],
        Protocol::Nfs => {
            let pairs = [
                nfs::lookup("a"),
                nfs::read(0, b"abcde", false),
                nfs::read(5, b"fg", true),
                nfs::download("b", b"xyz"),
            ];
            let mut sides =
                [0, 1].map(|side| pairs.iter().map(|pair| pair[side].clone()).collect::<Vec<_>>());
            sides[0].extend([
                nfs::write(0, b"abcde"),
                nfs::write(3, b"DEFGHIJKLMNOPQRSTUVWXYZ"),
                nfs::write(40, b"z"),
                nfs::commit(),
            ]);
            sides[0].push(nfs::upload("c", [b"abc", b"de"]));
            sides
        }
        _ => [0, 1].map(|_| {
            (0..3).map(|number| dcerpc::datagram(7, number, number == 2, b"ab")).collect()
        }),
    }
}

pub fn vocabulary(protocol: Protocol) -> [Vec<Vec<u8>>; 2] {
    use build::dcerpc::*;
    use build::{nfs, ntlm_login, record, smb1, smb2};
    match protocol {
        Protocol::Krb5 => {
            messages(protocol).map(|side| side.iter().map(|message| record(message)).collect())
        }
        Protocol::Nfs => messages(protocol).map(|side| {
            side.iter()
                .flat_map(|message| [nfs::marked(message, 999), nfs::marked(message, 30)])
                .collect()
        }),
        Protocol::Dcerpc => [
            vec![
                bind(&[(0, 7), (1, 8)]),
                request(4, b"stub"),
                fragment(FIRST, 2, (1, 5), b"a"),
                fragment(LAST, 3, (0, 5), b"b"),
            ],
            vec![bind_ack(&[0, 2]), response(b"stub")],
        ],
        _ => {
            let (calls, text) = (
                [bind(&[(0, 7)]), request(4, b"stub")].concat(),
                b"a text that is longer than what a head holds",
            );
            let related = [
                smb2::create("a"),
                smb2::write(smb2::RELATED, 0, text),
                smb2::close(smb2::RELATED),
            ];
            let requests = [
                smb2::login(&ntlm_login("d", "u")),
                smb2::connect(r"\\h\IPC$"),
                smb2::compound(&related),
                [smb2::create("b"), smb2::read(1, 0), smb2::read(1, 9)].concat(),
                [smb2::write(1, 0, text), smb2::write(1, 60, text)].concat(),
                smb2::write(1, 30, text),
                smb2::close(1),
                smb2::write(2, 0, &calls),
                smb2::transceive(2, &calls[..50]),
                smb1::create_and_write("c", text),
                [smb1::write(1, 0, text), smb1::read(1)].concat(),
                [smb1::transact(3, &calls[..9]), smb1::transact_more(&calls[9..])].concat(),
            ];
            let responses = [
                smb2::connected(2),
                smb2::created(1, 53),
                smb2::data(0, text),
                smb2::data(9, text),
                smb2::closed(),
                smb1::created(1),
                smb1::data(text),
            ];
            [requests.into(), responses.into()]
        }
    }
}
