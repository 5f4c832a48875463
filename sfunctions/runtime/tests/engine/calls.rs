//! Rules on DCERPC, SMB, Kerberos and NFS.

#[path = "../../../app/tests/app/calls/build.rs"]
#[allow(dead_code, reason = "the parsers' tests use the rest")]
mod build;

use build::{dcerpc, kerberos, nfs, ntlm_login, smb2};
use pass_decode::build::udp;

use crate::harness::{Engine, Frame};
use crate::wire::{CLIENT, Connection, talk};

const INTERFACE: &str = "00000007-0201-0403-0506-0708090a0b0c";

fn rules(header: &str, options: &[&str]) -> String {
    let rule = |(options, sid)| format!("{header} any any -> any any ({options} sid:{sid};)\n");
    options.iter().zip(1..).map(rule).collect()
}

/// The first rules must alert, once each, and the others must not.
#[track_caller]
fn tells_apart(protocol: &str, hits: &[&str], misses: &[&str], frames: &[Frame]) {
    let mut sids = Engine::new(&rules(&format!("alert {protocol}"), &[hits, misses].concat()))
        .run(frames)
        .sids();
    sids.sort_unstable();
    assert_eq!(sids, (1..=hits.len() as u64).collect::<Vec<_>>());
}

fn datagram(payload: &[u8]) -> Frame {
    udp("10.0.0.1:1000".parse().unwrap(), "192.0.2.1:2000".parse().unwrap())
        .payload(payload)
        .ethernet()
}

#[test]
fn a_call_matches_alike_on_tcp_and_on_a_pipe() {
    let calls = [dcerpc::bind(&[(0, 7)]), dcerpc::request(15, b"evil")].concat();
    let interface = |rest| format!("dcerpc.iface:{INTERFACE}{rest};");
    let hits = [
        &interface(",>2,any_frag"),
        r#"dce_opnum:"1 14-15"; dce_stub_data; content:"evil"; startswith;"#,
    ];
    let misses =
        [&interface(",!3"), &interface("").replace("07-", "08-"), "dcerpc.opnum:14,16-20;"];
    for bytes in [&calls, &smb2::transceive(1, &calls)] {
        tells_apart("dcerpc", &hits, &misses, &talk(&[bytes]));
    }
    tells_apart(
        "udp",
        &[&interface("; dce_opnum:4")],
        &["dce_opnum:5;"],
        &[datagram(&dcerpc::datagram(7, 0, true, b""))],
    );
}

#[test]
fn dce_reads_numbers_in_the_byte_order_of_the_call() {
    let hit = "dce_stub_data; byte_jump:2,0,dce; byte_test:2,=,0x0102,0,relative,dce;";
    for call in
        [dcerpc::request(1, b"\x01\0.\x02\x01"), dcerpc::big_endian_request(1, b"\0\x01.\x01\x02")]
    {
        tells_apart("tcp", &[hit], &["dce_stub_data; byte_test:2,=,256,0,dce;"], &talk(&[&call]));
    }
}

#[test]
fn smb_buffers_and_files_match_however_the_stream_is_cut() {
    let upload = smb2::compound(&[
        smb2::create("a.exe"),
        smb2::write(smb2::RELATED, 2, b"il"),
        smb2::write(smb2::RELATED, 0, b"ev"),
    ]);
    let bytes =
        [smb2::login(&ntlm_login("CORP", "root")), smb2::connect(r"\\h\ADMIN$"), upload].concat();
    let hits = [
        r#"smb.ntlmssp_user; content:"root"; smb.ntlmssp_domain; content:"CORP";"#,
        r#"smb.share; content:"ADMIN$"; endswith;"#,
        r#"file.name; content:".exe"; file.data; content:"evil"; startswith;"#,
    ];
    for seed in 0..5 {
        let mut connection = Connection::open(40000);
        connection.send_mangled(CLIENT, &bytes, &mut fastrand::Rng::with_seed(seed));
        tells_apart("smb", &hits, &[r#"smb.named_pipe; content:"$";"#], &connection.close());
    }
}

#[test]
fn the_packet_that_completes_a_match_in_a_long_write_is_dropped() {
    let data = [&[b'.'; 2000][..], b"evil", &[b'.'; 4000]].concat();
    let frames = talk(&[&smb2::write(1, 0, &data)]);
    let run =
        Engine::new(&rules("drop smb", &[r#"file.data; content:"evil";"#])).inline().run(&frames);
    assert_eq!((run.by_frame(), &run.forwarded[..]), (vec![(1, 5)], &frames[..4]));
}

#[test]
fn raw_rules_have_the_same_anchors_whether_or_not_smb_is_parsed() {
    let frames = talk(&[&smb2::compound(&[smb2::create("a"), smb2::close(1)])]);
    let (hit, miss) = (r#"content:"|fe|SMB"; depth:8;"#, r#"content:"|fe|SMB"; depth:4;"#);
    tells_apart("smb", &[hit], &[miss, r#"smb.share; content:"a";"#], &frames);
    let alerts = Engine::new(&rules("alert smb", &[hit, miss])).run(&frames).alerts;
    assert!(alerts.len() == 1 && alerts[0].get("smb").is_none());
}

#[test]
fn kerberos_keywords() {
    let hits = [
        "krb5_msg_type:11;",
        r#"krb5.sname; content:"cifs"; krb5.sname; content:"host"; krb5.cname; content:"ann";"#,
        "krb5.ticket_encryption:weak;",
        "krb5.ticket_encryption:1, rc4-hmac;",
        "krb5.ticket_encryption:!18;",
    ];
    let misses =
        ["krb5_err_code:6;", "krb5.ticket_encryption:!weak;", "krb5.ticket_encryption:weak,!23;"];
    tells_apart("krb5", &hits, &misses, &[datagram(&kerberos::as_reply("cifs/host", 23, 18))]);
}

#[test]
fn nfs_and_rpc_keywords() {
    let hits =
        ["nfs.version:3; nfs_procedure:7<>8;", "rpc:100003,*,7;", r#"file.data; content:"evil";"#];
    let misses = ["nfs_procedure:<7;", "rpc:100003,2;"];
    let call = nfs::write(0, b"evil");
    tells_apart("udp", &hits, &misses, &[datagram(&call)]);
    tells_apart("tcp", &hits, &misses, &talk(&[&nfs::marked(&call, 999)]));
}
