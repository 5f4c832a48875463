//! The one frame that every protocol has over TCP. Its parser's caller begins it.

use crate::field::{Declaration, EITHER};
use crate::{Protocol, Protocols, Role};

pub(crate) const FIELDS: &[Declaration] = &[Declaration {
    id: "Stream",
    role: Role::Frame("stream"),
    protocols: Protocols::of(&Protocol::ALL),
    directions: EITHER,
}];

#[allow(non_upper_case_globals, reason = "it reads as a variant")]
pub(crate) mod names {
    use crate::Field;
    use crate::registry::Vocabulary;

    pub const Stream: Field = Field::at(Vocabulary::Stream, 0);

    impl Field {
        pub const Stream: Self = Stream;
    }
}
