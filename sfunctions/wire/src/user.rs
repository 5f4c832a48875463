//! Giving up root.

use std::ffi::CString;
use std::{fs, io, mem, ptr};

use rustix::process::{getegid, geteuid};
use rustix::thread::{self, CapabilitySet, CapabilitySets};

use crate::Error;
use crate::socket::checked;

#[derive(Clone, Debug)]
pub struct User {
    name: String,
    uid: u32,
    gid: u32,
    kept: CapabilitySet,
}

impl User {
    /// Only root can become another, so for any other caller this stands for the caller itself.
    pub fn named(name: &str) -> Result<Self, Error> {
        let (uid, gid) = look_up(name).ok_or_else(|| Error::NoUser(name.into()))?;
        let (uid, gid) =
            if geteuid().is_root() { (uid, gid) } else { (geteuid().as_raw(), getegid().as_raw()) };
        Ok(Self { name: name.into(), uid, gid, kept: CapabilitySet::empty() })
    }

    /// With CAP_NET_ADMIN, without which the kernel takes no verdict on a queue's packet. Only the
    /// thread that becomes the user and those that it then starts have it, and no program does.
    pub fn giving_verdicts(self) -> Self {
        Self { kept: CapabilitySet::NET_ADMIN, ..self }
    }

    /// Of the user and of its group.
    pub fn ids(&self) -> (u32, u32) {
        (self.uid, self.gid)
    }

    /// For all threads, and for good. A process that has capabilities without being root must call
    /// this before it starts a thread, since each thread can give up only its own.
    pub fn become_it(&self) -> Result<(), Error> {
        self.switch().map_err(|cause| Error::Privileges { user: self.name.clone(), cause })
    }

    fn switch(&self) -> io::Result<()> {
        forbid_new_privileges()?;
        if self.uid == 0 {
            return Ok(());
        }
        if geteuid().is_root() {
            if !self.kept.is_empty() {
                thread::set_keep_capabilities(true)?;
            }
            // SAFETY: an empty list is not read. The C library makes each call on every thread.
            unsafe {
                checked(libc::setgroups(0, ptr::null()))?;
                checked(libc::setresgid(self.gid, self.gid, self.gid))?;
                checked(libc::setresuid(self.uid, self.uid, self.uid))?;
            }
        }
        let (kept, none) = (self.kept, CapabilitySet::empty());
        let sets = CapabilitySets { effective: kept, permitted: kept, inheritable: none };
        thread::set_capabilities(None, sets)?;
        if !all_threads_show(&[none, kept].map(|set| format!("CapPrm:\t{:016x}", set.bits()))) {
            return Err(io::Error::other("a thread that is already running keeps capabilities"));
        }
        Ok(())
    }
}

fn look_up(name: &str) -> Option<(u32, u32)> {
    let name = CString::new(name).ok()?;
    let mut strings = vec![0; 64 << 10];
    let mut found = ptr::null_mut();
    // SAFETY: all zeros is a valid `passwd`, and the buffer is writable for the length given.
    let entry = unsafe {
        let mut entry: libc::passwd = mem::zeroed();
        libc::getpwnam_r(
            name.as_ptr(),
            &mut entry,
            strings.as_mut_ptr(),
            strings.len(),
            &mut found,
        );
        entry
    };
    (!found.is_null()).then_some((entry.pw_uid, entry.pw_gid))
}

/// The flag is a thread's own, and only a seccomp filter carries it to those already running.
fn forbid_new_privileges() -> io::Result<()> {
    thread::set_no_new_privs(true)?;
    if all_threads_show(&["NoNewPrivs:\t1".into()]) {
        return Ok(());
    }
    let mut allow =
        libc::sock_filter { code: libc::BPF_RET as u16, jt: 0, jf: 0, k: libc::SECCOMP_RET_ALLOW };
    let program = libc::sock_fprog { len: 1, filter: &mut allow };
    let flags = libc::SECCOMP_FILTER_FLAG_TSYNC | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: the program outlives the call, and allows every system call.
    match checked(unsafe {
        libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program)
    })? {
        0 => Ok(()),
        thread => Err(io::Error::other(format!("thread {thread} has its own seccomp filter"))),
    }
}

/// One of these lines each. Threads that have ended, or that /proc does not show, are passed over.
fn all_threads_show(lines: &[String]) -> bool {
    let threads = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    threads
        .filter_map(|thread| fs::read_to_string(thread.path().join("status")).ok())
        .all(|status| status.lines().any(|shown| lines.iter().any(|line| shown == line)))
}
