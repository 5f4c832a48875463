//! SIP.

use super::Keyword;
use super::buffers::field;

pub(super) const KEYWORDS: &[Keyword] = &[
    field!(SipRequestLine, ["sip.request_line"], "The request line."),
    field!(SipMethod, ["sip.method"], "The method."),
    field!(SipUri, ["sip.uri"], "The request's URI."),
    field!(SipProtocol, ["sip.protocol"], "The version, such as `SIP/2.0`."),
    field!(SipResponseLine, ["sip.response_line"], "The status line."),
    field!(SipStatCode, ["sip.stat_code"], "The status code."),
    field!(SipStatMsg, ["sip.stat_msg"], "The reason phrase."),
];
