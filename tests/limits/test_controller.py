"""A request that reaches a limit is served, and one more is refused."""

import json

import pytest

from tests.command_line import rule
from tests.control.api import Api, Refused
from tests.control.site import Controller
from tests.live.lab import Lab, lack

MIB = 1 << 20

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def operator():
    if reason := lack():
        pytest.skip(reason)
    with Lab() as lab, pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAVA_TOOL_OPTIONS", "-Xmx512m")
        controller = Controller(lab)
        token = (controller.data / "operator.token").read_text().strip()
        api = Api(lab.device, controller.port, token)
        api.post("/tenants", {"name": "acme", "scope": ["10.1.0.0/24"]})
        yield api


def refusal(send, most):
    """The status with which one more than `most` is refused."""
    send(most)
    with pytest.raises(Refused) as refused:
        send(most + 1)
    return refused.value.status


def test_the_size_of_a_body(operator):
    def send(size):
        operator.put("/tenants/acme/config", "policies: []\n".ljust(size, " "))

    assert refusal(send, 2 * MIB) == 413


def test_the_size_of_a_config(operator):
    def send(policies):
        match = {"source": ["192.0.100.100"] * 4096}
        named = [
            {"name": f"p{n}", "priority": n, "chain": [], "match": match} for n in range(policies)
        ]
        operator.put("/tenants/acme/config?dryRun", json.dumps({"policies": named}))

    # Each takes 64 KiB and a little.
    assert refusal(send, 15) in (413, 422)


def test_the_policies_of_the_operator(operator):
    def send(count):
        policies = [{"name": f"p{n}", "enabled": False, "chain": []} for n in range(count)]
        operator.put("/operator/config?dryRun", json.dumps({"policies": policies}))

    assert refusal(send, 10_000) == 422


def test_the_size_of_a_scope(operator):
    def send(count):
        scope = [f"10.2.{100 + n // 100}.{100 + n % 100}" for n in range(count)]
        operator.post("/tenants", {"name": "wide", "scope": scope})
        operator.delete("/tenants/wide")

    # Each takes 15 characters with its quotes and a comma or a bracket.
    assert refusal(send, (32 * 1024 - 1) // 15) == 422


def test_the_size_of_own_rules(operator):
    def send(size):
        operator.put("/tenants/acme/rules", (rule() + "\n" + ("#" * 999 + "\n") * 9000)[:size])

    assert refusal(send, 8 * MIB) == 413


def test_the_lines_of_own_rules(operator):
    def send(lines):
        operator.put("/tenants/acme/rules", rule() + "\n" + "#\n" * (lines - 1))

    assert refusal(send, 100_000) in (413, 422)


def test_the_tokens_of_a_tenant(operator):
    def send(number):
        operator.post("/tenants/acme/tokens", {"name": f"t{number}", "role": "viewer"})

    for number in range(1, 1000):
        send(number)
    assert refusal(send, 1000) in (409, 422)


def test_the_datasets_of_a_space(operator):
    def send(number):
        operator.put(f"/tenants/acme/datasets/d{number}?type=text", "value\n")

    for number in range(1, 100):
        send(number)
    assert refusal(send, 100) in (409, 422)
