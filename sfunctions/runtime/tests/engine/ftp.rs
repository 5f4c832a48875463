//! FTP's data connections, which lie in other shares than their control connections.

use pass_protocol::tables::Tables;
use serde_json::json;

use crate::files::rules;
use crate::harness::{Engine, Frame};
use crate::wire::{CLIENT, Connection, SERVER};

const V4: [&str; 2] = ["10.0.0.1", "192.0.2.1"];
const V6: [&str; 2] = ["[2001:db8::1]", "[2001:db8::2]"];

/// Downloads the file `{port}.exe` through `port`. `said` announces that.
fn download(
    [client, server]: [&str; 2],
    (port, said): (u16, [&str; 2]),
    mut random: Option<&mut fastrand::Rng>,
) -> Vec<Frame> {
    let mut control =
        Connection::between(&format!("{client}:{}", port + 1000), &format!("{server}:21"), None);
    let mut say = |lines: &[(usize, &str)]| {
        for &(side, line) in lines {
            match &mut random {
                Some(random) => control.send_mangled(side, line.as_bytes(), random),
                None => _ = control.send(side, line),
            }
        }
        control.take()
    };
    let mut frames = say(&[(SERVER, "220 a\r\n"), (CLIENT, "USER a\r\n"), (SERVER, "230 b\r\n")]);
    frames.extend(say(&[(CLIENT, said[0]), (SERVER, said[1])]));
    let (mut data, sender) = match said[1].starts_with("22") {
        true => (
            Connection::between(&format!("{client}:50000"), &format!("{server}:{port}"), None),
            SERVER,
        ),
        false => (
            Connection::between(&format!("{server}:20"), &format!("{client}:{port}"), None),
            CLIENT,
        ),
    };
    frames.extend(data.take());
    frames.extend(say(&[(CLIENT, &format!("RETR {port}.exe\r\n"))]));
    frames.extend(data.send(sender, "MZ evil").close());
    frames
}

fn each_mode(mut random: Option<&mut fastrand::Rng>) -> Vec<Frame> {
    let modes = [
        (V4, (2049, ["PASV\r\n", "227 Passive (192,0,2,1,8,1)\r\n"])),
        (V4, (2050, ["PORT 10,0,0,1,8,2\r\n", "200 c\r\n"])),
        (V6, (2051, ["EPSV\r\n", "229 Passive (|||2051|)\r\n"])),
        (V6, (2052, ["EPRT |2|2001:db8::1|2052|\r\n", "200 c\r\n"])),
    ];
    modes
        .into_iter()
        .flat_map(|(hosts, said)| download(hosts, said, random.as_deref_mut()))
        .collect()
}

/// Lets only port 21 through.
fn firewall(rules: &str) -> Engine {
    let chain = json!([{"function": "sfw"}, {"function": "ids", "mode": "inline"}]);
    let document: Tables = serde_json::from_value(json!({"format": 1, "entries": [
        {"fid": 0, "priority": 1, "match": {"protocol": 6, "serverPorts": [21, 21]}, "chain": chain},
        {"fid": 1, "priority": 2, "chain": [{"function": "pfw", "action": "deny"}]},
    ]}))
    .unwrap();
    Engine { document, ..Engine::new(rules) }
}

#[test]
fn a_transfer_is_named_whatever_the_workers_and_the_cutting() {
    let text = rules(
        "alert ftp-data",
        &[r#"ftpdata_command:retr; fileext:"exe"; file.data; content:"evil";"#],
    );
    for seed in 0..8 {
        let frames = each_mode(Some(&mut fastrand::Rng::with_seed(seed)).filter(|_| seed > 0));
        let run = |workers| Engine::new(&text).with(|it| it.workers = workers).run(&frames).alerts;
        let alerts = run(1);
        let names: Vec<_> = alerts.iter().map(|alert| &alert["ftp_data"]["filename"]).collect();
        assert_eq!(names, ["2049.exe", "2050.exe", "2051.exe", "2052.exe"], "seed {seed}");
        assert_eq!(run(4), alerts);
    }
}

#[test]
fn the_firewall_lets_announced_connections_through_and_they_are_inspected() {
    let frames = each_mode(None);
    let run = firewall(&rules("alert ftp-data", &[r#"file.data; content:"evil";"#])).run(&frames);
    assert_eq!(run.sids(), [1; 4]);
    assert!(run.forwarded == frames);
}

#[test]
fn a_bounce_alerts_and_opens_nothing() {
    let frames = download(V4, (2050, ["PORT 10,0,0,9,8,2\r\n", "200 c\r\n"]), None);
    let run = firewall(&rules("alert tcp", &["ftpbounce;"])).run(&frames);
    assert_eq!((run.sids(), run.count("app.ftp.refused_pinholes")), (vec![1], 1));
    // The data connection's handshake, its bytes and its close.
    assert_eq!(frames.len() - run.forwarded.len(), 7);
}

#[test]
fn a_repeated_handshake_does_not_hide_a_later_transfer() {
    let mut frames = download(V4, (2049, ["PASV\r\n", "227 Passive (192,0,2,1,8,1)\r\n"]), None);
    // The SYN-ACK again, after the login.
    frames.insert(6, frames[1].clone());
    assert_eq!(
        Engine::new(&rules("alert ftp-data", &["ftpdata_command:retr;"])).run(&frames).sids(),
        [1]
    );
}
