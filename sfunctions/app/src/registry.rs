//! Every protocol, and every module that declares fields.

use crate::detect::if_text;
use crate::field::vocabularies;
use crate::parser::Opaque;
use crate::protocol::protocols;
use crate::{Protocols, dcerpc, dialogue, dns, http, smb, ssh, tls};

// `tcp(parser, its constructor, its probe)`, and the same for `udp`. The first probe to claim a flow
// wins, and one that waits for more bytes holds up those after it: so the surest come first.
protocols! {
    Tls "tls": tcp(tls::Tls, tls::Tls::new, |_, bytes| tls::probe(bytes));

    Smb "smb": tcp(smb::Smb, |_| Default::default(), |_, bytes| smb::probe(bytes));

    Dcerpc "dcerpc": tcp(Opaque, |_| Opaque, |_, bytes| dcerpc::probe(bytes))
        udp(Opaque, |_| Opaque, |_, _| Err(crate::detect::Miss::Never));

    Ssh "ssh": tcp(ssh::Ssh, ssh::Ssh::new, if_text(ssh::probe));

    Smtp "smtp": tcp(dialogue::Dialogue, |_| dialogue::Dialogue::smtp(), if_text(dialogue::probe_smtp));

    Ftp "ftp": tcp(dialogue::Dialogue, |_| dialogue::Dialogue::ftp(), if_text(dialogue::probe_ftp));

    Imap "imap": tcp(dialogue::Dialogue, |_| dialogue::Dialogue::imap(), if_text(dialogue::probe_imap));

    Http "http": tcp(http::Http, http::Http::new, if_text(http::probe));

    Dns "dns": tcp(dns::Stream, |_| Default::default(), dns::probe_stream)
        udp(dns::Datagrams, |_| Default::default(), |ports, bytes| dns::probe(ports, bytes, bytes.len()));
}

vocabularies! {
    Http: http::fields,
    Dns: dns,
    Tls: tls::fields,
    Ssh: ssh,
}

/// What a name in a rule stands for, where that is not just the protocol of that name.
pub(crate) const ALIASES: &[(&str, Protocols)] = &[("http1", Protocols::of(&[Protocol::Http]))];

/// Those whose parsers give [`Body::File`](crate::Body::File).
pub(crate) const FILE_CARRIERS: Protocols = Protocols::of(&[Protocol::Http]);
