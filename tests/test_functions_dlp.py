"""pass-dlp, as it is built and under ASan and UBSan. The numbers are the issuers' test numbers."""

import gzip
import itertools
import random

import pytest

from demo.engine import BUILD, REPOSITORY
from demo.packets import Message, Side, tcp_flow, udp_frame
from tests.functions import SERVER, Function, client, compile_c, cuts, flow, post

VISA, MASTERCARD, AMEX = b"4111111111111111", b"5555555555554444", b"378282246310005"
CARDS = {
    VISA: "visa",
    b"4111 1111 1111 1111": "visa",
    b"4111-1111-1111-1111-003": "visa",
    b"5555+5555+5555+4444": "mastercard",
    b"2223003122003222": "mastercard",
    b"3782 822463 10005": "amex",
    b"6011111111111117": "discover",
    b"30569309025904": "diners",
    b"3530111333300000": "jcb",
    b"6200000000000005": "unionpay",
}
NO_CARDS = [
    b"4111111111111112",
    b"1111111111111117",
    b"411111111111116",
    b"9" + VISA,
    VISA + b"9",
    b"0." + VISA,
    b"41 11 11 11 11 11 11 11",
    b"4111  1111  1111  1111",
]


@pytest.fixture(scope="module", params=["built", "sanitized"])
def program(request, tmp_path_factory):
    if request.param == "built":
        return BUILD / "bin/pass-dlp"
    source = REPOSITORY / "sfunctions/examples/dlp/dlp.c"
    return compile_c(source, tmp_path_factory.mktemp("dlp") / "dlp")


@pytest.fixture
def dlp(engine, program, tmp_path):
    return Function(program, tmp_path)


def datagrams(*payloads):
    return [udp_frame(client(5000), SERVER, payload) for payload in payloads]


def every_cut(text):
    """A flow for each way to cut the text. Its port is its index plus one."""
    return [flow(port, *segments) for port, segments in enumerate(cuts(text), 1)]


def test_a_card_has_an_issuer_a_length_and_a_check_digit(dlp):
    result = dlp.run(datagrams(*CARDS, *NO_CARDS))
    issuers = dict.fromkeys(
        (alert["pcap_cnt"], alert["pass"]["details"]["issuer"]) for alert in result.alerts
    )
    assert list(issuers) == list(enumerate(CARDS.values(), 1))
    assert result.forwarded == datagrams(*NO_CARDS)


def test_the_log_has_only_the_last_four_digits(dlp):
    result = dlp.run(flow(1, post(b"card=" + MASTERCARD)))
    assert result.details("number") == ["************4444"]
    assert b"555555" not in (dlp.folder / "eve.json").read_bytes()


@pytest.mark.parametrize("card", [VISA, b"3782 822463 10005"])
@pytest.mark.parametrize("wrap", [bytes, post])
def test_the_last_digit_never_gets_out_however_the_stream_is_cut(dlp, card, wrap):
    text = wrap(b"pay " + card + b" now")
    end, flows, expected = text.index(card) + len(card), every_cut(text), []
    for frames, segments in zip(flows, cuts(text), strict=True):
        harmless = sum(sent < end for sent in itertools.accumulate(map(len, segments)))
        expected += frames[: 3 + harmless]
    result = dlp.run(itertools.chain(*flows))
    assert result.forwarded == expected
    assert result.ports == list(range(1, len(flows) + 1))


@pytest.mark.parametrize("text", [VISA, b"a " + VISA + b" b", post(VISA)])
def test_in_alert_mode_every_cut_alerts_once_and_passes(dlp, text):
    frames = list(itertools.chain(*every_cut(text)))
    result = dlp.run(frames, action="alert")
    assert (result.ports, result.forwarded) == (list(range(1, len(text) + 2)), frames)


def test_in_alert_mode_no_cut_makes_a_card_of_a_longer_number(dlp):
    flows = every_cut(post(b"9" + VISA + b" " + VISA + b"9"))
    assert dlp.run(itertools.chain(*flows), action="alert").alerts == []


def test_encoded_bodies_are_decoded_and_alert_once(dlp):
    chunked = b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
    chunked += b"9\r\n%b\r\n7\r\n%b\r\n0\r\n\r\n" % (VISA[:9], VISA[9:])
    zipped = [
        post(gzip.compress(b"n=" + VISA + b"&" * 40, level), "Content-Encoding: gzip\r\n")
        for level in (0, 9)
    ]
    for text in chunked, *zipped:
        flows = every_cut(text)
        for action in "alert", "drop":
            result = dlp.run(itertools.chain(*flows), action=action)
            assert result.ports == list(range(1, len(flows) + 1))


def test_a_response_is_inspected_too(dlp):
    body = gzip.compress(AMEX + b"\n" * 50)
    head = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n" % len(body)
    messages = [Message(Side.CLIENT, b"GET / HTTP/1.1\r\n\r\n"), Message(Side.SERVER, head + body)]
    result = dlp.run(tcp_flow(client(1), SERVER, messages))
    assert (result.ports, result.details("issuer")) == ([80], ["amex"])
    assert not any(body in frame for frame in result.forwarded)


def test_each_flow_may_carry_its_allowance_of_different_numbers(dlp):
    first, second = (
        flow(port, *(card + b"\n" for card in (VISA, VISA, AMEX, MASTERCARD))) for port in (1, 2)
    )
    result = dlp.run(first + second, allowance="2")
    assert result.forwarded == first[:6] + second[:6]
    assert result.details("issuer") == ["mastercard"] * 2


def test_a_datagram_that_is_sent_again_is_dropped_again(dlp):
    result = dlp.run(datagrams(VISA, AMEX, AMEX, VISA), allowance="1")
    assert result.forwarded == datagrams(VISA, VISA)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"action": "block"}, "action is drop or alert"),
        ({"allowance": "-1"}, "allowance is 0 to 1000"),
        ({"allowance": ""}, "allowance is 0 to 1000"),
        ({"acton": "drop"}, 'unknown key "acton"'),
    ],
)
def test_a_bad_config_is_refused(dlp, config, message):
    run = dlp.attempt([], config)
    assert run.status != 0
    assert f"fid 0: f refuses its config: {message}" in run.stderr


def test_digit_soup_gives_the_same_log_for_any_number_of_workers(dlp):
    rng = random.Random(1)
    frames = []
    for port in range(1, 41):
        segments = (
            bytes(rng.choices(b"0123456789444 -.", k=rng.randint(1, 1400))) for _ in range(40)
        )
        frames += flow(port, *segments)
    one, two = (dlp.run(frames, "--workers", workers, allowance="1") for workers in (1, 3))
    assert len(one.alerts) > 10
    assert (one.alerts, one.forwarded) == (two.alerts, two.forwarded)
