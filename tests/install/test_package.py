"""The .deb in a fresh Debian whose systemd runs, as the lab's device."""

import json
import re
import shutil

import pytest

from demo.capture import RULES, write_capture
from demo.engine import REPOSITORY, read_alerts
from tests.command_line import write
from tests.install.root import checked, lack
from tests.live import lab as labs
from tests.live import traffic
from tests.live.policies import NO_GRACE
from tests.live.process import eventually
from tests.live.router import lack_of_queues, route

pytestmark = pytest.mark.long

UNITS = "pass-agent", "pass-controller"
PORTS = "--inside inside --outside outside"
FILES = "--policy /etc/pass/policy.yaml -S /etc/pass/rules"
RULE = 'reject http any any -> any any (msg:"Git"; http.uri; pcre:"/\\.git/"; sid:1000001;)\n'
POLICY = "{policies: [{name: all, chain: [sfw, ids, dlp, waf]}], default: allow}"
# Seconds, for a JVM on a busy machine.
STARTING = 600


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    if reason := lack("dh", "lintian", "systemd-nspawn") or labs.lack():
        pytest.skip(reason)
    folder = tmp_path_factory.mktemp("package")
    checked(REPOSITORY / "release/package", folder)
    [made] = folder.glob("*.deb")
    return made


def test_lintian_finds_no_fault(package):
    checked("lintian", "--allow-root", "--fail-on", "error,warning", package)


def test_from_install_to_purge(package, root):
    shutil.copy(package, root / "pass.deb")
    root.install("systemd logrotate /pass.deb")
    (root / "root/demo.rules").write_text(RULES.read_text())
    write_capture(root / "root/demo.pcap", 100_000)
    root.run("cd && pass-engine -r demo.pcap -S demo.rules -l out")
    assert (
        len({it["alert"]["signature_id"] for it in read_alerts(root / "root/out/eve.json")}) == 10
    )

    with labs.Lab() as lab, root.booted(lab.device):
        lab.start_nginx()
        nothing_runs_unasked(root)
        the_units_are_sound_and_confined(root)
        a_device_runs_by_itself(root, lab)
        the_log_is_rotated(root, lab)
        the_engine_outlives_its_agent(root, lab)
        a_device_runs_on_af_xdp(root, lab)
        a_device_runs_under_the_controller(root, lab)
        an_upgrade_restarts_both(root, lab)
        the_watchdog_stands_in(root, lab)
        a_purge_keeps_the_data(root, lab)
        a_router_runs_on_nfqueue(root, lab)


def shown(root, unit, name):
    return root.run(f"systemctl show --value --property {name} {unit}").strip()


def start(root, unit):
    root.run(f"systemctl enable {unit} && systemctl restart {unit}")
    await_ready(root, unit)


def await_ready(root, unit):
    def is_ready():
        assert shown(root, unit, "NRestarts") == "0" and shown(root, unit, "SubState") == "running"
        return root.run(f"{log} | sed -n '/^ready:/p'; sleep 0.2")

    log = f"journalctl --output cat _SYSTEMD_INVOCATION_ID={shown(root, unit, 'InvocationID')}"
    eventually(is_ready, f"{unit} to be ready", STARTING)


def configure(root, options, more="", ports=PORTS):
    (root / "etc/default/pass-agent").write_text(f'OPTIONS="{ports} {options}"\n{more}')
    start(root, "pass-agent")


def status(root):
    return json.loads(root.run("pass-agent status --json || true") or "{}")


def enforces(lab):
    """Whether a page comes, and a request that the rule matches is reset."""
    page, git = (lab.curl(f"http://{labs.SERVER}/{it}", "--max-time", 20) for it in ("", ".git/"))
    return page.stdout == "hello\n" and git.returncode == 56


def nothing_runs_unasked(root):
    root.run("dpkg --purge pass-ips && dpkg --install /pass.deb")
    for unit in UNITS:
        assert shown(root, unit, "UnitFileState") == "disabled"
        assert shown(root, unit, "ExecMainPID") == "0"
    root.run("systemctl start pass-agent || true")
    eventually(lambda: shown(root, "pass-agent", "ActiveState") == "failed", "it to give up")
    assert shown(root, "pass-agent", "NRestarts") == "0"


def the_units_are_sound_and_confined(root):
    for unit, most in zip(UNITS, (4.0, 2.0), strict=True):
        assert root.run(f"systemd-analyze verify --man=no {unit}.service 2>&1") == ""
        report = root.run(f"systemd-analyze security --offline=yes {unit}.service")
        assert float(re.findall(r"exposure level for \S+ ([\d.]+)", report)[0]) <= most, report


def a_device_runs_by_itself(root, lab):
    (root / "etc/pass/rules/local.rules").write_text(RULE)
    functions = "--function dlp=pass-dlp --function waf=pass-waf"
    configure(root, f"{FILES} {functions}")
    # The policy that comes with the package only audits: this is nginx's 404.
    assert lab.curl(f"http://{labs.SERVER}/.git/").returncode == 22

    (root / "etc/pass/policy.yaml").write_text(POLICY)
    root.run("systemctl reload pass-agent")
    eventually(lambda: enforces(lab), "the new policy")
    for query in "card=4111111111111111", "file=../../../etc/passwd":
        lab.curl(f"http://{labs.SERVER}/?{query}", "--max-time", 2)
    log = root / "var/log/pass/eve.json"
    eventually(
        lambda: {"dlp", "waf"} <= set(re.findall(r'"function": ?"(\w+)"', log.read_text())),
        "an alert of each function",
    )
    facts = root.run(f"cat /proc/{status(root)['engine']['pid']}/status")
    assert f"Uid:\t{root.run('id -u pass-engine').strip()}\t" in facts
    assert f"CapPrm:\t{0:016}" in facts


