//! The settings that a target shares with its engine. The agent copies them into a hardware one.

use pass_decode::{SECOND, Time};
use serde_json::{Value, json};

use super::Engine;

fn milliseconds(time: Time) -> u64 {
    time / (SECOND / 1000)
}

/// The `target` of `status`.
pub fn as_json(Engine { cli, settings, device, .. }: &Engine) -> Value {
    let config = device.runtime.target_config();
    let (tcp, other) = (config.tcp_timeouts, config.other_timeouts);
    json!({
        "name": cli.target,
        "deadline": settings.live.deadline.as_millis() as u64,
        "grace": milliseconds(config.grace),
        "tcpTimeouts": {
            "new": milliseconds(tcp.new),
            "established": milliseconds(tcp.established),
            "closed": milliseconds(tcp.closed),
        },
        "otherTimeouts": {
            "new": milliseconds(other.new),
            "established": milliseconds(other.established),
        },
        "verifyChecksums": config.verify_checksums,
        "vxlanPorts": config.decode.vxlan_ports,
        "genevePorts": config.decode.geneve_ports,
        "teredoPorts": config.decode.teredo_ports,
        "flows": settings.target_flows,
        "linkMtu": cli.link.as_deref().and_then(|name| pass_wire::Link::mtu(name).ok()),
    })
}
