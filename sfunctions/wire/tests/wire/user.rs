use std::process::Command;
use std::{env, fs, thread};

use pass_wire::User;
use rustix::process::geteuid;

use crate::lab::skip;

#[test]
fn an_unknown_user_is_named() {
    let error = User::named("no such user").unwrap_err().to_string();
    assert!(error.starts_with("there is no user \"no such user\""));
}

/// It runs again as a process of its own, to spare the other tests.
#[test]
fn root_is_dropped_on_every_thread_and_for_good() {
    const IS_CHILD: &str = "PASS_TEST_CHILD";
    if !geteuid().is_root() {
        return skip("only root can drop root");
    }
    if env::var_os(IS_CHILD).is_none() {
        let mut child = Command::new(env::current_exe().unwrap());
        let output = child.arg("root_is_dropped").env(IS_CHILD, "1").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        return assert!(report.contains("1 passed"), "{report}");
    }

    // SAFETY: the list is readable for the length given.
    assert_eq!(unsafe { libc::setgroups(2, [0, 4].as_ptr()) }, 0);
    thread::spawn(|| {
        loop {
            thread::park();
        }
    });
    let user = User::named("nobody").unwrap();
    user.become_it().unwrap();

    let (uid, gid) = user.ids();
    let threads: Vec<_> = fs::read_dir("/proc/self/task").unwrap().flatten().collect();
    assert!(uid != 0 && threads.len() >= 2);
    for thread in threads {
        let status = fs::read_to_string(thread.path().join("status")).unwrap();
        let field = |name| status.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim();
        assert_eq!(field("Uid:"), format!("{uid}\t{uid}\t{uid}\t{uid}"));
        assert_eq!(field("Gid:"), format!("{gid}\t{gid}\t{gid}\t{gid}"));
        assert_eq!([field("Groups:"), field("NoNewPrivs:")], ["", "1"]);
        assert_eq!(field("CapPrm:"), "0000000000000000");
    }
    // SAFETY: the call takes no pointer.
    assert_eq!(unsafe { libc::setuid(0) }, -1);
}
