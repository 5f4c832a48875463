//! The whole pipeline, from frames and rule text to alerts and forwarded frames.

mod harness;
#[path = "../../../app/tests/app/http2_wire.rs"]
mod http2_wire;
mod random;
mod records;
mod rig;
mod wire;

mod actions;
mod applications;
mod bypass;
mod calls;
mod epochs;
mod events;
mod figures;
mod files;
mod floods;
mod ftp;
mod handshakes;
mod http2;
mod inline;
mod keywords;
mod overrides;
mod pinholes;
mod policies;
mod properties;
mod snort;
mod state;
mod streams;
mod tenants;
mod units;
