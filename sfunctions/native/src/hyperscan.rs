//! Many literals at once, in block mode.

use std::ffi::{CStr, c_char, c_int, c_uint, c_ulonglong, c_void};
use std::ptr::{self, NonNull};
use std::slice;

use hyperscan_sys as hs;

const SUCCESS: c_int = hs::HS_SUCCESS as c_int;

#[derive(Debug, thiserror::Error)]
#[error("Hyperscan: {0}")]
pub struct Error(String);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Literal {
    pub bytes: Vec<u8>,
    pub nocase: bool,
}

/// The library's version and this processor's features: what a stored database depends on.
pub fn platform() -> String {
    let mut info = hs::hs_platform_info { tune: 0, cpu_features: 0, reserved1: 0, reserved2: 0 };
    // SAFETY: `info` is writable, and the version is a static C string.
    let version = unsafe {
        hs::hs_populate_platform(&mut info);
        CStr::from_ptr(hs::hs_version())
    };
    format!("{} {} {}", version.to_string_lossy(), info.tune, info.cpu_features)
}

pub struct Database(NonNull<hs::hs_database_t>);

// SAFETY: a database is constant once it is built.
unsafe impl Send for Database {}
// SAFETY: as above.
unsafe impl Sync for Database {}

impl Database {
    /// A literal's id is its index.
    pub fn compile(literals: &[Literal]) -> Result<Self, Error> {
        // The compiler looks one byte past a literal, although it is given the length.
        let padded: Vec<Vec<u8>> = literals.iter().map(|l| [&l.bytes[..], &[0]].concat()).collect();
        let starts: Vec<*const c_char> = padded.iter().map(|bytes| bytes.as_ptr().cast()).collect();
        let lengths: Vec<usize> = literals.iter().map(|literal| literal.bytes.len()).collect();
        let flags: Vec<c_uint> =
            literals.iter().map(|l| if l.nocase { hs::HS_FLAG_CASELESS } else { 0 }).collect();
        let ids: Vec<c_uint> = (0..literals.len() as c_uint).collect();
        let (mut database, mut error) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the four arrays are as long as we say, and an error is read before it is freed.
        unsafe {
            hs::hs_compile_lit_multi(
                starts.as_ptr(),
                flags.as_ptr(),
                ids.as_ptr(),
                lengths.as_ptr(),
                ids.len() as c_uint,
                hs::HS_MODE_BLOCK,
                ptr::null(),
                &mut database,
                &mut error,
            );
            if let Some(failure) = error.as_ref() {
                let message = CStr::from_ptr(failure.message).to_string_lossy().into_owned();
                hs::hs_free_compile_error(error);
                return Err(Error(message));
            }
        }
        NonNull::new(database).map(Self).ok_or_else(|| Error("compiling failed".into()))
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let (mut start, mut length) = (ptr::null_mut(), 0);
        // SAFETY: on success the library has `malloc`ed `length` bytes for us to free.
        unsafe {
            check(hs::hs_serialize_database(self.0.as_ptr(), &mut start, &mut length))?;
            let bytes = slice::from_raw_parts(start.cast::<u8>(), length).to_vec();
            libc::free(start.cast());
            Ok(bytes)
        }
    }

    /// Checks version, platform and checksum, which stops damage but not forgery: the bytes must
    /// come from a place that only this user can write.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let mut database = ptr::null_mut();
        // SAFETY: the library reads no more than the length given.
        check(unsafe {
            hs::hs_deserialize_database(bytes.as_ptr().cast(), bytes.len(), &mut database)
        })?;
        NonNull::new(database).map(Self).ok_or_else(|| Error("loading failed".into()))
    }

    /// Calls `found(id, end)` for every occurrence of every literal.
    pub fn scan<F: FnMut(u32, usize)>(&self, bytes: &[u8], scratch: &mut Scratch, mut found: F) {
        unsafe extern "C" fn relay<F: FnMut(u32, usize)>(
            id: c_uint,
            _from: c_ulonglong,
            to: c_ulonglong,
            _flags: c_uint,
            context: *mut c_void,
        ) -> c_int {
            // SAFETY: `context` is the closure that `scan` lends for the length of the call.
            let found = unsafe { &mut *context.cast::<F>() };
            found(id, to as usize);
            0
        }

        let length = c_uint::try_from(bytes.len()).expect("a job is far below 4 GiB");
        let (database, start) = (self.0.as_ptr(), bytes.as_ptr().cast());
        let context = (&raw mut found).cast();
        // SAFETY: all pointers are live, and the library checks that the scratch fits.
        let status = unsafe {
            hs::hs_scan(database, start, length, 0, scratch.0, Some(relay::<F>), context)
        };
        assert_eq!(status, SUCCESS, "the scratch was not fitted to this database");
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // SAFETY: we own the database.
        unsafe { hs::hs_free_database(self.0.as_ptr()) };
    }
}

/// One thread's working memory, for any number of databases.
pub struct Scratch(*mut hs::hs_scratch_t);

// SAFETY: a scratch is not tied to a thread, and `&mut` keeps it to one user at a time.
unsafe impl Send for Scratch {}

impl Default for Scratch {
    fn default() -> Self {
        Self(ptr::null_mut())
    }
}

impl Scratch {
    /// Grows the scratch so that it serves `database` too.
    pub fn fit(&mut self, database: &Database) {
        // SAFETY: the pointer is null or a scratch of ours, which the library may replace.
        let status = unsafe { hs::hs_alloc_scratch(database.0.as_ptr(), &mut self.0) };
        assert_eq!(status, SUCCESS, "out of memory for a Hyperscan scratch");
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // SAFETY: we own the scratch, and null is allowed.
        unsafe { hs::hs_free_scratch(self.0) };
    }
}

fn check(status: c_int) -> Result<(), Error> {
    if status == SUCCESS { Ok(()) } else { Err(Error(format!("error {status}"))) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn database() -> Database {
        let literal = |bytes: &[u8], nocase| Literal { bytes: bytes.to_vec(), nocase };
        Database::compile(&[literal(b"\0\0a", false), literal(b"evil", true)]).unwrap()
    }

    #[test]
    fn a_stored_database_finds_binary_and_caseless_literals() {
        let database = Database::from_bytes(&database().to_bytes().unwrap()).unwrap();
        let (mut scratch, mut found) = (Scratch::default(), Vec::new());
        scratch.fit(&database);
        database.scan(b"\0\0A EviL \0\0a", &mut scratch, |id, end| found.push((id, end)));
        assert_eq!(found, [(1, 8), (0, 12)]);
    }

    #[test]
    fn a_damaged_database_is_refused() {
        let mut bytes = database().to_bytes().unwrap();
        assert!(Database::from_bytes(&bytes[..bytes.len() - 1]).is_err());
        bytes[200] ^= 1;
        assert!(Database::from_bytes(&bytes).is_err());
    }
}
