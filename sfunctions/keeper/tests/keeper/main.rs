//! The keeper against a scripted target.

mod frames;
mod leases;
mod pinholes;
mod rig;
