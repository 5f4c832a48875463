//! Questions and their answers. Traffic is made, and real runs are done, as in the runtime's tests.

#[allow(dead_code)]
#[path = "../../../runtime/tests/engine/harness.rs"]
mod harness;
#[allow(dead_code)]
#[path = "../../../runtime/tests/engine/random.rs"]
mod random;
#[allow(dead_code)]
#[path = "../../../runtime/tests/engine/wire.rs"]
mod wire;

mod agreement;
mod bytes;
mod commit;
mod flows;
mod policies;
mod question;
