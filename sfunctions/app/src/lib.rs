//! Application protocols: stream bytes in, the buffers that rules name out.
//!
//! [`detect_stream`] or [`detect_datagram`] names a flow's protocol, and a [`Parser`] then tells a
//! [`Sink`] what the flow holds. What it tells does not depend on how the stream was cut.

mod bytes;
mod config;
mod detect;
mod facts;
mod field;
mod layout;
mod line;
mod outlet;
mod parser;
mod protocol;
mod recent;
mod registry;
mod scratch;
mod script;
mod search;
mod sink;
mod skip;
mod stream;
mod transfers;
mod units;

mod dcerpc;
mod dhcp;
pub mod dnp3;
mod dns;
mod dns_response;
mod enip;
mod ftp;
mod http;
mod http2;
pub mod ike;
mod imap;
mod kerberos;
mod mime;
pub mod modbus;
pub mod mqtt;
mod nfs;
mod pgsql;
mod quic;
pub mod rfb;
mod sip;
mod smb;
mod smtp;
mod snmp;
mod ssh;
mod tftp;
mod tls;

pub use config::Config;
pub use detect::{Detection, detect_datagram, detect_datagram_going, detect_stream};
pub use dns_response::{DnsData, DnsRecord, DnsResponse};
pub use facts::{FileFact, FileFacts};
pub use field::{Body, Field, FieldSet, Role, Wanted, big_endian};
pub use ftp::{Transfer, may_start_ftp};
pub use kerberos::KerberosNames;
pub use parser::{Parser, Status};
pub use pass_protocol::Expectation;
pub use protocol::Protocols;
pub use registry::{Protocol, fields};
pub use script::Scripts;
pub use sink::Sink;
pub use skip::Skip;
