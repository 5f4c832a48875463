//! What other engines know and PASS does not. A rule that uses any of it is rejected by name.

pub(crate) const ACTIONS: &[&str] = &["log", "sdrop", "react", "rewrite", "activate", "dynamic"];

pub(crate) const PROTOCOLS: &[&str] = &["bittorrent-dht", "ntp", "rdp", "telnet"];

/// A reason, and the keywords that share it. A `*` at the end stands for any text.
pub(super) const KEYWORDS: &[(&str, &str)] = &[
    (
        "rules cannot match checksums",
        "ipv4-csum tcpv4-csum tcpv6-csum udpv4-csum udpv6-csum icmpv4-csum icmpv6-csum",
    ),
    ("there is no map of countries: use `iprep` with a list of prefixes", "geoip"),
    ("rules cannot run scripts", "lua luajit"),
    ("captures are not stored", "flowvar pktvar"),
    ("certificates are not stored", "tls.store tls_store"),
    ("packets are never changed or marked", "replace nfq_set_mark"),
    ("rules cannot change how a flow is inspected", "config"),
    (
        "Snort's parsers provide it, and these do not",
        "cip_attribute cip_class cip_conn_path_class cip_instance cip_req cip_rsp cip_status \
         cvs file_type gtp_* s7commplus_* iec104_* vba_data http_param http_encode \
         http_trailer http_raw_trailer http_num_* http_max_* http_version_match http_header_test \
         http_trailer_test",
    ),
    (
        "Snort's searches by hash or for personal data are not built",
        "md5 sha256 sha512 protected_content sd_pattern",
    ),
    (
        "it needs Snort's own modules or responses",
        "so soid stream_reassemble resp react session logto",
    ),
];

pub(super) fn reason(keyword: &str) -> Option<&'static str> {
    let covers = |name: &str| match name.strip_suffix('*') {
        Some(prefix) => keyword.starts_with(prefix),
        None => keyword == name,
    };
    KEYWORDS.iter().find(|(_, names)| names.split(' ').any(covers)).map(|&(reason, _)| reason)
}
