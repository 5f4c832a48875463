//! The whole pipeline, from frames and rule text to alerts and forwarded frames.

mod harness;
mod random;
mod records;
mod rig;
mod wire;

mod actions;
mod applications;
mod bypass;
mod calls;
mod epochs;
mod files;
mod floods;
mod ftp;
mod handshakes;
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
