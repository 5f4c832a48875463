"""A fresh Debian in a folder, to run commands in or to boot."""

import contextlib
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from demo.engine import RunError
from release.usage import output_of
from tests.live.lab import Host
from tests.live.process import eventually

SUITE = "bookworm"
# Seconds. One command may compile and test the whole project.
PATIENCE = 4 * 3600

_AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt"
_CLEAN = (
    *("env", "-i", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "LANG=C.UTF-8"),
    *("DEBIAN_FRONTEND=noninteractive", f"PIP_CERT={_AUTHORITIES}"),
    f"NODE_EXTRA_CA_CERTS={_AUTHORITIES}",
)
# Not chroot: a process that joins a mount namespace, as those of Mininet do, would leave that.
_MOUNT_AND_ENTER = """
root=$1; shift
mount --bind "$root" "$root"
mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"
mount -t sysfs -o ro sysfs "$root/sys"
cd "$root"
pivot_root . mnt
umount --lazy /mnt
exec "$@"
"""
_JOIN_GROUPS = 'while [ "$1" != -- ]; do echo $$ > "$1/cgroup.procs"; shift; done; shift; exec "$@"'


def mirror() -> str | None:
    """Where this machine's apt gets the suite."""
    if not shutil.which("apt-cache"):
        return None
    found = re.search(rf"(\S+) {SUITE}/main ", output_of("apt-cache", "policy"))
    return found[1] if found else None


def lack(*more_tools: str) -> str | None:
    """Why there can be no fresh root on this machine, if there cannot."""
    if os.geteuid() != 0:
        return "debootstrap needs root"
    if missing := [tool for tool in ("debootstrap", *more_tools) if not shutil.which(tool)]:
        return f"{', '.join(missing)} not found (`scripts/setup package roots` installs it)"
    return None if mirror() else f"this machine's apt has no mirror of {SUITE}"


def checked(*command: object) -> str:
    """The output of a command that must succeed."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        timeout=PATIENCE,
    )
    if done.returncode != 0:
        # pytest shows all that a failed test has printed, and the cause may lie far up.
        print(done.stdout, done.stderr)
        output = done.stdout[-4000:] + done.stderr[-4000:]
        raise RunError(f"`{words[-1]}` gave {done.returncode}:\n{output}")
    return done.stdout


def bootstrap(folder: Path) -> None:
    checked("debootstrap", "--variant=minbase", SUITE, folder, mirror())
    # The package registries are to be found and trusted there as they are here.
    shutil.copy("/etc/hosts", folder / "etc")
    for authority in Path("/usr/local/share/ca-certificates").glob("*.crt"):
        (folder / authority.parent.relative_to("/")).mkdir(exist_ok=True)
        shutil.copy(authority, folder / authority.relative_to("/"))


class Root:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        namespaces = "--mount", "--uts", "--ipc", "--pid", "--fork", "--kill-child"
        self._enter: tuple[object, ...]
        self._enter = "unshare", *namespaces, "sh", "-ec", _MOUNT_AND_ENTER, "sh", folder
        bootstrap(folder)
        # Until it is booted it shares this machine's network, so no package may start a service.
        self._no_services = folder / "usr/sbin/policy-rc.d"
        self._no_services.write_text("#!/bin/sh\nexit 101\n")
        self._no_services.chmod(0o755)

    def __truediv__(self, path: str) -> Path:
        return self.folder / path

    def run(self, script: str) -> str:
        """Unless the root is booted, what it starts and mounts ends with it."""
        return checked(*self._enter, *_CLEAN, "bash", "-eo", "pipefail", "-c", script)

    def install(self, packages: str) -> None:
        self.run(f"apt-get install -qq --no-install-recommends {packages}")

    @contextlib.contextmanager
    def booted(self, host: Host) -> Iterator[None]:
        """Runs its systemd, with the interfaces of `host`."""
        unbooted = self._enter
        self._no_services.unlink()
        with _control_groups() as groups:
            nspawn = host.start(
                *("sh", "-ec", _JOIN_GROUPS, "sh", *groups, "--", "systemd-nspawn", "--boot"),
                *("--directory", self.folder, "--register=no", "--keep-unit", "--link-journal=no"),
                *("--machine", groups[0].name, "--resolv-conf=off", "--system-call-filter=bpf"),
                "--capability=CAP_NET_ADMIN,CAP_BPF,CAP_IPC_LOCK,CAP_PERFMON",
            )
            try:
                nspawn.await_output("multi-user.target", 600)
                [init] = Path(f"/proc/{nspawn.pid}/task/{nspawn.pid}/children").read_text().split()
                self._enter = "nsenter", "--target", init, "--all", "--root", "--wd"
                yield
            except Exception:
                with contextlib.suppress(RunError):
                    print(nspawn.output[-2000:], self.run("journalctl --no-pager -n 100"))
                raise
            finally:
                self._enter = unbooted
                nspawn.stop(600)


@contextlib.contextmanager
def _control_groups() -> Iterator[list[Path]]:
    """New ones, so that the container's systemd manages nothing of this machine's."""
    top = Path("/sys/fs/cgroup")
    trees = [it for it in (top, top / "systemd", top / "unified") if (it / "cgroup.procs").exists()]
    groups = [tree / f"pass-test-{os.getpid()}" for tree in trees]

    def remove() -> bool:
        with contextlib.suppress(OSError):
            for group in groups:
                for folder, _, _ in os.walk(group, topdown=False):
                    Path(folder).rmdir()
        return not any(group.exists() for group in groups)

    try:
        for group in groups:
            group.mkdir()
        yield groups
    finally:
        eventually(remove, "the container's processes to end")
