//! What each protocol might say. The property tests damage it, and the fuzzer starts from it.

pub mod calls;
pub mod http2;
pub mod quic;

use pass_app::Protocol;

use crate::build::*;

pub const ENVELOPE: &str =
    "EHLO me\r\nMAIL FROM: <a@b> SIZE=1\r\nRCPT TO:<c@d>\r\nrcpt to:e\r\nDATA\r\n";
pub const MAIL: &str = "From: A <a@b>\r\nSubject: one\r\n two\r\n\
    Content-Type: multipart/mixed;\r\n\tboundary=\"b\"\r\n\r\npreamble\r\n\
    --b\r\nContent-Type: multipart/alternative; boundary=bb\r\n\r\n\
    --bb\r\n\r\ntext\r\n--bb\r\nContent-Type: text/html\r\n\r\n<p>\r\n--bb--\r\n\
    --b \r\nContent-Disposition: attachment; filename=\"a.exe\"\r\n\
    Content-Transfer-Encoding: BASE64\r\n\r\nTVogY\r\nmFzZQ==\r\nNjQ=\r\n\
    --b\r\nContent-Type: message/rfc822\r\n\r\nSubject: inner\r\n\
    Content-Type: text/plain; name=q.txt\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n\
    a=3Db= \r\nc\r\n..dot\r\n--bx\r\n\
    --b\r\nContent-Type: image/png\r\n\r\n\
    --b\r\nContent-Type: application/x\r\n\r\n\r\nraw\r\n\r\n--b--\r\nepilogue\r\n";

/// What a client and a server might say.
pub fn vocabulary(protocol: Protocol) -> [Vec<Vec<u8>>; 2] {
    let lines =
        |lines: &[&str]| lines.iter().map(|line| line.as_bytes().to_vec()).collect::<Vec<_>>();
    let text: Vec<u8> = (0..600).flat_map(|n| format!("{} ", n * n % 97).into_bytes()).collect();
    match protocol {
        Protocol::Http => {
            let mut requests = lines(&[
                "GET http://H:1/a/../%41%u0042?c#d HTTP/1.1\r\nHost: h\r\nA: 1\r\n 2\r\na: 3\r\n\r\n",
                "HEAD / HTTP/1.1\nCookie: a\n\n",
                "CONNECT h:1 HTTP/1.1\r\n\r\n",
                "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n3;x\r\nabc\r\n0\r\nT: 1\r\n\r\n",
                "POST / HTTP/1.0\r\n\r\nGEGET POS",
                "GET /\r\n",
                "\r\n=junk",
            ]);
            let zipped = format!("Content-Encoding: gzip\r\n{FORM_TYPE}");
            requests.extend([post(FORM_TYPE, FORM), post(&zipped, &gzip(FORM))]);
            let mut responses = lines(&[
                "HTTP/1.1 100 Continue\r\n\r\n",
                "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\n\r\n",
                "HTHTTP junk\n",
            ]);
            responses.extend([
                ok("Set-Cookie: a\r\nSet-Cookie: b\r\n", b"body"),
                encoded("gzip", &gzip(&text).repeat(2)),
                encoded("br", &brotli(&text)),
                encoded("zstd", &zstd(&text).repeat(2)),
                encoded("deflate", &zlib(&text)),
                encoded("deflate", &deflate(&text)),
                encoded("deflate", b"this is not compressed at all"),
                encoded("deflate,gzip", &gzip(&deflate(&text.repeat(9)))),
            ]);
            [requests, responses]
        }
        Protocol::Http2 => http2::vocabulary(),
        Protocol::Dns => {
            let pointers = dns_questions(&[b"\x01a\0", b"\x01b\xc0\x0c"]);
            [
                vec![vector(2, &dns_query("a.bc")), vector(2, &pointers)],
                vec![vector(2, &dns_response("a"))],
            ]
        }
        Protocol::Tls => {
            let chain = handshake(&certificates(&[&certificate(), b"other"]), 70);
            let rest = [
                chain,
                record(22, &[12, 0, 0, 0, 16, 0, 0, 0]),
                change_cipher(),
                application_data(900).repeat(2),
            ];
            [
                [&[handshake(&client_hello("a"), 30), vec![0x80, 4, 1, 3, 1, 0]], &rest[..]]
                    .concat(),
                [&[false, true].map(|new| record(22, &server_hello(new))), &rest[..]].concat(),
            ]
        }
        Protocol::Sip
        | Protocol::Mqtt
        | Protocol::Modbus
        | Protocol::Dnp3
        | Protocol::Enip
        | Protocol::Rfb
        | Protocol::Pgsql
        | Protocol::Snmp
        | Protocol::Dhcp
        | Protocol::Tftp
        | Protocol::Ike => crate::samples::vocabulary(protocol),
        // It has no stream to cut, and its own test of damage.
        Protocol::Quic => [vec![Vec::new()], vec![Vec::new()]],
        Protocol::Ssh => {
            let words = vec![
                [b"SSH-2.0-a\r\n".to_vec(), ssh_packet(2)].concat(),
                ssh_offer(),
                ssh_packet(21),
            ];
            [words.clone(), words]
        }
        Protocol::Smb | Protocol::Dcerpc | Protocol::Krb5 | Protocol::Nfs => {
            calls::vocabulary(protocol)
        }
        Protocol::Smtp => {
            let mail = [ENVELOPE, MAIL].concat();
            let chunk = format!("BDAT {} LAST\r\n{MAIL}", MAIL.len());
            [
                lines(&[
                    &mail,
                    &mail,
                    &mail[..400],
                    &chunk,
                    ".\r\n",
                    "\n.\n",
                    ".\r.",
                    "RSET\r\n",
                    "STARTTLS\r\n",
                ]),
                lines(&["220 go\r\n", "250-a\r\n250 b\r\n", "354 go\r\n", "500 no\r\n"]),
            ]
        }
        Protocol::Ftp | Protocol::FtpData => [
            lines(&[
                "AUTH TLS\r\n",
                "PORT 10,0,0,1,4,1\r\n",
                "EPRT |2|::9|2000|\r\n",
                "EPSV\r\n",
                "RETR a\r\n",
            ]),
            lines(&[
                "234 go\r\n",
                "229 (|||3000|)\r\n",
                "227 1,2,3,4,5,6\r\n",
                "150-a\r\n b\r\n150 c\r\n",
            ]),
        ],
        Protocol::Imap => {
            [lines(&["a STARTTLS\r\n"]), lines(&["* OK\r\n", "a OK\r\n", "a NO\r\n"])]
        }
    }
}
