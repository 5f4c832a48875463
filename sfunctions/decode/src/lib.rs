//! Parse: frames in, IP packets out.

mod packet;

pub use packet::*;
