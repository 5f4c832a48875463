"""The agent's driver and its self-test, on the simulated card."""

import socket
import struct
import threading

from demo.engine import PROGRAM
from tests.fpga.card import COMMAND, CONSTANT, Registers
from tests.fpga.test_device import flags as flags
from tests.fpga.test_device import start
from tests.live import traffic
from tests.live.device import AGENT
from tests.live.policies import DENY, SFW, document, policy, to_port
from tests.live.process import eventually

POLICIES = policy("shut", DENY, priority=1, match=to_port("udp", 23)), policy("rest", SFW)


def self_test(lab, link="link"):
    """The steps that are not ok."""
    done = lab.device.attempt(AGENT, "self-test", "--card", lab.folder / "card", "--link", link)
    lines = done.stdout.splitlines()
    assert len(lines) == 7 and done.returncode == ("FAILED" in done.stdout), done
    return {line[9:20].strip(): line for line in lines if not line.startswith("ok")}


def test_the_self_test_disturbs_no_flow_and_says_what_is_wrong_with_a_link(lab, flags):
    assert self_test(lab) == {}
    device = start(lab, flags, *POLICIES)
    talk = traffic.tcp(lab, 9000)
    assert set(self_test(lab)) == {"scratch", "rows"}
    talk.converse()
    assert device.process.stop() == 0
    assert self_test(lab) == {}
    talk.converse()

    lab.device.run("ip", "link", "set", "dev", "link", "mtu", 1500)
    assert "ip link set dev link mtu 1572" in self_test(lab)["link MTU"]
    assert "there is no interface absent" in self_test(lab, "absent")["link MTU"]


def relay(listener, card, shift):
    """For one client: the card as a shell would show it that has the plugin `shift` bytes off."""
    with listener, listener.accept()[0] as client, Registers(card).socket as bar:
        while request := client.recv(12, socket.MSG_WAITALL):
            writes, address, word = struct.unpack("<III", request)
            bar.sendall(struct.pack("<III", writes, address - shift, word))
            if not writes:
                client.sendall(bar.recv(4, socket.MSG_WAITALL))


def test_a_plugin_at_another_base_stops_the_agent(lab, flags):
    registers = Registers(lab.folder / "card")
    with registers.socket:
        assert registers["card.id"] == CONSTANT["MAGIC"]
        assert registers["card.version"] == CONSTANT["VERSION"]

    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(lab.folder / "shifted"))
    listener.listen()
    arguments = listener, lab.folder / "card", 1 << 20
    threading.Thread(target=relay, args=arguments, daemon=True).start()
    files = "--policy", lab.write("policy.yaml", "default: allow"), "--state", lab.folder / "state"
    done = lab.device.attempt(
        AGENT, *flags[:-1], lab.folder / "shifted", *files, "--engine", PROGRAM
    )
    assert done.returncode == 1 and "does not run the PASS plugin" in done.stderr


def test_a_second_agent_and_too_much_are_refused_and_a_reset_is_mended(lab, flags):
    device = start(lab, flags, *POLICIES)
    files = "--policy", lab.folder / "policy.yaml", "--state", lab.folder / "second"
    second = lab.device.attempt(AGENT, *flags, *files, "--engine", PROGRAM)
    assert second.returncode == 1 and "another pass-agent is using it" in second.stderr

    registers = Registers(lab.folder / "card")
    with registers.socket:
        slots = registers["card.rules"]
        many = [policy(f"p{n}", DENY, match=to_port("udp", 100 + n)) for n in range(slots)]
        refusal = device.try_apply(document(*many)).stderr
        assert f"take {slots + 1} entries, and the target holds {slots}" in refusal

        def is_reset():
            # A write is lost while one of the agent's commands is under way.
            registers["request.command"] = COMMAND["reset"]
            return registers["running.epoch"] == 0

        epoch = registers["running.epoch"]
        eventually(is_reset, "the card to take the reset")
        device.process.await_output("it has been reset")
        eventually(lambda: registers["running.epoch"] == epoch, "the tables to be back")
    device.apply(document(*POLICIES))
    traffic.udp(lab, 9000).deliver()
    traffic.udp(lab, 23).client.send(b"denied")
    device.await_count("dropped", "drop.policy")