def the_log_is_rotated(root, lab):
    log = root / "var/log/pass/eve.json"
    for _ in range(2):
        root.run("logrotate --force /etc/logrotate.d/pass-ips")
        eventually(log.exists, "a new log")
        eventually(lambda: enforces(lab) and "1000001" in log.read_text(), "an alert in it")
    assert {it.name for it in log.parent.iterdir()} == {"eve.json", "eve.json.1", "eve.json.2.gz"}


def the_engine_outlives_its_agent(root, lab):
    engine = status(root)["engine"]["pid"]
    root.run("systemctl kill --kill-whom main --signal KILL pass-agent")
    eventually(lambda: shown(root, "pass-agent", "NRestarts") == "1", "a new agent")
    eventually(lambda: status(root).get("live"), "it to take over")
    assert status(root)["engine"]["pid"] == engine
    eventually(lambda: enforces(lab), "the policy")

    root.run(f"kill -KILL {engine}")
    eventually(lambda: status(root)["engine"].get("pid") not in (None, 0, engine), "a new engine")
    eventually(lambda: enforces(lab), "the policy")


def a_device_runs_on_af_xdp(root, lab):
    if reason := labs.lack_of_xdp():
        print(f"AF_XDP is left out: {reason}")
        return
    for port in "inside", "outside":
        lab.device.run("ethtool", "-K", port, "rxvlan", "off", "rx-vlan-stag-hw-parse", "off")
    (root / "etc/pass/policy.yaml").write_text(POLICY.replace(", dlp, waf", ""))
    configure(root, f"{FILES} --set capture.method=af-xdp")
    eventually(lambda: enforces(lab), "the policy")


def a_device_runs_under_the_controller(root, lab):
    start(root, "pass-controller")
    root.run("passctl login < /var/lib/pass-controller/operator.token")
    token = root.run("passctl create device edge")
    # With no grace, only a connection that was handed over outlives the upgrade.
    configure(root, f"--controller 127.0.0.1 {' '.join(NO_GRACE)}", f"PASS_ENROL_TOKEN={token}")
    root.run("""
        passctl create tenant acme --scope 10.0.0.0/8
        passctl -t acme set rules -f /etc/pass/rules/local.rules
        echo 'policies: [{name: web, chain: [sfw, ids]}]' | passctl -t acme apply --wait -f -
    """)
    eventually(lambda: enforces(lab), "the tenant's policy")
    eventually(lambda: "1000001" in root.run("passctl alerts"), "the alert", STARTING)
    (root / "root/deny.yaml").write_text("{policies: [], default: deny}")
    answer = root.run("cd && passctl -t acme what-if demo.pcap -f deny.yaml || [[ $? == 1 ]]")
    assert re.search(r"[1-9]\d* newly dropped", answer)


def an_upgrade_restarts_both(root, lab):
    before = [shown(root, unit, "MainPID") for unit in UNITS]
    ends = traffic.tcp(lab, 7000)
    ends.converse()
    root.run("dpkg --install /pass.deb")
    for unit, old in zip(UNITS, before, strict=True):
        assert shown(root, unit, "MainPID") != old
        await_ready(root, unit)
    eventually(lambda: enforces(lab), "the tenant's policy")
    assert "acme" in root.run("passctl get tenants")
    ends.converse()


def the_watchdog_stands_in(root, lab):
    more = root / "etc/systemd/system/pass-agent.service.d/override.conf"
    write(more, "[Service]\nCapabilityBoundingSet=CAP_SYS_ADMIN\n")
    (root / "etc/pass/policy.yaml").write_text("policies: [{name: a, chain: ids, onFailure: open}]")
    root.run("systemctl daemon-reload")
    configure(root, f"{FILES} --watchdog --link-state")
    eventually(lambda: enforces(lab), "the policy")
    root.run("systemctl stop pass-agent")
    eventually(lambda: lab.curl(f"http://{labs.SERVER}/", "--max-time", 5).stdout, "the watchdog")
    assert "bpf" in lab.device.run("tc", "filter", "show", "dev", "inside", "ingress")
    configure(root, f"{FILES} --watchdog")
    shutil.rmtree(more.parent)


def a_purge_keeps_the_data(root, lab):
    root.run("dpkg --purge pass-ips")
    assert lab.device.attempt("tc", "filter", "show", "dev", "inside", "ingress").stdout == ""
    assert "pass-" not in root.run("cat /proc/[0-9]*/comm || true")
    assert not re.search(r"pass[-c]", root.run("find /etc /usr /lib/systemd -name 'pass*' -prune"))
    for kept in "lib/pass/state.db", "lib/pass-controller/pass.db", "log/pass/eve.json":
        assert (root / "var" / kept).exists()
    assert (root / "etc/pass/rules/local.rules").exists()


def a_router_runs_on_nfqueue(root, lab):
    if reason := lack_of_queues():
        print(f"NFQUEUE is left out: {reason}")
        return
    root.run("dpkg --install /pass.deb")
    route(lab, "FORWARD -j NFQUEUE")
    (root / "etc/pass/policy.yaml").write_text("policies: [{name: all, chain: [sfw, ids]}]")
    configure(root, f"{FILES} --set outputs.syslog.enabled=yes", ports="-q 0")
    eventually(lambda: enforces(lab), "the policy")
    eventually(lambda: "1000001" in root.run("journalctl -t pass-engine"), "an alert in syslog")
