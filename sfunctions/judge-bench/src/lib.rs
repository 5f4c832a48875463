//! What the benches of the FPGA's parts share: the layers that a frame has, by the real decoder.

pub mod front;
pub mod layer;
