//! nDPI's detection module. It serves one thread at a time, so each thread makes its own when it needs one.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_uint, c_void};
use std::ptr::NonNull;
use std::sync::Mutex;

use crate::Application;
use crate::packets::Packets;

/// Where PASS has a shorter name, or one for several.
const RENAMED: [(&str, &str); 4] =
    [("ftp_control", "ftp"), ("smbv1", "smb"), ("smbv23", "smb"), ("dce_rpc", "dcerpc")];
const LONGEST_HOST: usize = 255;

unsafe extern "C" {
    fn pass_ndpi_new() -> *mut c_void;
    fn pass_ndpi_dissect(
        module: *mut c_void,
        packets: *const u8,
        lengths: *const u16,
        count: usize,
        found: &mut [u16; 2],
    );
    fn pass_ndpi_host(module: *mut c_void, host: *mut u8, len: c_uint, is_ad: &mut bool) -> u16;
    fn ndpi_get_num_supported_protocols(module: *mut c_void) -> c_uint;
    fn ndpi_get_proto_name(module: *mut c_void, id: u16) -> *const c_char;
    fn ndpi_exit_detection_module(module: *mut c_void);
}

/// Making a module also sets up what all of them share.
static MAKING: Mutex<()> = Mutex::new(());

pub(crate) struct Module {
    raw: NonNull<c_void>,
    /// By nDPI's number.
    applications: Vec<Option<Application>>,
}

pub(crate) fn with_module<R>(call: impl FnOnce(&mut Module) -> R) -> R {
    thread_local!(static MODULE: RefCell<Module> = RefCell::new(Module::new()));
    MODULE.with_borrow_mut(call)
}

fn application_named(theirs: &CStr) -> Option<Application> {
    let name = theirs.to_str().ok()?.to_ascii_lowercase();
    let name = name.replace(|sign: char| !sign.is_ascii_alphanumeric(), "_");
    let name = name.trim_end_matches('_');
    let renamed = RENAMED.iter().find(|pair| pair.0 == name);
    Application::named(renamed.map_or(name, |pair| pair.1)).filter(|&it| it != Application::UNKNOWN)
}

impl Module {
    fn new() -> Self {
        let _alone = MAKING.lock();
        // SAFETY: it takes nothing, and no other thread is making a module.
        let raw = NonNull::new(unsafe { pass_ndpi_new() }).expect("there is memory for nDPI");
        // SAFETY: the module is alive.
        let count = unsafe { ndpi_get_num_supported_protocols(raw.as_ptr()) } as u16;
        // SAFETY: each number below the count has a name, which lives as long as the module.
        let name = |id| unsafe { CStr::from_ptr(ndpi_get_proto_name(raw.as_ptr(), id)) };
        Self { raw, applications: (0..count).map(|id| application_named(name(id))).collect() }
    }

    pub fn applications(&self) -> impl Iterator<Item = Application> {
        self.applications.iter().copied().flatten()
    }

    fn application(&self, id: u16) -> Option<Application> {
        *self.applications.get(usize::from(id))?
    }

    pub fn dissect(&mut self, packets: &Packets) -> [Option<Application>; 2] {
        let ((bytes, lengths), mut found) = (packets.parts(), [0; 2]);
        // SAFETY: the module is this thread's, and the lengths add up to no more than the bytes.
        unsafe {
            let (bytes, count) = (bytes.as_ptr(), lengths.len());
            pass_ndpi_dissect(self.raw.as_ptr(), bytes, lengths.as_ptr(), count, &mut found);
        }
        found.map(|id| self.application(id))
    }

    pub fn look_up(&mut self, host: &str) -> Option<Application> {
        let (mut text, mut is_advertising) = ([0; LONGEST_HOST + 1], false);
        let host = &host.as_bytes()[host.len().saturating_sub(LONGEST_HOST)..];
        text[..host.len()].copy_from_slice(host);
        // SAFETY: the module is this thread's, and the text has that length and a zero after it.
        let id = unsafe {
            let (text, len) = (text.as_mut_ptr(), host.len() as c_uint);
            pass_ndpi_host(self.raw.as_ptr(), text, len, &mut is_advertising)
        };
        if is_advertising { Application::named("ads") } else { self.application(id) }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the module is alive, and nothing uses it after this.
        unsafe { ndpi_exit_detection_module(self.raw.as_ptr()) }
    }
}
