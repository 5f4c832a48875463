use std::collections::BTreeSet;

use pass_decode::Direction::{self, ToServer};
use pass_identify::{Application, LONGEST_TURN, Opening, by_host, by_opening, known};
use pass_protocol::applications::APPLICATIONS;

fn said(is_tcp: bool, port: u16, bytes: &[u8]) -> Option<&'static str> {
    let opening = Opening { is_tcp, ports: [40000, port], turns: vec![(ToServer, bytes.into())] };
    by_opening(&opening).map(|found| found.0.name())
}

#[test]
fn every_name_that_a_policy_may_use_can_be_told() {
    let told: BTreeSet<_> = known().into_iter().map(Application::name).chain(["ads"]).collect();
    assert_eq!(told, APPLICATIONS.iter().map(|it| it.0).collect());
}

#[test]
fn a_protocol_is_told_by_its_bytes_and_not_by_its_port() {
    let handshake = [b"\x13BitTorrent protocol".as_slice(), &[7; 48]].concat();
    assert_eq!(said(true, 443, &handshake), Some("bittorrent"));
    for port in [22, 53, 123, 443, 3389] {
        assert_eq!(
            [true, false].map(|is_tcp| said(is_tcp, port, &[0xfe; 99])),
            [None; 2],
            "{port}"
        );
    }
}

#[test]
fn a_host_name_tells_its_application() {
    let names = ["www.youtube.com", "ad.doubleclick.net", "example.com", "", &"é\0".repeat(999)];
    let found = names.map(|name| by_host(name).map(Application::category));
    assert_eq!(found, [Some("video"), Some("advertising"), None, None, None]);
}

#[test]
fn a_name_below_somebody_elses_domain_tells_nothing() {
    for (host, application) in [
        ("www.youtube.com.example.org", None),
        ("youtube.example.co.uk", None),
        ("www.netflix.com.example.net", None),
        ("www.youtube.com.dropbox.com", Some("dropbox")),
        ("www.youtube.co.uk", Some("youtube")),
        ("youtube.com", Some("youtube")),
        ("drive.google.com", Some("googledrive")),
    ] {
        assert_eq!(by_host(host).map(Application::name), application, "{host}");
    }
}

#[test]
fn any_bytes_are_survived_and_told_the_same_each_time() {
    for seed in 0..2000 {
        let chance = &mut fastrand::Rng::with_seed(seed);
        let ports =
            [chance.u16(..), [53, 443, 1194, 3478, 5060, chance.u16(..)][chance.usize(..6)]];
        let mut opening = Opening { is_tcp: chance.bool(), ports, turns: Vec::new() };
        for _ in 0..chance.usize(1..6) {
            let longest = [8, 80, 2 * LONGEST_TURN][chance.usize(..3)];
            let most = [1, 4, 255][chance.usize(..3)];
            let bytes = (0..chance.usize(1..longest)).map(|_| chance.u8(..=most)).collect();
            opening.turns.push((Direction::BOTH[chance.usize(..2)], bytes));
        }
        assert_eq!(by_opening(&opening), by_opening(&opening), "seed {seed}");
    }
}
