//! Who logs in, from the security blob of a session setup.

use kerberos_parser::krb5::ApReq;
use memchr::memmem;
use x509_parser::asn1_rs::FromDer;

use super::text;
use crate::layout::Layout;
use crate::outlet::Outlet;
use crate::{Field, Sink};

const NTLMSSP_AUTHENTICATE: &[u8] = b"NTLMSSP\0\x03\0\0\0";
/// The end of Kerberos's OID, and the token type of an AP-REQ.
const KERBEROS_REQUEST: &[u8] = b"\xf7\x12\x01\x02\x02\x01\x00";
const UNICODE: u64 = 1;
const HAS_VERSION: u64 = 0x200_0000;
/// A blob has one, but a decoy must not hide it.
const MOST_TOKENS: usize = 4;

/// Tokens come bare or wrapped in SPNEGO, so they are found by their signatures.
pub(super) fn read(blob: &[u8], out: &mut Outlet<impl Sink>) {
    for (count, at) in memmem::find_iter(blob, NTLMSSP_AUTHENTICATE).enumerate() {
        if count == MOST_TOKENS || ntlm(Layout::little(&blob[at..]), out).is_none() {
            out.event(Field::SmbMalformedNtlmssp);
        }
        if count == MOST_TOKENS {
            break;
        }
    }
    if out.wants(Field::SmbKerberosRealm)
        && let Some(at) = memmem::find(blob, KERBEROS_REQUEST)
        && let Ok((_, request)) = ApReq::from_der(&blob[at + KERBEROS_REQUEST.len()..])
    {
        out.give(Field::SmbKerberosRealm, request.ticket.realm.0.as_bytes());
        for part in &request.ticket.sname.name_string {
            out.give(Field::SmbKerberosService, part.as_bytes());
        }
    }
}

fn ntlm(token: Layout, out: &mut Outlet<impl Sink>) -> Option<()> {
    let flags = token.number(60, 4)?;
    for (field, at) in
        [(Field::SmbNtlmDomain, 28), (Field::SmbNtlmUser, 36), (Field::SmbNtlmHost, 44)]
    {
        let name = match token.size(at, 2)? {
            0 => &[],
            len => token.slice(token.size(at + 4, 4)?, len)?,
        };
        // Some clients write UTF-16 whatever their flags say.
        out.give(field, &text(name, flags & UNICODE != 0 || name.get(1) == Some(&0)));
    }
    if flags & HAS_VERSION != 0 {
        out.give(Field::SmbNtlmVersion, token.slice(64, 8)?);
    }
    Some(())
}
