//! The keywords and records of the protocols that are read a unit at a time.

#[path = "../../../app/tests/app/samples.rs"]
mod samples;

use pass_app::Protocol::{self, *};
use pass_decode::build;
use serde_json::{Value, json};

use self::samples::*;
use crate::harness::{Engine, Frame};
use crate::wire::{CLIENT, Connection, SERVER, talk};

/// By turns, from the client.
fn datagrams(messages: &[&[u8]]) -> Vec<Frame> {
    let ends = ["10.0.0.1:1000", "192.0.2.1:2000"].map(|end| end.parse().unwrap());
    let frame = |(message, side): (&&[u8], usize)| {
        build::udp(ends[side % 2], ends[1 - side % 2]).payload(message).ethernet()
    };
    messages.iter().zip(0..).map(frame).collect()
}

fn rules(action: &str, protocol: Protocol, options: &[&str]) -> String {
    let name = protocol.name();
    let rule =
        |(options, sid)| format!("{action} {name} any any -> any any ({options}; sid:{sid};)\n");
    options.iter().zip(0..).map(|(options, index)| rule((options, index + 1))).collect()
}

/// Each of the `hits` fires once, and none of the `misses`.
#[track_caller]
fn tells_apart(protocol: Protocol, frames: &[Frame], hits: &[&str], misses: &[&str]) {
    let all = [hits, misses].concat();
    let mut sids = Engine::new(&rules("alert", protocol, &all)).run(frames).sids();
    sids.sort_unstable();
    assert_eq!(sids.iter().map(|&sid| all[sid as usize - 1]).collect::<Vec<_>>(), hits);
}

fn logger(protocol: Protocol) -> Engine {
    Engine::new("").with(|config| assert!(config.logs.kinds.add(protocol.name())))
}

fn records(protocol: Protocol, frames: &[Frame]) -> Vec<Value> {
    let lines = logger(protocol).run(frames).alerts;
    lines.iter().map(|line| line[protocol.name()].clone()).collect()
}

