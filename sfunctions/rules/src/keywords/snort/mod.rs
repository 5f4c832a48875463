//! Snort's keywords: those that Suricata lacks, and those that mean something else there.

mod both;
mod three;
mod two;

use std::sync::LazyLock;

use foldhash::HashMap;

use super::Keyword;
use crate::dialect::Dialect::{self, Snort2, Snort3};

/// Each with its heading in the manual, and the dialects that have it.
pub(super) const FAMILIES: &[(&str, &[Keyword], &[Dialect])] = &[
    ("Both versions", both::KEYWORDS, &[Snort2, Snort3]),
    ("Snort 2", two::KEYWORDS, &[Snort2]),
    ("Snort 3", three::KEYWORDS, &[Snort3]),
];

/// Suricata's keywords that mean the same in Snort.
pub(super) const SHARED: &[(&str, &[Dialect])] = &[
    (
        "msg sid gid rev classtype priority metadata reference target tag flow detection_filter \
         byte_test byte_jump byte_extract byte_math base64_decode base64_data asn1 flags fragbits \
         fragoffset ipopts ip_proto sameip tos rpc ssl_state ssl_version dce_opnum dce_stub_data",
        &[Snort2, Snort3],
    ),
    (
        "content uricontent nocase offset depth distance within pcre pkt_data file_data threshold \
         http_method http_uri http_raw_uri http_raw_header http_cookie http_client_body \
         http_stat_code http_stat_msg id seq ack window itype icode icmp_id icmp_seq stream_size \
         ftpbounce dce_iface",
        &[Snort2],
    ),
];

type ByName = HashMap<&'static str, &'static Keyword>;

fn by_name(dialect: Dialect) -> ByName {
    let shared = SHARED.iter().filter(|(_, dialects)| dialects.contains(&dialect));
    let shared = shared.flat_map(|(names, _)| names.split(' '));
    let shared = shared.filter_map(|name| Some((name, *super::BY_NAME.get(name)?)));
    let own = FAMILIES.iter().filter(|(.., dialects)| dialects.contains(&dialect));
    let own = own.flat_map(|(_, keywords, _)| *keywords);
    let own = own.flat_map(|keyword| keyword.names.iter().map(move |&name| (name, keyword)));
    shared.chain(own).collect()
}

pub(super) static SNORT2: LazyLock<ByName> = LazyLock::new(|| by_name(Snort2));
pub(super) static SNORT3: LazyLock<ByName> = LazyLock::new(|| by_name(Snort3));
