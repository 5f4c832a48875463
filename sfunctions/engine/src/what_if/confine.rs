//! What the kernel holds a run to. None of it can be undone from within.

use anyhow::{Context, Result};
use rustix::process::{Resource, Rlimit, Signal};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use serde::Deserialize;

/// Behind the requests of the controller beside it.
const NICENESS: i32 = 5;
/// The allocator and the arenas map far more than they touch.
const SPARE_ADDRESS_SPACE: u64 = 2 << 30;

/// Memory, time, and the descriptors that are open already. No call here names a file, a socket
/// or another process.
const ALLOWED: &[libc::c_long] = &[
    libc::SYS_brk,
    libc::SYS_clock_gettime,
    libc::SYS_close,
    libc::SYS_exit,
    libc::SYS_exit_group,
    libc::SYS_futex,
    libc::SYS_getrandom,
    libc::SYS_gettimeofday,
    libc::SYS_madvise,
    libc::SYS_mmap,
    libc::SYS_mprotect,
    libc::SYS_mremap,
    libc::SYS_munmap,
    libc::SYS_read,
    libc::SYS_restart_syscall,
    libc::SYS_rt_sigaction,
    libc::SYS_rt_sigprocmask,
    libc::SYS_rt_sigreturn,
    libc::SYS_sched_yield,
    libc::SYS_sigaltstack,
    libc::SYS_write,
    libc::SYS_writev,
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Limits {
    cpu_seconds: u64,
    /// Resident, which it is for the peer to watch. This only caps the address space.
    memory_bytes: u64,
}

/// The process also ends with whoever started it.
pub fn limit(limits: &Limits) -> Result<()> {
    let address_space = limits.memory_bytes.saturating_mul(4).saturating_add(SPARE_ADDRESS_SPACE);
    // SIGXCPU tells the peer why, and SIGKILL follows a second later.
    for (resource, soft, hard) in [
        (Resource::Cpu, limits.cpu_seconds, limits.cpu_seconds.saturating_add(1)),
        (Resource::As, address_space, address_space),
        (Resource::Core, 0, 0),
    ] {
        let most = rustix::process::getrlimit(resource).maximum.unwrap_or(u64::MAX);
        let limit = Rlimit { current: Some(soft.min(most)), maximum: Some(hard.min(most)) };
        rustix::process::setrlimit(resource, limit).context("cannot limit this process")?;
    }
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    // These two are only courtesies to the rest of the machine.
    let _ = rustix::process::nice(NICENESS);
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    Ok(())
}

/// From here on, every other system call fails.
pub fn seal() -> Result<()> {
    // libmagic reads its database when it is first asked.
    pass_files::has_magic();
    let filter = SeccompFilter::new(
        ALLOWED.iter().map(|&call| (call, Vec::new())).collect(),
        SeccompAction::Errno(libc::EPERM as u32),
        SeccompAction::Allow,
        std::env::consts::ARCH.try_into()?,
    )?;
    seccompiler::apply_filter_all_threads(&BpfProgram::try_from(filter)?)
        .context("cannot confine this process with seccomp")
}

#[cfg(test)]
mod tests {
    use std::io::ErrorKind::PermissionDenied;
    use std::os::unix::net::UnixStream;
    use std::process::Command;
    use std::{env, fs};

    const IS_CHILD: &str = "PASS_TEST_SEALED";

    #[test]
    fn a_sealed_process_gets_no_file_socket_or_child() {
        let this = env::current_exe().unwrap();
        if env::var_os(IS_CHILD).is_none() {
            let mut child = Command::new(this);
            let done = child.arg("a_sealed_process").env(IS_CHILD, "1").output().unwrap();
            assert_eq!(done.status.code(), Some(42), "{done:?}");
            return;
        }
        assert!(fs::File::open(&this).is_ok() && UnixStream::pair().is_ok());
        super::seal().unwrap();
        assert_eq!(fs::File::open(&this).unwrap_err().kind(), PermissionDenied);
        assert_eq!(UnixStream::pair().unwrap_err().kind(), PermissionDenied);
        assert_eq!(
            Command::new(&this).arg("--list").status().unwrap_err().kind(),
            PermissionDenied
        );
        std::process::exit(42);
    }
}
