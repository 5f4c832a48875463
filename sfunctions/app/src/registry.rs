//! Every protocol, and every module that declares fields.

use crate::detect::if_text;
use crate::field::vocabularies;
use crate::http2;
use crate::protocol::protocols;
use crate::stream;
use crate::units::{Datagrams, Packed, Stream};
use crate::{Protocols, dcerpc, dns, ftp, http, imap, smb, smtp, ssh, tls};
use crate::{dhcp, dnp3, enip, ike, modbus, mqtt, pgsql, rfb, sip, snmp, tftp};
use crate::{kerberos, nfs, quic};

// `tcp(parser, its constructor, its probe)`, and the same for `udp`. The first probe to claim a flow
// wins, and one that waits for more bytes holds up those after it: so the surest come first.
protocols! {
    Tls "tls": tcp(tls::Tls, tls::Tls::new, |_, bytes| tls::probe(bytes));

    Smb "smb": tcp(smb::Smb, |_| Default::default(), |_, bytes| smb::probe(bytes));

    Http2 "http2": tcp(http2::Http2, http2::Http2::new, |_, bytes| http2::probe(bytes));

    Dcerpc "dcerpc": tcp(dcerpc::Stream, |_| Default::default(), |_, bytes| dcerpc::probe(bytes))
        udp(dcerpc::Datagrams, |_| Default::default(), |_, bytes| dcerpc::probe_datagram(bytes));

    Krb5 "krb5": tcp(Stream<kerberos::Kerberos<4>>, |_| Default::default(), |_, bytes| kerberos::probe_stream(bytes))
        udp(Datagrams<kerberos::Kerberos<0>>, |_| Default::default(), |_, bytes| kerberos::probe(bytes));

    // Its request for TLS is shorter than the start of an RPC call.
    Pgsql "pgsql": tcp(pgsql::Pgsql, |_| Default::default(), |_, bytes| pgsql::probe(bytes));

    Nfs "nfs": tcp(nfs::Stream, |_| Default::default(), nfs::probe_stream)
        udp(nfs::Datagrams, |_| Default::default(), nfs::probe);

    Dnp3 "dnp3": tcp(Stream<dnp3::Dnp3>, |_| Default::default(), |_, bytes| dnp3::probe(bytes))
        udp(Packed<dnp3::Dnp3>, |_| Default::default(), |_, bytes| dnp3::probe(bytes));

    Ssh "ssh": tcp(ssh::Ssh, ssh::Ssh::new, if_text(ssh::probe));

    Smtp "smtp": tcp(smtp::Smtp, |_| Default::default(), if_text(smtp::probe));

    Ftp "ftp": tcp(ftp::Ftp, |_| Default::default(), if_text(ftp::probe));

    FtpData "ftp-data": tcp(ftp::Data, |_| Default::default(), |_, _| Err(crate::detect::Miss::Never));

    Imap "imap": tcp(imap::Imap, |_| Default::default(), if_text(imap::probe));

    Rfb "rfb": tcp(Stream<rfb::Rfb>, |_| Default::default(), |_, bytes| rfb::probe(bytes));

    Sip "sip": tcp(Stream<sip::Sip<true>>, |_| Default::default(), |_, bytes| sip::probe(bytes))
        udp(Datagrams<sip::Sip<false>>, |_| Default::default(), |_, bytes| sip::probe(bytes));

    Http "http": tcp(http::Http, http::Http::new, if_text(http::probe));

    Mqtt "mqtt": tcp(Stream<mqtt::Mqtt>, |_| Default::default(), mqtt::probe);

    Quic "quic": udp(quic::Quic, |_| Default::default(), |_, bytes| quic::probe(bytes));

    Dns "dns": tcp(dns::Stream, |_| Default::default(), dns::probe_stream)
        udp(dns::Datagrams, |_| Default::default(), |ports, bytes| dns::probe(ports, bytes, bytes.len()));

    Enip "enip": tcp(Stream<enip::Enip>, |_| Default::default(), enip::probe)
        udp(Packed<enip::Enip>, |_| Default::default(), enip::probe);

    Modbus "modbus": tcp(Stream<modbus::Modbus>, |_| Default::default(), modbus::probe);

    Dhcp "dhcp": udp(Datagrams<dhcp::Dhcp>, |_| Default::default(), |_, bytes| dhcp::probe(bytes));

    Snmp "snmp": udp(Datagrams<snmp::Snmp>, |_| Default::default(), |_, bytes| snmp::probe(bytes));

    Tftp "tftp": udp(Datagrams<tftp::Tftp>, |_| Default::default(), |_, bytes| tftp::probe(bytes));

    Ike "ike": udp(Datagrams<ike::Ike>, |_| Default::default(), ike::probe);
}

vocabularies! {
    Stream: stream,
    Http: http::fields,
    Dcerpc: dcerpc,
    Smb: smb,
    Krb5: kerberos,
    Nfs: nfs,
    Http2: http2::fields,
    Dns: dns,
    Sip: sip,
    Mqtt: mqtt,
    Snmp: snmp,
    Dhcp: dhcp,
    Tftp: tftp,
    Ike: ike,
    Modbus: modbus,
    Dnp3: dnp3,
    Enip: enip,
    Rfb: rfb,
    Tls: tls::fields,
    Ssh: ssh,
    Smtp: smtp::fields,
    Ftp: ftp,
    Quic: quic,
}

/// What a name in a rule stands for, where that is not just the protocol of that name.
pub(crate) const ALIASES: &[(&str, Protocols)] = &[
    ("http", Protocols::of(&[Protocol::Http, Protocol::Http2])),
    ("http1", Protocols::of(&[Protocol::Http])),
    ("ikev2", Protocols::of(&[Protocol::Ike])),
];

/// Those whose parsers give [`Body::File`](crate::Body::File).
pub(crate) const FILE_CARRIERS: Protocols = Protocols::of(&[
    Protocol::Http,
    Protocol::Http2,
    Protocol::Smb,
    Protocol::Nfs,
    Protocol::Smtp,
    Protocol::FtpData,
]);
