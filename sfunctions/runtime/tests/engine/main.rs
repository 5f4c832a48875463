//! The whole pipeline, from frames and rule text to alerts and forwarded frames.

mod harness;
mod random;
mod wire;

mod actions;
mod handshakes;
mod keywords;
mod properties;
mod state;
mod streams;
mod tenants;
