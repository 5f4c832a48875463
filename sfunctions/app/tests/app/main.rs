//! The parsers as their caller sees them.

mod build;
mod flow;
mod samples;

mod calls;
mod detection;
mod dns;
mod ftp;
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
