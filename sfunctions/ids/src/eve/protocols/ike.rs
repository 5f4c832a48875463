//! `ike`: each message.

use ipsec_parser::{
    IkePayloadType, IkeTransformAuthType, IkeTransformDHType, IkeTransformESNType,
    IkeTransformEncType, IkeTransformPRFType, NotifyType,
};
use pass_app::ike::*;
use pass_app::{Field, Protocol, big_endian};
use pass_decode::Direction;

use super::spelling::{hex, list, name};
use super::{Cadence, Format, unless_empty};
use crate::eve::{Exchange, Object};

pub(super) const FORMAT: Format = Format {
    protocol: Protocol::Ike,
    name: "ike",
    cadence: Cadence::Message,
    alert_fields: &[Field::IkeMessage],
    record_fields: &[],
    alert: members,
    records: |exchange| unless_empty(members(exchange)),
};

/// The names of version 1, each list from 1.
#[rustfmt::skip]
mod names {
    pub const EXCHANGES: &[&str] = &[
        "Base", "Identity Protection", "Authentication Only", "Aggressive", "Informational",
        "Transaction (Config Mode)",
    ];
    pub const PAYLOADS: &[&str] = &[
        "SecurityAssociation", "Proposal", "Transform", "KeyExchange", "Identification",
        "Certificate", "CertificateRequest", "Hash", "Signature", "Nonce", "Notification", "Delete",
        "VendorID", "", "SaKekPayload", "SaTekPayload", "KeyDownload", "SequenceNumber",
        "ProofOfPossession", "NatDiscovery", "NatOriginalAddress", "GroupAssociatedPolicy",
    ];
    pub const CIPHERS: &[&str] = &[
        "EncDesCbc", "EncIdeaCbc", "EncBlowfishCbc", "EncRc5R16B64Cbc", "EncTripleDesCbc",
        "EncCastCbc", "EncAesCbc", "EncCamelliaCbc",
    ];
    pub const HASHES: &[&str] =
        &["HashMd5", "HashSha", "HashTiger", "HashSha2_256", "HashSha2_384", "HashSha2_512"];
    pub const AUTHENTICATIONS: &[&str] = &[
        "AuthPreSharedKey", "AuthDssSignatures", "AuthRsaSignatures", "AuthEncryptionWithRsa",
        "AuthRevisedEncryptionWithRsa", "AuthReserved", "AuthReserved", "AuthReserved",
        "AuthEcdsaSha256", "AuthEcdsaSha384", "AuthEcdsaSha512",
    ];
    pub const GROUPS: &[&str] = &[
        "GroupDefault768BitModp", "GroupAlternate1024BitModpGroup", "GroupEc2nOnGp2p155",
        "GroupEc2nOnGp2p185", "GroupModp1536Bit", "GroupEc2nOverGf2p163", "GroupEc2nOverGf2p163",
        "GroupEc2nOverGf2p283", "GroupEc2nOverGf2p283", "GroupEc2nOverGf2p409",
        "GroupEc2nOverGf2p409", "GroupEc2nOverGf2p571", "GroupEc2nOverGf2p571", "GroupModp2048Bit",
        "GroupModp3072Bit", "GroupModp4096Bit", "GroupModp6144Bit", "GroupModp8192Bit",
        "GroupRandomEcp256", "GroupRandomEcp384", "GroupRandomEcp521",
        "GroupModp1024With160BitPrime", "GroupModp2048With224BitPrime",
        "GroupModp2048With256BitPrime", "GroupRandomEcp192", "GroupRandomEcp224",
        "GroupBrainpoolEcp224", "GroupBrainpoolEcp256", "GroupBrainpoolEcp384",
        "GroupBrainpoolEcp512",
    ];
    pub const LIFE_TYPES: &[&str] = &["LifeTypeSeconds", "LifeTypeKilobytes"];
}

/// Notifications below this are errors.
const FIRST_STATUS: u16 = 16384;

fn members(exchange: &Exchange) -> Object {
    let ike = exchange.latest().get(Field::IkeMessage).and_then(Message::parse).map(|message| {
        let own = if message.is_v1() { v1(message, exchange.direction) } else { v2(message) };
        own.with("version_major", message.version().0)
            .with("version_minor", message.version().1)
            .with("init_spi", hex(message.spis()[0], ""))
            .with("resp_spi", hex(message.spis()[1], ""))
            .with("message_id", message.id())
            .with("exchange_type", message.exchange())
    });
    Object::new().with("ike", ike)
}

