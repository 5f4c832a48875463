//! The protocols, and the buffers that their parsers fill.

use pass_decode::Direction;

use crate::FileFacts;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Protocol {
    Http,
    Dns,
    Tls,
    Ssh,
    Smtp,
    Ftp,
    Smb,
    Dcerpc,
    Imap,
}

impl Protocol {
    pub const ALL: [Self; 9] = [
        Self::Http,
        Self::Dns,
        Self::Tls,
        Self::Ssh,
        Self::Smtp,
        Self::Ftp,
        Self::Smb,
        Self::Dcerpc,
        Self::Imap,
    ];

    /// As rules and EVE spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Http => "http",
            Self::Dns => "dns",
            Self::Tls => "tls",
            Self::Ssh => "ssh",
            Self::Smtp => "smtp",
            Self::Ftp => "ftp",
            Self::Smb => "smb",
            Self::Dcerpc => "dcerpc",
            Self::Imap => "imap",
        }
    }
}

const REQUEST: &[Direction] = &[Direction::ToServer];
const RESPONSE: &[Direction] = &[Direction::ToClient];
const EITHER: &[Direction] = &Direction::BOTH;

macro_rules! fields {
    ($($(#[$doc:meta])* $field:ident: $protocol:ident, $directions:ident;)+) => {
        /// A buffer that arrives whole. Numbers are big-endian bytes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Field {
            $($(#[$doc])* $field,)+
        }

        impl Field {
            /// Indexed by `field as usize`.
            pub const ALL: &[Self] = &[$(Self::$field,)+];

            pub fn protocol(self) -> Protocol {
                match self {
                    $(Self::$field => Protocol::$protocol,)+
                }
            }

            pub fn directions(self) -> &'static [Direction] {
                match self {
                    $(Self::$field => $directions,)+
                }
            }
        }
    };
}

fields! {
    HttpRequestLine: Http, REQUEST;
    HttpMethod: Http, REQUEST;
    HttpUri: Http, REQUEST;
    HttpUriRaw: Http, REQUEST;
    HttpProtocol: Http, EITHER;
    HttpResponseLine: Http, RESPONSE;
    HttpStatCode: Http, RESPONSE;
    HttpStatMsg: Http, RESPONSE;
    HttpStart: Http, EITHER;
    HttpHeader: Http, EITHER;
    HttpHeaderRaw: Http, EITHER;
    HttpHeaderNames: Http, EITHER;
    /// Once for each header.
    HttpRequestHeader: Http, REQUEST;
    /// Once for each header.
    HttpResponseHeader: Http, RESPONSE;
    HttpHost: Http, REQUEST;
    HttpHostRaw: Http, REQUEST;
    HttpUserAgent: Http, REQUEST;
    HttpCookie: Http, EITHER;
    HttpAccept: Http, REQUEST;
    HttpAcceptEnc: Http, REQUEST;
    HttpAcceptLang: Http, REQUEST;
    HttpReferer: Http, REQUEST;
    HttpConnection: Http, EITHER;
    HttpContentLen: Http, EITHER;
    HttpContentType: Http, EITHER;
    HttpLocation: Http, RESPONSE;
    HttpServer: Http, RESPONSE;
    /// Once for each question.
    DnsQuery: Dns, REQUEST;
    /// Two bytes, once for each question.
    DnsQueryType: Dns, REQUEST;
    /// Two bytes.
    DnsId: Dns, EITHER;
    /// One byte.
    DnsOpcode: Dns, EITHER;
    /// Two bytes, as on the wire.
    TlsVersion: Tls, EITHER;
    TlsSni: Tls, REQUEST;
    TlsRandom: Tls, EITHER;
    Ja3Hash: Tls, REQUEST;
    Ja3String: Tls, REQUEST;
    Ja3sHash: Tls, RESPONSE;
    Ja3sString: Tls, RESPONSE;
    /// Once for each certificate of the chain, in DER.
    TlsCerts: Tls, EITHER;
    /// Four bytes.
    TlsCertChainLen: Tls, EITHER;
    TlsCertSubject: Tls, EITHER;
    TlsCertIssuer: Tls, EITHER;
    TlsCertSerial: Tls, EITHER;
    TlsCertFingerprint: Tls, EITHER;
    SshProto: Ssh, EITHER;
    SshSoftware: Ssh, EITHER;
}

/// The number in a field, or in any other big-endian bytes.
pub fn big_endian<'a>(bytes: impl IntoIterator<Item = &'a u8>) -> u64 {
    bytes.into_iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FieldSet(u128);

impl FieldSet {
    pub const EMPTY: Self = Self(0);
    pub const ALL: Self = Self(u128::MAX);

    pub fn insert(&mut self, field: Field) {
        self.0 |= 1 << field as u8;
    }

    pub fn contains(self, field: Field) -> bool {
        self.0 >> field as u8 & 1 == 1
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn includes(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl FromIterator<Field> for FieldSet {
    fn from_iter<I: IntoIterator<Item = Field>>(fields: I) -> Self {
        Self(fields.into_iter().fold(0, |bits, field| bits | 1 << field as u8))
    }
}

/// A buffer that arrives in pieces and may be of any length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Body {
    /// An HTTP request body, de-chunked and decompressed.
    Request,
    /// An HTTP response body, de-chunked and decompressed, or one uploaded file.
    File,
}

/// What the loaded rules and outputs read. Parsers do not compute the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wanted {
    pub fields: FieldSet,
    pub request_bodies: bool,
    /// [`Body::File`], by direction.
    pub files: [bool; 2],
    /// What is asked of those files, besides their bytes.
    pub facts: FileFacts,
}

impl Wanted {
    pub const ALL: Self = Self {
        fields: FieldSet::ALL,
        request_bodies: true,
        files: [true; 2],
        facts: FileFacts::ALL,
    };

    pub fn union(self, other: Self) -> Self {
        Self {
            fields: self.fields.union(other.fields),
            request_bodies: self.request_bodies || other.request_bodies,
            files: [self.files[0] || other.files[0], self.files[1] || other.files[1]],
            facts: self.facts.union(other.facts),
        }
    }
}
