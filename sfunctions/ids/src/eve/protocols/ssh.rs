//! `ssh`: the banners and the HASSH fingerprints of a connection.

use pass_app::{Field, Protocol};
use pass_track::Fields;

use super::{Cadence, Format};
use crate::eve::{Exchange, Object, text};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Ssh,
    name: "ssh",
    cadence: Cadence::Transaction,
    alert_fields: &[Field::SshProto, Field::SshSoftware],
    record_fields: &[
        Field::SshHassh,
        Field::SshHasshString,
        Field::SshHasshServer,
        Field::SshHasshServerString,
    ],
    alert: members,
    records: |exchange| vec![Object::new().with("tx_id", exchange.id).and(members(exchange))],
};

fn members(exchange: &Exchange) -> Object {
    let hassh = |hash, string| exchange.texts(&[("hash", hash), ("string", string)]);
    let client =
        peer(&exchange.request).with("hassh", hassh(Field::SshHassh, Field::SshHasshString));
    let server = peer(&exchange.response)
        .with("hassh", hassh(Field::SshHasshServer, Field::SshHasshServerString));
    Object::new().with("ssh", Object::new().with("client", client).with("server", server))
}

fn peer(fields: &Fields) -> Object {
    Object::new()
        .with("proto_version", fields.get(Field::SshProto).map(text))
        .with("software_version", fields.get(Field::SshSoftware).map(text))
}