fn v1(message: Message, direction: Direction) -> Object {
    let mut kinds: Vec<u8> = message.payloads().map(|(kind, _)| kind).collect();
    kinds.extend(message.is_encrypted().then_some(message.first_payload()));
    kinds.extend(message.transforms().take(1).flat_map(|_| [2, 3]));
    kinds.sort_unstable();
    kinds.dedup();
    let payloads = kinds.into_iter().map(|it| name(it, 1, names::PAYLOADS).unwrap_or("Unknown"));
    let exchange = name(message.exchange(), 32, &["Quick Mode", "New Group Mode"]).or(name(
        message.exchange(),
        1,
        names::EXCHANGES,
    ));

    let (key, nonce) = (message.key_exchanges().next(), message.all(NONCE).next());
    let transforms = || message.transforms().map(attributes);
    let sender = Object::new()
        .with("key_exchange_payload", key.map(|key| hex(key, "")))
        .with("key_exchange_payload_length", key.map(<[u8]>::len))
        .with("nonce_payload", nonce.map(|nonce| hex(nonce, "")))
        .with("nonce_payload_length", nonce.map(<[u8]>::len))
        .with("proposals", list(transforms().filter(|_| !message.may_choose())));
    let details = Object::new()
        .with("doi", message.all(ASSOCIATION).find_map(|body| body.get(..4)).map(big_endian))
        .with("encrypted_payloads", message.is_encrypted())
        .with(["client", "server"][direction as usize], sender)
        .with("vendor_ids", list(message.all(VENDOR).map(|id| hex(id, ""))));
    let chosen = transforms().next().filter(|_| message.may_choose());
    chosen
        .unwrap_or_default()
        .with("exchange_type_verbose", exchange.unwrap_or("Unknown Exchange Type"))
        .with("payload", list(payloads))
        .with("ikev1", details)
}

fn attributes(transform: impl Iterator<Item = (u16, u64)>) -> Object {
    transform.fold(Object::new(), |all, (kind, value)| {
        let Some((key, _)) = ATTRIBUTES.iter().find(|(_, known)| *known == kind) else {
            return all;
        };
        let names = match kind {
            1 => names::CIPHERS,
            2 => names::HASHES,
            3 => names::AUTHENTICATIONS,
            4 => names::GROUPS,
            11 => names::LIFE_TYPES,
            _ => &[],
        };
        all.with(key, name(value, 1, names).unwrap_or("Unknown")).with(&format!("{key}_raw"), value)
    })
}

fn v2(message: Message) -> Object {
    let kinds = message.payloads().map(|(kind, _)| kind).chain([0]);
    let notices = message.all(NOTIFY).filter_map(|body| body.get(2..4));
    let notices: Vec<_> = notices.map(|kind| NotifyType(big_endian(kind) as u16)).collect();
    let details = Object::new()
        .with("errors", notices.iter().filter(|kind| kind.0 < FIRST_STATUS).count())
        .with("notify", list(notices.iter().map(|kind| format!("{kind:?}"))));
    let chosen = message.proposals().take(message.may_choose().into());
    chosen
        .flat_map(Proposal::algorithms)
        .fold(Object::new(), |all, (kind, id)| match kind {
            CIPHER => all.with("alg_enc", format!("{:?}", IkeTransformEncType(id))),
            PRF => all.with("alg_prf", format!("{:?}", IkeTransformPRFType(id))),
            INTEGRITY => all.with("alg_auth", format!("{:?}", IkeTransformAuthType(id))),
            GROUP => all.with("alg_dh", format!("{:?}", IkeTransformDHType(id))),
            SEQUENCE_NUMBERS => all.with("alg_esn", format!("{:?}", IkeTransformESNType(id))),
            _ => all,
        })
        .with("role", if message.is_from_initiator() { "initiator" } else { "responder" })
        .with("payload", list(kinds.map(|kind| format!("{:?}", IkePayloadType(kind)))))
        .with("ikev2", details)
}
