"""The man pages and the completions, as groff and the shells take them."""

import os
import pty
import select
import shutil
import subprocess

import pytest

from release import completions
from release.man_pages import man_page
from release.usage import PROGRAMS
from tests.live.process import PATIENCE


def need(tool):
    if not shutil.which(tool):
        pytest.skip(f"{tool} not found (`scripts/setup manual` installs it)")


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_man_page_has_every_option_with_its_meaning(programs, name):
    need("groff")
    groff = "groff", "-k", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=1000n"
    page = man_page(programs[name], "1.0")
    done = subprocess.run(groff, input=page, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    shown = " ".join(done.stdout.split())
    for command in programs[name].family():
        assert command.name in shown
        for option in command.options:
            assert (
                " ".join(f"{', '.join(option.names)} {option.value} {option.text}".split()) in shown
            )


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("pass-engine --insi", ["--inside"]),
        ("pass-engine ex", ["explain"]),
        ("pass-engine explain --si", ["--sid", "--simulate-ips"]),
        ("pass-agent stat", ["status", "stats"]),
        ("pass-agent status --s", ["--state"]),
        ("pass-controller --tls", ["--tls-cert", "--tls-key"]),
    ],
)
def test_bash_completes(programs, line, offered):
    words = line.split()
    script = f"""{completions.bash(programs[words[0]])}
        COMP_WORDS=({line}) COMP_CWORD={len(words) - 1}
        $(complete -p {words[0]} | grep -o '_\\w*')
        echo "${{COMPREPLY[@]}}"
    """
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.split() == offered


def test_zsh_completes(programs, tmp_path):
    need("zsh")
    for name, program in programs.items():
        (tmp_path / f"_{name}").write_text(completions.zsh(program))
    typed = {
        "pass-engine --insi": "--inside",
        "pass-engine explain --ten": "--tenant",
        "pass-agent self": "self-test",
        "pass-controller --southb": "--southbound",
        "passctl -t acme create ten": "tenant",
        "passctl create token first --ro": "--role",
    }
    start = f"fpath=({tmp_path} $fpath); autoload compinit; compinit -u -D; bindkey -e\n"
    # Each line is completed, and then written to a file in place of being run.
    (tmp_path / ".zshrc").write_text(start)
    keys = "".join(f"{line}\t\x01>>lines print -r -- \n" for line in typed) + "exit\n"
    type_into_zsh(keys, tmp_path)
    lines = (tmp_path / "lines").read_text().splitlines()
    assert [line.split()[-1].rstrip("=") for line in lines] == list(typed.values())


def type_into_zsh(keys, home):
    ours, its = pty.openpty()
    environment = {"HOME": str(home), "PATH": os.environ["PATH"], "TERM": "xterm", "PS1": "ready>"}
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], its)
    command = "setsid", "--ctty", "zsh", "--no-globalrcs", "-i"
    with subprocess.Popen(command, cwd=home, env=environment, **streams) as shell:
        try:
            for line in keys.splitlines(keepends=True):
                # It turns on bracketed paste once its line editor has the terminal.
                shown = b""
                while b"\x1b[?2004h" not in shown:
                    assert select.select([ours], [], [], PATIENCE)[0], shown
                    shown += os.read(ours, 4096)
                os.write(ours, line.encode())
            shell.wait(PATIENCE)
        finally:
            shell.kill()
            os.close(ours)
            os.close(its)
