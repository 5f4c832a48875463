//! Rules on DCERPC, SMB, Kerberos and NFS.

#[path = "../../../app/tests/app/calls/build.rs"]
#[allow(dead_code, reason = "the parsers' tests use the rest")]
mod build;

use build::{dcerpc, kerberos, nfs, ntlm_login, smb2};
use pass_decode::build::udp;
use serde_json::{Value, json};

use crate::files::rules;
use crate::harness::{Engine, Frame};
use crate::wire::{CLIENT, Connection, talk};

const INTERFACE: &str = "00000007-0201-0403-0506-0708090a0b0c";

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

#[test]
fn events_and_frames_are_named_in_rules() {
    let hits =
        ["app-layer-event:smb.malformed_data;", r#"frame:smb2.data; content:"evil"; endswith;"#];
    let bytes = [smb2::write(1, 0, b"evil"), build::record(b"junk")].concat();
    tells_apart("smb", &hits, &[r#"frame:smb2.hdr; content:"evil";"#], &talk(&[&bytes]));
    let (hit, miss) =
        (r#"frame:rpc.creds; content:"desk";"#, r#"frame:nfs.nfs.pdu; content:"desk";"#);
    let hits = [hit, r#"frame:nfs.nfs.pdu; content:"evil"; endswith;"#];
    tells_apart("nfs", &hits, &[miss], &talk(&[&nfs::marked(&nfs::write(0, b"evil"), 999)]));
}

/// The object of each record of a kind.
fn logged(kind: &str, frames: &[Frame]) -> Vec<Value> {
    let engine = Engine::new("").with(|config| assert!(config.logs.kinds.add(kind)));
    engine.run(frames).alerts.iter().map(|record| record[kind].clone()).collect()
}

#[test]
fn a_bind_and_a_call_are_logged_with_their_answers() {
    let (bind, request) = (dcerpc::bind(&[(0, 7)]), dcerpc::request(15, b"in"));
    let records = logged("dcerpc", &talk(&[&bind, &dcerpc::bind_ack(&[0]), &request]));
    assert_eq!(
        records[0]["interfaces"],
        json!([{"uuid": INTERFACE, "version": "3.1", "ack_result": 0}])
    );
    let call = json!({
        "request": "REQUEST", "req": {"opnum": 15, "frag_cnt": 1, "stub_data_size": 2},
        "response": "UNREPLIED", "call_id": 2, "rpc_version": "5.0",
    });
    assert_eq!(records[1..], [call]);
}

#[test]
fn smb_logs_a_call_once_whichever_commands_carry_it() {
    let frames = talk(&[
        &smb2::create("svcctl"),
        &smb2::created(1, 0),
        &smb2::write(1, 0, &dcerpc::request(15, b"in")),
        &smb2::written(),
        &smb2::read(1, 0),
        &smb2::data(0, &dcerpc::response(b"out")),
    ]);
    let row = |smb: &Value| {
        json!([smb["command"], smb["status"], smb["filename"], smb["dcerpc"]["response"]])
    };
    let expected = [
        json!(["SMB2_COMMAND_CREATE", "STATUS_SUCCESS", "svcctl", null]),
        json!(["SMB2_COMMAND_WRITE", "STATUS_SUCCESS", null, "RESPONSE"]),
    ];
    assert_eq!(logged("smb", &frames).iter().map(row).collect::<Vec<_>>(), expected);
}

#[test]
fn kerberos_and_nfs_are_logged() {
    let error = json!({
        "msg_type": "KRB_ERROR", "error_code": "KDC_ERR_PREAUTH_REQUIRED", "cname": "<empty>",
        "realm": "<empty>", "sname": "krbtgt", "encryption": "<none>", "weak_encryption": false,
    });
    assert_eq!(logged("krb5", &[datagram(&kerberos::error(25))]), [error]);
    let [call, reply] = nfs::lookup("a").map(|message| nfs::marked(&message, 999));
    let lookup = json!({
        "version": 3, "procedure": "LOOKUP", "filename": "a", "hhash": "8c9f3610", "id": 1,
        "file_tx": false, "type": "response", "status": "OK",
    });
    assert_eq!(logged("nfs", &talk(&[&call, &reply])), [lookup]);
}
