//! Every target.

mod capture;
mod conversation;
mod lists;
mod packets;
mod ring;
mod rules;
mod tables;
mod wire;

use conversation::Family;
pub use conversation::records_of_seeds;

pub struct Target {
    pub name: &'static str,
    pub run: fn(&[u8]),
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: &[Target] = &[
    Target { name: "capture", run: capture::run, seeds: capture::seeds },
    Target { name: "packets", run: packets::run, seeds: packets::seeds },
    Target { name: "web", run: conversation::run, seeds: || Family::Web.seeds() },
    Target { name: "handshakes", run: conversation::run, seeds: || Family::Handshakes.seeds() },
    Target { name: "mail", run: conversation::run, seeds: || Family::Mail.seeds() },
    Target { name: "sharing", run: conversation::run, seeds: || Family::Sharing.seeds() },
    Target { name: "devices", run: conversation::run, seeds: || Family::Devices.seeds() },
    Target { name: "rules", run: rules::run, seeds: rules::seeds },
    Target { name: "lists", run: lists::run, seeds: lists::seeds },
    Target { name: "tables", run: tables::run, seeds: tables::seeds },
    Target { name: "wire", run: wire::run, seeds: wire::seeds },
    Target { name: "ring", run: ring::run, seeds: ring::seeds },
];
