"""The guide's code and commands, run as they stand, and what pass.h promises beyond them."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from demo.engine import BUILD, PROGRAM, REPOSITORY, read_alerts
from demo.packets import Endpoint, Message, Side, tcp_flow, udp_frame, write_pcap
from tests.command_line import write
from tests.functions import SERVER, Function, client, compile_c, flow, frames_of

BLOCK = re.compile(r"(?:^`(\S+)`:\n\n)?^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def query(*labels):
    name = b"".join(bytes([len(label)]) + label for label in labels)
    question = b"\0\1\1\0\0\1" + bytes(6) + name + b"\0\0\1\0\1"
    return udp_frame(client(5000), Endpoint.parse("192.0.2.53:53"), question)


def follow(heading, folder):
    """Writes the files of one section of the guide, and runs its commands."""
    guide = (REPOSITORY / "docs/functions.md").read_text()
    section = guide.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    frames = [*flow(1, b"say Sword", b"fish"), *flow(2, b"swordplay")]
    write_pcap(folder / "traffic.pcap", [*frames, query(b"a", b"INVALID"), query(b"invalid", b"a")])
    path = f"{PROGRAM.parent}:{BUILD}/toolchain:{os.environ['PATH']}"
    for name, language, text in BLOCK.findall(section):
        if name:
            write(folder / name, text)
        else:
            assert language == "sh"
            environment = {**os.environ, "PASS": str(REPOSITORY), "PATH": path}
            subprocess.run(["sh", "-ec", text], cwd=folder, env=environment, check=True)


def test_the_guide_in_rust(engine, tmp_path):
    # With the project's versions and its folder of what is built, little is left to compile.
    shutil.copy(REPOSITORY / "sfunctions/Cargo.lock", tmp_path)
    built = Path(os.environ.get("CARGO_TARGET_DIR", REPOSITORY / "sfunctions/target"))
    (tmp_path / "target").symlink_to(built)
    follow("A function in Rust", tmp_path)
    [alert] = read_alerts(tmp_path / "guard-logs/eve.json")
    assert (alert["pcap_cnt"], alert["alert"]["action"]) == (5, "blocked")
    assert alert["pass"] == {"function": "guard", "details": {"offset": "13"}}


def test_the_guide_in_c(engine, tmp_path):
    follow("A function in C", tmp_path)
    [alert] = read_alerts(tmp_path / "names-logs/eve.json")
    assert (alert["alert"]["signature"], alert["alert"]["action"]) == ("Denied name", "blocked")
    assert alert["pass"]["details"] == {"name": "a.INVALID"}


ECHO = r"""
#include <inttypes.h>
#include <pass.h>
#include <stdio.h>
#include <string.h>

static const char *add(void *rule, uint32_t fid, const struct pass_config *config) {
    struct pass_pattern list[] = {{"a\0b", 3, 0}, {pass_config_get(config, "re"), 0, PASS_REGEX}};
    const char *error = NULL;
    *(struct pass_patterns **)rule = pass_compile(list, 2, &error);
    return error;
}
static void delete(void *rule, uint32_t fid) {
    pass_free_patterns(*(struct pass_patterns **)rule);
    fprintf(stderr, "deleted %u\n", fid);
}
static void packet(const void *rule, const struct pass_job *job, struct pass_findings *findings) {
    const struct pass_patterns *patterns = *(struct pass_patterns *const *)rule;
    const struct pass_match *found;
    for (size_t n = pass_find(patterns, job->bytes, job->length, job->fresh, &found); n--; found++)
        pass_report(findings, found->end, PASS_IGNORE,
                    pass_match_start(patterns, job->bytes, job->length, found));
}
static void commit(const void *rule, const struct pass_job *job, struct pass_finding *finding,
                   void *slot) {
    finding->action = ++*(int *)slot == 2 ? PASS_ALERT : finding->action;
}
static void end_flow(void *slot) {
    fprintf(stderr, "ended after %d\n", *(int *)slot);
}
static void describe(const void *rule, const struct pass_job *j, const struct pass_finding *f,
                     struct pass_alert *alert) {
    char text[200];
    snprintf(text, sizeof text, "%" PRIu64 "-%zu of %zu+%zu at %" PRIu64 " from %" PRIu64
             " time %" PRIu64 " flow %d tx %d tenant %u.%u kind %u %u:%u>%u:%u/%u flags %d%d%d%d",
             f->detail, f->end, j->fresh, j->length - j->fresh, j->offset, j->origin,
             j->time / 1000000000, j->flow != PASS_NONE, j->transaction != PASS_NONE, j->tenant,
             j->generation, j->kind, j->source[0], j->source_port, j->destination[3],
             j->destination_port, j->protocol, j->is_ipv6, j->is_to_client, j->is_closed,
             j->is_inline);
    pass_alert_detail(alert, "job", text, strlen(text));
    pass_alert_set(alert, 9, "echo", NULL, 2);
}
int main(void) {
    return pass_serve(&(struct pass_function){
        .size = sizeof(struct pass_function), .to_client = PASS_STREAM,
        .config_keys = (const char *[]){"re", NULL}, .rule_size = sizeof(void *), .add_rule = add,
        .delete_rule = delete, .packet = packet, .slot_size = sizeof(int), .commit = commit,
        .end_flow = end_flow, .log = describe});
}
"""

CRASH = """
#include <pass.h>
#include <unistd.h>

static void packet(const void *rule, const struct pass_job *job, struct pass_findings *findings) {
    _exit(9);
}
static void describe(const void *rule, const struct pass_job *job, const struct pass_finding *f,
                     struct pass_alert *alert) {}
int main(void) {
    return pass_serve(&(struct pass_function){.size = sizeof(struct pass_function),
        .to_client = PASS_STREAM, .packet = packet, .log = describe});
}
"""


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("echo")
    return compile_c(write(folder / "echo.c", ECHO), folder / "echo")


def test_c_sees_the_job_as_the_engine_made_it(engine, echo, tmp_path):
    turns = [b"~a\0b", b"~a\0b", b"?", b"..x123"]
    messages = [Message(Side(turn % 2), data) for turn, data in enumerate(turns)]
    result = Function(echo, tmp_path).run(tcp_flow(client(7), SERVER, messages), re=r"x\d{3}")
    assert result.details("job") == [
        "6-10 of 4+6 at 0 from 4 time 1750000000 flow 1 tx 0 tenant 0.0 kind 1 192:80>1:7/6 "
        "flags 0111"
    ]
    assert "ended after 2" in result.stderr and "deleted 0" in result.stderr


def test_a_bad_regex_refuses_the_tables(engine, echo, tmp_path):
    run = Function(echo, tmp_path).attempt([], {"re": "a("})
    assert run.status != 0 and "unclosed group" in run.stderr


def test_a_crash_on_a_capture_fails_closed_and_is_counted(engine, tmp_path):
    source = write(tmp_path / "crash.c", CRASH)
    function = Function(compile_c(source, tmp_path / "crash"), tmp_path)
    frames = list(tcp_flow(client(7), SERVER, [Message(Side.SERVER, b"~boom")]))
    run = function.attempt(frames, {}).checked()
    summary = json.loads((tmp_path / "summary.json").read_bytes())
    assert "warning: function f has gone" in run.stderr
    assert frames_of(tmp_path / "out.pcap") == frames[:3]
    assert summary["dropped"]["drop.function_down"] > 0
    assert summary["functions"]["f"]["counters"]["host.unseen_bytes"] == len(b"~boom")
