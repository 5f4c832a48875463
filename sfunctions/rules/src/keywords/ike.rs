//! IKE.

use pass_app::Field;
use pass_app::ike::ATTRIBUTES;

use super::buffers::field;
use super::fields::add;
use super::numbers::{compare, equal};
use super::{Keyword, valued};
use crate::Test;
use crate::draft::Draft;
use crate::problem::Outcome;
use crate::value::{choose, comparison, number};

pub(super) const KEYWORDS: &[Keyword] = &[
    field!(IkeInitSpi, ["ike.init_spi"], "The initiator's SPI in hex, to the server."),
    field!(IkeRespSpi, ["ike.resp_spi"], "The responder's SPI in hex, to the client."),
    field!(IkeVendor, ["ike.vendor"], "One vendor ID in hex, to the server. Repeats."),
    field!(IkeKeyExchange, ["ike.key_exchange_payload"], "The public key. Repeats."),
    field!(IkeNonce, ["ike.nonce_payload"], "The nonce. Repeats."),
    valued(
        &["ike.key_exchange_payload_length"],
        "COMPARISON",
        "The key's size.",
        |draft, value| add(draft, Field::IkeKeyExchange, Test::Size(comparison::<u32>(value)?)),
    ),
    valued(&["ike.nonce_payload_length"], "COMPARISON", "The nonce's size.", |draft, value| {
        add(draft, Field::IkeNonce, Test::Size(comparison::<u32>(value)?))
    }),
    valued(&["ike.exchtype"], "COMPARISON", "The exchange type.", |draft, value| {
        compare::<u8>(draft, Field::IkeExchangeType, value)
    }),
    valued(
        &["ike.chosen_sa_attribute"],
        "NAME=NUMBER",
        "The responder chose this `alg_enc`, `alg_auth`, `alg_prf` or `alg_dh`; in version 1 also \
         `alg_hash`, `sa_group_type`, `sa_group_order`, `sa_life_type`, `sa_life_duration`, \
         `sa_key_length` or `sa_field_size`.",
        chosen_attribute,
    ),
];

fn chosen_attribute(draft: &mut Draft, value: &str) -> Outcome {
    let (name, value) = value.split_once('=').ok_or("expected NAME=NUMBER")?;
    let (kind, value) = (choose(name.trim(), &ATTRIBUTES)?, number::<u32>(value)?);
    equal(draft, Field::IkeChosenAttribute, u64::from(kind) << 32 | u64::from(value))
}
