//! SNMP, DHCP and RFB.

use pass_app::Field;

use super::buffers::field;
use super::numbers::compare;
use super::{Keyword, valued};
use crate::value::choose;

pub(super) const KEYWORDS: &[Keyword] = &[
    valued(&["snmp.version"], "COMPARISON", "1, 2 (for 2c) or 3.", |draft, value| {
        compare::<u32>(draft, Field::SnmpVersion, value)
    }),
    valued(&["snmp.pdu_type"], "COMPARISON", "0 (GetRequest) to 8 (Report).", |draft, value| {
        compare::<u32>(draft, Field::SnmpPduType, value)
    }),
    field!(SnmpCommunity, ["snmp.community"], "The community, in versions 1 and 2c."),
    field!(SnmpUsm, ["snmp.usm"], "The user name, in version 3."),
    valued(&["dhcp.leasetime"], "COMPARISON", "The lease, in seconds.", |draft, value| {
        compare::<u64>(draft, Field::DhcpLeaseTime, value)
    }),
    valued(&["dhcp.renewal_time"], "COMPARISON", "Its renewal time.", |draft, value| {
        compare::<u64>(draft, Field::DhcpRenewalTime, value)
    }),
    valued(&["dhcp.rebinding_time"], "COMPARISON", "Its rebinding time.", |draft, value| {
        compare::<u64>(draft, Field::DhcpRebindingTime, value)
    }),
    field!(RfbName, ["rfb.name"], "The desktop's name."),
    valued(&["rfb.sectype"], "COMPARISON", "The security type that was chosen.", |draft, value| {
        compare::<u32>(draft, Field::RfbSecurityType, value)
    }),
    valued(&["rfb.secresult"], "ok|fail|toomany|unknown", "Its result.", |draft, value| {
        let results = [("ok", "0"), ("fail", "1"), ("toomany", "2"), ("unknown", ">2")];
        compare::<u32>(draft, Field::RfbSecurityResult, choose(value, &results)?)
    }),
];
