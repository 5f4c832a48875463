//! The parsers as their caller sees them.

mod build;
mod flow;
mod http2_wire;
mod samples;
mod vocabulary;

mod calls;
mod detection;
mod dns;
mod events;
mod ftp;
mod http2;
mod http_bodies;
mod http_heads;
mod properties;
mod quic;
mod resources;
mod scripts;
mod sessions;
mod smtp;
mod tls;
mod units;