#[test]
fn sip_requests_may_come_from_either_peer() {
    let frames = datagrams(&[INVITE, RINGING, b"\r\n\r\n", b"BYE sip:a SIP/2.0\r\n\r\n"]);
    let hits = [
        r#"sip.method; content:"INVITE"; sip.uri; content:"bob@"; sip.protocol; content:"2.0""#,
        r#"sip.stat_code; content:"180"; sip.stat_msg; content:"Still Ringing"; bsize:13"#,
        r#"sip.response_line; content:"Ringing"; endswith"#,
        r#"flow:to_client; sip.request_line; content:"BYE sip:a SIP/2.0""#,
    ];
    tells_apart(Sip, &frames, &hits, &[r#"sip.method; content:"180""#]);
    let records = records(Sip, &frames);
    assert_eq!(records.len(), 3);
    let bye = json!({"method": "BYE", "uri": "sip:a", "version": "SIP/2.0", "request_line": "BYE sip:a SIP/2.0"});
    assert_eq!(records[2], bye);
}

#[test]
fn late_detection_leaves_the_client_the_client() {
    let hits = [r#"flow:to_client; sip.method; content:"INVITE""#];
    tells_apart(Sip, &datagrams(&[b"\r\n\r\n", INVITE]), &hits, &[]);
}

#[test]
fn events_and_frames_reach_rules() {
    let frames = talk(&[&[connect(), connect()].concat()]);
    let hits = ["app-layer-event:mqtt.double_connect"];
    tells_apart(Mqtt, &frames, &hits, &["app-layer-event:mqtt.missing_connect"]);
    let hits = [r#"frame:request.body; content:"v=0"; bsize:3"#];
    for frames in [datagrams(&[INVITE]), talk(&[INVITE])] {
        tells_apart(Sip, &frames, &hits, &[r#"frame:request.headers; content:"v=0""#]);
    }
}

#[test]
fn snmp_shows_what_is_in_the_clear() {
    let frames = datagrams(&[&snmp_v2(b"public", &snmp_pdu(2, 2)), &snmp_v3_encrypted("admin")]);
    let hits = [
        r#"snmp.version:2; snmp.pdu_type:2; snmp.community; content:"public""#,
        r#"snmp.version:>2; snmp.usm; content:"admin""#,
    ];
    tells_apart(Snmp, &frames, &hits, &["snmp.version:1", "snmp.version:3; snmp.pdu_type:<9"]);
    let expected = [
        json!({"version": 2, "pdu_type": "response", "error": "NoSuchName", "vars": ["1.3.6.1.4.1.311"], "community": "public"}),
        json!({"version": 3, "pdu_type": "encrypted", "usm": "admin"}),
    ];
    assert_eq!(records(Snmp, &frames), expected);
}

#[test]
fn dhcp_shows_a_lease_and_tftp_a_request() {
    let frames = datagrams(&[&dhcp(2, LEASE)]);
    let misses = ["dhcp.leasetime:>3600", "dhcp.renewal_time:>0", "dhcp.rebinding_time:>0"];
    tells_apart(Dhcp, &frames, &["dhcp.leasetime:3600"], &misses);
    let lease = json!({
        "type": "reply", "id": 7, "client_mac": "ab:ab:ab:ab:ab:ab", "dhcp_type": "ack",
        "assigned_ip": "10.0.0.9", "client_ip": "0.0.0.0", "relay_ip": "0.0.0.0",
        "next_server_ip": "0.0.0.0", "lease_time": 3600, "routers": ["10.0.0.1"],
    });
    assert_eq!(records(Dhcp, &frames), [lease]);
    let request = json!({"packet": "write", "file": "boot.img", "mode": "octet"});
    assert_eq!(records(Tftp, &datagrams(&[TFTP_WRITE, &[0, 4, 0, 0]])), [request]);
}

#[test]
fn mqtt_rules_read_packets_and_records_hold_transactions() {
    let frames = talk(&[
        &connect(),
        &connack(0),
        &[subscribe(1, &["a/b", "c"]), publish(2, 2, "t", b"\xffhi")].concat(),
        &[suback(1, &[1, 0x87]), ack(5, 2)].concat(),
        &ack(6, 2),
        &ack(7, 2),
    ]);
    let hits = [
        "mqtt.type:CONNECT; mqtt.protocol_version:5; mqtt.connect.flags:will,!will_retain",
        r#"mqtt.connect.clientid; content:"sensor"; mqtt.connect.protocol_string; content:"MQTT""#,
        r#"mqtt.connect.username; content:"user"; mqtt.connect.password; content:"secret""#,
        r#"mqtt.connect.willtopic; content:"gone"; mqtt.connect.willmessage; content:"bye""#,
        "mqtt.type:connack; mqtt.connack.session_present:no; mqtt.reason_code:0",
        r#"mqtt.subscribe.topic; content:"a/b"; mqtt.subscribe.topic; content:"c""#,
        "mqtt.reason_code:135; mqtt.reason_code:1",
        r#"mqtt.qos:2; mqtt.flags:!dup; mqtt.publish.topic; content:"t"; mqtt.publish.message; content:"|ff|hi""#,
    ];
    let misses = [
        "mqtt.connect.flags:!password",
        "mqtt.flags:retain",
        r#"mqtt.unsubscribe.topic; content:"c""#,
    ];
    tells_apart(Mqtt, &frames, &hits, &misses);

    let [session, subscription, publication] = &records(Mqtt, &frames)[..] else { panic!() };
    assert_eq!(session["connect"]["properties"], json!({"receive_maximum": 20}));
    assert_eq!(session["connack"]["return_code"], 0);
    assert!(!session.to_string().contains("secret"));
    assert_eq!(subscription["subscribe"]["topics"][1], json!({"topic": "c", "qos": 1}));
    assert_eq!(subscription["suback"]["qos_granted"], json!([1, 135]));
    assert_eq!(publication["publish"]["message"], r"\xffhi");
    assert_eq!(publication.as_object().unwrap().len(), 4);
}

#[test]
fn the_record_of_a_datagram_has_its_senders_address() {
    let frames = datagrams(&[b"OPTIONS sip:a SIP/2.0\r\n\r\n", b"SIP/2.0 200 OK\r\n\r\n"]);
    let run = logger(Sip).run(&frames);
    let sources: Vec<_> = run.alerts.iter().map(|record| &record["src_port"]).collect();
    assert_eq!(sources, [1000, 2000]);
}

#[test]
fn an_mqtt_acknowledgement_fits_a_header_that_was_written_for_its_request() {
    let rules = "
        alert mqtt 10.0.0.0/8 any -> any any (mqtt.type:CONNACK; sid:1;)
        alert mqtt any any -> 10.0.0.0/8 any (mqtt.type:CONNACK; sid:2;)
        alert mqtt 10.0.0.0/8 any -> any any (mqtt.connack.return_code:5; sid:3;)
        alert mqtt 10.0.0.0/8 any -> any any (mqtt.type:CONNACK; flow:to_client; sid:4;)
        alert mqtt any any -> 10.0.0.0/8 any (mqtt.type:CONNECT; sid:5;)";
    assert_eq!(Engine::new(rules).run(&talk(&[&connect(), &connack(5)])).sids(), [1, 2, 3]);
}

#[test]
fn ike_tells_what_was_chosen_from_what_was_proposed() {
    let request = ike(1, false, &[association_v1(), (4, vec![1; 96]), (13, vec![0xfe; 2])]);
    let frames = datagrams(&[&request, &ike(1, true, &[association_v1(), (10, b"once".into())])]);
    let hits = [
        r#"ike.init_spi; content:"aaaaaaaaaaaaaaaa"; ike.exchtype:2; ike.vendor; content:"fefe""#,
        r#"ike.key_exchange_payload_length:96; ike.key_exchange_payload; content:"|01|""#,
        r#"ike.resp_spi; content:"bb"; ike.nonce_payload_length:4; ike.nonce_payload; content:"once""#,
        "ike.chosen_sa_attribute:alg_enc=7; ike.chosen_sa_attribute:sa_life_duration=86400",
    ];
    tells_apart(Ike, &frames, &hits, &["ike.chosen_sa_attribute:alg_hash=7"]);
    let v1 = records(Ike, &frames);
    assert_eq!(v1[0]["ikev1"]["client"]["proposals"][0]["alg_enc"], "EncAesCbc");
    assert_eq!([&v1[0]["alg_enc_raw"], &v1[1]["alg_enc_raw"]], [&Value::Null, &json!(7)]);

    let frames = datagrams(&[&vocabulary(Ike)[SERVER][0]]);
    tells_apart(Ike, &frames, &["ike.chosen_sa_attribute:alg_dh=2"], &[]);
    let v2 = &records(Ike, &frames)[0];
    assert_eq!([&v2["alg_enc"], &v2["role"]], ["ENCR_AES_CBC", "responder"]);
    assert_eq!(v2["ikev2"], json!({"errors": 1, "notify": ["NO_PROPOSAL_CHOSEN"]}));
}

#[test]
fn modbus_rules_name_functions_addresses_and_values() {
    let frames = talk(&[
        &modbus(1, 16, &[499, 2], &[4, 0, 10, 1, 0]),
        &modbus(1, 0x90, &[], &[2]),
        &[modbus(2, 2, &[99, 10], &[]), modbus(3, 8, &[4, 0], &[]), modbus(4, 65, &[], &[])]
            .concat(),
        &[],
        &modbus(5, 15, &[0, 10], &[2, 0, 2]),
    ]);
    let hits = [
        "modbus:access write holding, address 501, value >200",
        "modbus:access write coils, address 10, value 1",
        "modbus:unit 1, access read discretes, address 104<>106",
        "modbus:function 8, subfunction 4",
        "modbus:function user",
        "modbus:function !public",
    ];
    let misses = [
        "modbus:access write holding, address 500, value >200",
        "modbus:access write coils, address <10, value 1",
        "modbus:access read, address <100",
        "modbus:access read, address >109",
        "modbus:access read coils",
        "modbus:function 8, subfunction 1",
        "modbus:function reserved",
        "modbus:unit >1",
    ];
    tells_apart(Modbus, &frames, &hits, &misses);
    let records = records(Modbus, &frames);
    assert_eq!(records.len(), 5);
    assert_eq!(records[0]["request"]["access_type"], "WRITE | HOLDING | MULTIPLE | WRITE_MULTIPLE");
    assert_eq!(records[0]["response"]["exception"], json!({"raw": 2, "code": "IllegalDataAddr"}));
    assert_eq!(records[1]["request"]["read"], json!({"address": 99, "quantity": 10}));
}

#[test]
fn dnp3_rules_read_whole_fragments() {
    let (first, rest) = OPERATE.split_at(20);
    let request = [dnp3(9, 0x40, first), dnp3(9, 0x81, rest)].concat();
    let messages: [&[u8]; 2] = [&request, &dnp3(9, WHOLE, RESTARTED)];
    let hits = [
        r#"dnp3_func:direct_operate; dnp3_obj:12,1; dnp3_obj:41,2; dnp3_data; content:"|00 29 02|""#,
        "dnp3_func:129; dnp3_ind:need_time,device_restart",
    ];
    for frames in [talk(&messages), datagrams(&messages)] {
        tells_apart(Dnp3, &frames, &hits, &["dnp3_obj:12,2", "dnp3_ind:need_time"]);
        let [request, response] = &records(Dnp3, &frames)[..] else { panic!() };
        assert_eq!([&request["dst"], &request["application"]["objects"][1]["count"]], [9, 2]);
        assert_eq!(response["iin"], json!({"indicators": ["device_restart"]}));
    }
}

#[test]
fn cip_services_are_found_within_others() {
    let frames = talk(&[&[enip(0x65, &[1, 0, 0, 0]), cip_requests()].concat()]);
    let hits =
        ["enip_command:101", "cip_service:14,1,7", "cip_service:14,1,!8", "cip_service:5,256"];
    let misses = ["cip_service:14,2", "cip_service:14,1,!7", "cip_service:5,256,!1"];
    tells_apart(Enip, &frames, &hits, &misses);
}

#[test]
fn rfb_has_one_record_for_its_handshake() {
    let handshake = rfb_handshake();
    let frames =
        talk(&[&[][..]].into_iter().chain(handshake.iter().map(Vec::as_slice)).collect::<Vec<_>>());
    let hits = ["rfb.sectype:2", "rfb.secresult:ok", r#"rfb.name; content:"desk""#];
    tells_apart(Rfb, &frames, &hits, &["rfb.sectype:16", "rfb.secresult:unknown"]);
    let [record] = &records(Rfb, &frames)[..] else { panic!() };
    assert_eq!(record["server_protocol_version"], json!({"major": "003", "minor": "008"}));
    assert_eq!(record["authentication"]["vnc"]["response"], "0d".repeat(16));
    assert_eq!(record["framebuffer"]["width"], 640);
}

#[test]
fn the_packet_that_completes_a_unit_is_the_one_dropped() {
    let engine = Engine::new(&rules("drop", Modbus, &["modbus:access write"])).inline();
    let write = modbus(1, 6, &[1, 1], &[]);
    for cut in 1..write.len() {
        let mut connection = Connection::open(1000);
        connection.send(CLIENT, modbus(0, 3, &[0, 1], &[])).send(CLIENT, &write[..cut]);
        let before = connection.take();
        let frames = [before.clone(), connection.send(CLIENT, &write[cut..]).take()].concat();
        assert_eq!(engine.run(&frames).forwarded, before, "cut at {cut}");
    }
}

#[test]
fn damaged_messages_are_logged_alike_by_any_number_of_workers() {
    let random = &mut fastrand::Rng::with_seed(1);
    for protocol in [Sip, Mqtt, Snmp, Dhcp, Tftp, Ike, Modbus, Dnp3, Rfb] {
        let vocabulary = vocabulary(protocol);
        let mut frames = Vec::new();
        for port in 1000..1100 {
            let mut messages = vec![vocabulary[CLIENT][0].clone()];
            if protocol == Rfb {
                messages = [&[Vec::new()], &rfb_handshake()[..2 * random.usize(1..5)]].concat();
            }
            for side in [SERVER, CLIENT].repeat(2) {
                let mut message = random.choice(&vocabulary[side]).unwrap().clone();
                let at = random.usize(..message.len());
                message[at] = random.u8(..);
                message.truncate(random.usize(1..=2 * message.len()));
                messages.push(message);
            }
            if protocol.runs_over_udp() {
                frames.extend(datagrams(&messages.iter().map(Vec::as_slice).collect::<Vec<_>>()));
            } else {
                let mut connection = Connection::open(port);
                for (message, turn) in messages.iter().zip(0..) {
                    connection.send(turn % 2, message);
                }
                frames.extend(connection.close());
            }
        }
        let log = |workers| logger(protocol).with(|it| it.workers = workers).run(&frames).alerts;
        let alone = log(1);
        assert!(alone.len() >= 50, "{protocol:?} has too few records");
        assert!(alone == log(3), "{protocol:?}");
    }
}
