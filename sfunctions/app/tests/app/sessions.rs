//! SSH, SMB and the protocols that can start TLS.

use pass_app::fields::*;
use pass_app::{Protocol, Status};

use crate::build::*;
use crate::flow::{CLIENT, Flow, SERVER, one_side};

#[test]
fn an_ssh_banner_gives_version_and_software() {
    let server = one_side(Protocol::Ssh, SERVER, "Welcome\r\nSSH-1.99-Open-SSH_9 Debian\r\n");
    server.messages[0].expect(SshProto, "1.99");
    server.messages[0].expect(SshSoftware, "Open-SSH_9");
}

#[test]
fn ssh_is_encrypted_once_both_sides_have_new_keys() {
    let opening = [b"SSH-2.0-x\r\n".to_vec(), ssh_packet(20), ssh_packet(21)].concat();
    let bytes = [&opening[..], b"secret"].concat();
    let [client, server] =
        Flow::new(Protocol::Ssh).feed(SERVER, &bytes).feed(CLIENT, &bytes).close();
    assert_eq!([client.stop, server.stop], [Some(Status::Encrypted { from: opening.len() }), None]);
}

#[test]
fn smb_records_are_framed_also_after_a_gap() {
    let mut flow = Flow::new(Protocol::Smb);
    flow.feed(CLIENT, smb2(false).repeat(2)).gap(CLIENT, 61).feed(CLIENT, "the end");
    assert_eq!(flow.feed(CLIENT, smb2(false).repeat(2)).close()[0].frames, [0, 68, 272]);
}

#[test]
fn tls_starts_when_the_server_grants_it() {
    for (protocol, request, granted, refused) in [
        (Protocol::Smtp, "starttls\r\n", "250 earlier\r\n220-go\r\n220 on\r\n", "454 no\r\n"),
        (Protocol::Ftp, "AUTH TLS\r\n", "234 go\r\n", "500 no\r\n"),
        (Protocol::Imap, "a1 STARTTLS\r\n", "* OK wait\r\na1 OK go\r\n", "a1 BAD no\r\n"),
    ] {
        let stop = |request: &str, reply: &str| {
            Flow::new(protocol).feed(CLIENT, request).feed(SERVER, reply).close()[1].stop
        };
        assert_eq!(stop(request, granted), Some(Status::Switch { from: granted.len() }));
        assert_eq!(stop(request, &[refused, granted].concat()), None);
        assert_eq!(stop("NOOP\r\n", granted), None);
    }
}

#[test]
fn hassh_names_the_algorithms_of_the_senders_direction() {
    let bytes = [b"SSH-2.0-a\r\n".to_vec(), ssh_packet(2), ssh_offer(), ssh_offer()].concat();
    let [client, server] =
        Flow::new(Protocol::Ssh).feed(CLIENT, &bytes).feed(SERVER, &bytes).close();
    client.messages[0].expect(SshHasshString, "a;c;e;g");
    client.messages[0].expect(SshHassh, "1dcec95d22563622775f87b354bc5ccc");
    server.messages[0].expect(SshHasshServerString, "a;d;f;h");
}
