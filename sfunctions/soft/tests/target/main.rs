//! The soft target, through its public interface.

mod capture;
mod classify;
mod device;
mod flood;
mod hostile;
mod transfer;
