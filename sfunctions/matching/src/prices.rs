//! What each kind of work takes off the allowance of a tenant's own rules. A unit is roughly a
//! nanosecond. Regexes have their prices in `pass_native::pcre2::Metered`.

/// Of a literal with the input, in a search for many.
pub(crate) const COMPARISON: usize = 8;
/// Of a literal, which is then sorted.
pub(crate) const OCCURRENCE: usize = 32;
/// A look at a rule's trigger, or the start of its evaluation.
pub(crate) const RULE: usize = 64;
pub(crate) const TEST: usize = 16;
/// Of a transform, or of base64.
pub(crate) const REWRITTEN_BYTE: usize = 2;
/// What commit will spend on it.
pub(crate) const FINDING: usize = 1024;

/// Commit searches its flow's for each. A finding's own price covers the first few.
#[inline]
pub(crate) fn variables(count: usize) -> usize {
    count.saturating_sub(4) * 256
}

/// A long literal may be compared at many places before it differs.
#[inline]
pub(crate) fn search(literal: usize, bytes: usize) -> usize {
    bytes * (1 + literal / 64) / 8
}
