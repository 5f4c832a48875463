//! `ssh`: the banners of a connection.

use pass_app::{Field, Protocol};
use pass_track::Fields;

use super::{Cadence, Format};
use crate::eve::{Exchange, Object, text};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Ssh,
    name: "ssh",
    cadence: Cadence::Transaction,
    alert_fields: &[Field::SshProto, Field::SshSoftware],
    record_fields: &[],
    alert: members,
    records: |exchange| vec![Object::new().with("tx_id", exchange.id).and(members(exchange))],
};

fn members(exchange: &Exchange) -> Object {
    let (client, server) = (peer(&exchange.request), peer(&exchange.response));
    Object::new().with("ssh", Object::new().with("client", client).with("server", server))
}

fn peer(fields: &Fields) -> Object {
    Object::new()
        .with("proto_version", fields.get(Field::SshProto).map(text))
        .with("software_version", fields.get(Field::SshSoftware).map(text))
}
