//! The tests that need interfaces each make them in a network namespace of their own.

mod forwarding;
mod lab;
mod opening;
mod refusals;
mod rings;
mod user;
mod xdp;
