"""pass, drop and reject, with and without --simulate-ips, and the packets that -w writes."""

import pytest

from demo.messages import http_request
from demo.packets import Message, Side, tcp_flow, udp_frame
from tests.command_line import CLIENT, DATAGRAM, SERVER, pcap, rule, split_flow, write

HARMLESS = udp_frame(CLIENT, SERVER, b"harmless")


def acting(action, sid=1):
    return rule(sid, f"{action} ip any any -> any any")


def actions(run):
    return [event["alert"]["action"] for event in run.alerts]


@pytest.mark.parametrize("action", ["drop", "reject"])
def test_inline_the_completing_packet_and_the_rest_of_its_flow_are_dropped(forward, action):
    frames = split_flow()
    run, written = forward([*frames, HARMLESS], acting(action), "--simulate-ips")
    assert (actions(run), written) == (["blocked"], [*frames[:5], HARMLESS])
    assert run.summary["dropped"] == {"drop.rule": 1, "drop.flow": 4}


@pytest.mark.parametrize(("action", "logged"), [("drop", "allowed"), ("reject", "blocked")])
def test_passively_nothing_is_dropped_and_w_says_so(forward, action, logged):
    run, written = forward(split_flow(), acting(action))
    assert (actions(run), written, run.summary["dropped"]) == ([logged], split_flow(), {})
    assert run.stderr.startswith("warning: without --simulate-ips nothing is dropped")


def test_inline_an_alert_rule_drops_nothing(forward):
    run, written = forward(split_flow(), acting("alert"), "--simulate-ips")
    assert (actions(run), written) == (["allowed"], split_flow())


@pytest.mark.parametrize("options", [[], ["--simulate-ips"]])
def test_pass_comes_before_drop_and_alert(forward, options):
    rules = "\n".join([acting("drop", 1), acting("alert", 2), acting("pass", 3)])
    run, written = forward([DATAGRAM], rules, *options)
    assert (run.sids, written) == ([], [DATAGRAM])


@pytest.mark.parametrize("cuts", [[], [1, 9], [6, 20], [13, -1]])
@pytest.mark.parametrize("rest", ['http.uri; content:"/";', ""], ids=["any-uri", "any-http"])
@pytest.mark.parametrize(("uri", "is_allowed"), [(b"/public/a", True), (b"/private", False)])
def test_an_allow_list_gives_one_verdict_however_a_request_is_cut(
    forward, uri, is_allowed, rest, cuts
):
    rules = f"""
        pass http any any -> any any (http.uri; content:"/public/"; startswith; sid:1;)
        drop http any any -> any any ({rest} sid:2;)"""
    request = http_request(uri)
    pieces = [request[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    frames = list(tcp_flow(CLIENT, SERVER, [Message(Side.CLIENT, piece) for piece in pieces]))
    run, written = forward(frames, rules, "--simulate-ips")
    assert (run.sids, written == frames) == ([] if is_allowed else [2], is_allowed)


def test_inline_a_connection_without_handshake_is_dropped_with_a_reason(forward):
    frames = split_flow()[3:]
    run, written = forward(frames, acting("alert"), "--simulate-ips")
    assert run.summary["dropped"] == {"drop.untracked": len(frames) - len(written)}
    assert frames[0] not in written
    _, written = forward(frames, acting("alert"), "--simulate-ips", "--set", "stream.midstream=yes")
    assert written == frames


@pytest.mark.parametrize(
    ("source", "flag", "target"),
    [
        ("in/a.pcap", "-w", "in/a.pcap"),
        ("in", "-w", "in/a.pcap"),
        ("in/a.pcap", "--summary-json", "in/a.pcap"),
        ("in/a.pcap", "-w", "a.rules"),
    ],
)
def test_an_output_never_overwrites_an_input(engine, tmp_path, source, flag, target):
    write(tmp_path / "in/a.pcap", pcap([DATAGRAM]))
    rules, path = write(tmp_path / "a.rules", rule()), tmp_path / target
    before = path.read_bytes()
    run = engine.inspect(tmp_path / source, rules, flag, path)
    assert run.stderr == f"error: {path}: {flag} would overwrite this input\n"
    assert (run.status, path.read_bytes()) == (1, before)
