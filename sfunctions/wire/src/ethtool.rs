//! What `ethtool` would say of an interface. One whose driver does not answer has nothing.

use std::ffi::CStr;
use std::iter;

use crate::interface::request_about;
use crate::socket::{Socket, checked};

const DRIVER_INFO: u32 = 0x03;
const STRINGS: u32 = 0x1b;
const STRING_COUNTS: u32 = 0x37;
const FEATURES: u32 = 0x3a;
const CHANNELS: u32 = 0x3c;
const FEATURE_NAMES: u32 = 4;
const NAME_WORDS: usize = 8;

/// The `question`, and the `more` words that the kernel has written behind it.
///
/// # Safety
/// They must be as many as the answer to that question takes.
unsafe fn ask(interface: &str, question: &[u32], more: usize) -> Option<Vec<u32>> {
    let socket = Socket::new(libc::AF_UNIX, libc::SOCK_DGRAM).ok()?;
    let mut words: Vec<u32> = question.iter().copied().chain(iter::repeat_n(0, more)).collect();
    let mut request = request_about(interface);
    request.ifr_ifru.ifru_data = words.as_mut_ptr().cast();
    // SAFETY: the request and its words outlive the call, and the caller vouches for their number.
    checked(unsafe { libc::ioctl(socket.raw(), libc::SIOCETHTOOL as _, &raw mut request) }).ok()?;
    Some(words.split_off(question.len()))
}

fn name(words: &[u32]) -> Option<String> {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_ne_bytes()).chain([0]).collect();
    Some(CStr::from_bytes_until_nul(&bytes).ok()?.to_str().ok()?.into())
}

pub(crate) fn driver(interface: &str) -> Option<String> {
    // SAFETY: an `ethtool_drvinfo` has 49 words.
    name(&unsafe { ask(interface, &[DRIVER_INFO], 48) }?[..NAME_WORDS])
}

pub(crate) fn receive_queues(interface: &str) -> Option<u32> {
    // SAFETY: an `ethtool_channels` has 9 words.
    match unsafe { ask(interface, &[CHANNELS], 8) }?[..] {
        [.., receive, _transmit, _other, combined] => Some(receive + combined),
        _ => None,
    }
}

/// By the names that `ethtool -K` takes: their numbers change from kernel to kernel.
pub(crate) fn features_in_use(interface: &str) -> Option<Vec<String>> {
    let [a, b, c, d, e, f, g, h] = (1u64 << FEATURE_NAMES).to_ne_bytes();
    let sets = [[a, b, c, d], [e, f, g, h]].map(u32::from_ne_bytes);
    // SAFETY: one set has one count. That is a constant of the kernel, and says how many names there
    // are, and how many bits in blocks of four words.
    let (names, blocks) = unsafe {
        let count = ask(interface, &[STRING_COUNTS, 0, sets[0], sets[1]], 1)?[0];
        let blocks = count.div_ceil(32);
        (
            ask(interface, &[STRINGS, FEATURE_NAMES, count], count as usize * NAME_WORDS)?,
            ask(interface, &[FEATURES, blocks], blocks as usize * 4)?,
        )
    };
    let is_active = |bit: usize| blocks[bit / 32 * 4 + 2] >> (bit % 32) & 1 != 0;
    let names = names.chunks(NAME_WORDS).enumerate();
    Some(names.filter(|&(bit, _)| is_active(bit)).filter_map(|(_, words)| name(words)).collect())
}
