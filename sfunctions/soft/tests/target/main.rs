//! The soft target, through its public interface.

mod absence;
mod capture;
mod classify;
mod device;
mod flood;
mod hostile;
mod transfer;
