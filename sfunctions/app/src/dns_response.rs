//! A DNS response in full, for its record. Track only copies it, and it is read when that is written.

use std::net::IpAddr;

use crate::bytes::Reader;
use crate::dns::read_name;

const HEADER: usize = 12;
/// Two bytes can point at a long name, so what a message may grow to is bounded.
const MOST_TEXT: usize = 64 << 10;
const MOST_RECORDS: usize = 1024;

/// As much as is well formed.
#[derive(Debug, Default)]
pub struct DnsResponse<'a> {
    pub id: u16,
    pub flags: u16,
    /// The name and type of the first.
    pub question: Option<(Vec<u8>, u16)>,
    pub answers: Vec<DnsRecord<'a>>,
    pub authorities: Vec<DnsRecord<'a>>,
    /// Records are left out, being malformed or beyond the limits.
    pub is_partial: bool,
}

#[derive(Debug)]
pub struct DnsRecord<'a> {
    pub name: Vec<u8>,
    pub kind: u16,
    pub ttl: u32,
    pub data: DnsData<'a>,
}

#[derive(Debug)]
pub enum DnsData<'a> {
    Address(IpAddr),
    Name(Vec<u8>),
    /// Each string of a TXT record is a record of its own.
    Text(&'a [u8]),
    /// The numbers are serial, refresh, retry, expire and minimum.
    Soa {
        server: Vec<u8>,
        mailbox: Vec<u8>,
        numbers: [u32; 5],
    },
    Srv {
        priority: u16,
        weight: u16,
        port: u16,
        target: Vec<u8>,
    },
    Sshfp {
        algorithm: u8,
        kind: u8,
        fingerprint: &'a [u8],
    },
    Other,
}

struct Cursor<'a> {
    message: &'a [u8],
    at: usize,
    text: usize,
    records: usize,
}

impl<'a> DnsResponse<'a> {
    pub fn read(message: &'a [u8]) -> Option<Self> {
        let words = message.first_chunk::<HEADER>()?.as_chunks().0;
        let [id, flags, questions, answers, authorities] =
            std::array::from_fn(|index| u16::from_be_bytes(words[index]));
        let mut response = Self { id, flags, ..Self::default() };
        let mut cursor = Cursor { message, at: HEADER, text: 0, records: 0 };
        let mut read_sections = || {
            for _ in 0..questions {
                let question = cursor.owner()?;
                response.question.get_or_insert(question);
            }
            (0..answers).try_for_each(|_| cursor.record(&mut response.answers))?;
            (0..authorities).try_for_each(|_| cursor.record(&mut response.authorities))
        };
        let is_partial = read_sections().is_none();
        Some(Self { is_partial, ..response })
    }
}

impl<'a> Cursor<'a> {
    fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        let bytes = self.message.get(self.at..self.at + len)?;
        self.at += len;
        Some(bytes)
    }

    fn word(&mut self) -> Option<u16> {
        Some(u16::from_be_bytes(*self.take(2)?.first_chunk()?))
    }

    fn long(&mut self) -> Option<u32> {
        Some(u32::from_be_bytes(*self.take(4)?.first_chunk()?))
    }

    fn spend(&mut self, records: usize, text: usize) -> Option<()> {
        (self.records, self.text) = (self.records + records, self.text + text);
        (self.records <= MOST_RECORDS && self.text <= MOST_TEXT).then_some(())
    }

    fn name(&mut self) -> Option<Vec<u8>> {
        let mut name = Vec::new();
        self.at = read_name(self.message, self.at, &mut name)?;
        self.spend(0, name.len()).map(|()| name)
    }

    /// The name and type with which questions and records begin.
    fn owner(&mut self) -> Option<(Vec<u8>, u16)> {
        let (name, kind, _class) = (self.name()?, self.word()?, self.word()?);
        self.spend(1, 0).map(|()| (name, kind))
    }

    fn record(&mut self, section: &mut Vec<DnsRecord<'a>>) -> Option<()> {
        const TXT: u16 = 16;
        let ((name, kind), ttl, len) = (self.owner()?, self.long()?, self.word()?);
        let (start, bytes) = (self.at, self.take(len.into())?);
        if kind == TXT {
            let mut strings = Reader(bytes);
            while let Some(string) = strings.vector(1) {
                self.spend(1, name.len())?;
                section.push(DnsRecord {
                    name: name.clone(),
                    kind,
                    ttl,
                    data: DnsData::Text(string),
                });
            }
        } else {
            self.at = start;
            let data = self.data(kind, bytes).unwrap_or(DnsData::Other);
            section.push(DnsRecord { name, kind, ttl, data });
        }
        self.at = start + bytes.len();
        Some(())
    }

    fn data(&mut self, kind: u16, bytes: &'a [u8]) -> Option<DnsData<'a>> {
        Some(match (kind, bytes) {
            (1, _) => DnsData::Address(<[u8; 4]>::try_from(bytes).ok()?.into()),
            (28, _) => DnsData::Address(<[u8; 16]>::try_from(bytes).ok()?.into()),
            // NS, CNAME and PTR.
            (2 | 5 | 12, [_, ..]) => DnsData::Name(self.name()?),
            // MX.
            (15, [_, _, _, ..]) => DnsData::Name(self.word().and_then(|_| self.name())?),
            // NULL.
            (10, _) => DnsData::Text(bytes),
            (6, [_, ..]) => DnsData::Soa {
                server: self.name()?,
                mailbox: self.name()?,
                numbers: [self.long()?, self.long()?, self.long()?, self.long()?, self.long()?],
            },
            (33, [_, ..]) => DnsData::Srv {
                priority: self.word()?,
                weight: self.word()?,
                port: self.word()?,
                target: self.name()?,
            },
            (44, &[algorithm, kind, ref fingerprint @ ..]) => {
                DnsData::Sshfp { algorithm, kind, fingerprint }
            }
            _ => return None,
        })
    }
}
