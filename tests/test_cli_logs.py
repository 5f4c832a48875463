"""Asking for records, by settings and by the outputs of a suricata.yaml."""

import base64
import json
import subprocess
from pathlib import Path

import pytest

from demo.engine import Json
from demo.messages import dns_query, http_request, http_response
from demo.packets import Endpoint, Message, Side, icmp_frame, tcp_flow, udp_frame
from tests.command_line import CLIENT, DATAGRAM, MARKER, SERVER, rule, write
from tests.live.device import AGENT
from tests.live.policies import DENY, IDS, document, policy, tenant, to_port
from tests.traffic.compare import read

WEB = [Message(Side.CLIENT, http_request(b"/")), Message(Side.SERVER, http_response(b"hi"))]
QUERY = udp_frame(CLIENT, SERVER._replace(port=53), dns_query(b"example.com"))
FRAMES = [*tcp_flow(CLIENT, SERVER, WEB), QUERY, DATAGRAM]
FROM_CONFIG = "--set", "outputs.from-config=yes"
OUTPUTS = """
stats: {enabled: no}
outputs:
  - fast: {enabled: yes, filename: fast.log}
  - eve-log: {enabled: no, types: [flow]}
  - eve-log:
      enabled: yes
      filename: events.json
      community-id: true
      types:
        - alert: {payload: yes}
        - dns:
        - http: {enabled: no}
        - netflow
        - stats: {totals: yes}
  - tcp-data: {enabled: yes}
  - pcap-log: {enabled: no}
"""


def types(value: str) -> tuple[str, str]:
    return "--set", f"outputs.eve-log.types={value}"


def records(folder: Path) -> list[Json]:
    return read(folder / "run-1/eve.json")


def kinds(folder: Path) -> list[str]:
    return [record["event_type"] for record in records(folder)]


@pytest.mark.parametrize(
    ("asked", "written"),
    [
        ("", ["alert"]),
        ("[dns, http]", ["http", "dns", "alert"]),
        ("flow,stats", ["alert", "flow", "flow", "flow", "stats"]),
    ],
)
def test_alerts_are_always_written_and_other_records_on_request(engine, tmp_path, asked, written):
    engine.inspect(FRAMES, rule(), *types(asked)).checked()
    assert kinds(tmp_path) == written
    assert not (tmp_path / "run-1/fast.log").exists()


def test_an_unknown_type_is_refused_by_name(engine):
    run = engine.inspect(FRAMES, rule(), *types("dns,flows"))
    assert run.status == 1
    assert 'unknown type "flows" (did you mean "flow"?)' in run.stderr


def test_the_outputs_of_a_configuration_are_left_alone_unless_asked_for(engine, tmp_path):
    run = engine.inspect(FRAMES, rule(), "-c", write(tmp_path / "suricata.yaml", OUTPUTS))
    assert (kinds(tmp_path), run.stderr) == (["alert"], "")
    assert not {"payload", "community_id"} & run.alerts[0].keys()


def test_only_enabled_outputs_count_and_what_is_not_written_is_named(engine, tmp_path):
    configuration = write(tmp_path / "suricata.yaml", OUTPUTS)
    run = engine.inspect(FRAMES, rule(), "-c", configuration, *FROM_CONFIG).checked()
    assert kinds(tmp_path) == ["dns", "alert"]
    assert base64.b64decode(run.alerts[0]["payload"]) == MARKER
    assert "not written: netflow, tcp-data\n" in run.stderr
    assert f"{configuration}:8: outputs.eve-log.filename has no effect" in run.stderr
    [line] = (tmp_path / "run-1/fast.log").read_text().splitlines()
    assert line.endswith(
        "  [**] [1:1:0] marker [**] [Classification: (null)] [Priority: 3] "
        "{UDP} 10.0.0.1:40000 -> 192.0.2.5:7000"
    )


def test_a_setting_overrides_the_configuration(engine, tmp_path):
    configuration = write(tmp_path / "suricata.yaml", OUTPUTS)
    engine.inspect(FRAMES, rule(), *types("http"), "-c", configuration, *FROM_CONFIG).checked()
    assert kinds(tmp_path) == ["http", "alert"]


def test_an_alert_has_its_packet_from_the_ip_header_on(engine):
    options = "--set", "outputs.eve-log.types.alert.packet=yes"
    [alert] = engine.inspect([DATAGRAM], rule(), *options).alerts
    assert base64.b64decode(alert["packet"]) == DATAGRAM[14:]
    assert alert["packet_info"] == {"linktype": 101}


def test_an_icmp_flow_has_the_types_of_its_request_and_its_reply(engine, tmp_path):
    frames = [icmp_frame(SERVER, CLIENT, b"ping"), icmp_frame(CLIENT, SERVER, b"ping", kind=0)]
    engine.inspect(frames, rule(), *types("flow")).checked()
    [flow] = records(tmp_path)
    assert (flow["src_ip"], flow["icmp_type"], flow["response_icmp_type"]) == ("192.0.2.5", 8, 0)


def test_every_record_names_its_tenant_and_a_denial_is_a_drop(engine, tmp_path):
    telnet = policy("no-telnet", DENY, priority=1, match=to_port("tcp", 23))
    tenants = [tenant(f"t{n}", f"10.{n}.0.0/16", telnet, policy("all", IDS)) for n in (1, 2)]
    source = write(tmp_path / "policy.yaml", json.dumps(document(tenants=tenants)))
    compiled = subprocess.run([AGENT, "compile", source], capture_output=True, check=True)
    first, second = Endpoint.parse("10.1.0.1:1"), Endpoint.parse("10.2.0.1:1")
    frames = [*tcp_flow(first, SERVER, WEB), *tcp_flow(second, SERVER._replace(port=23), WEB)]
    tables = write(tmp_path / "tables.json", compiled.stdout)
    engine.inspect(frames, rule(), "--tables", tables, *types("drop,flow,http")).checked()
    found = {it["event_type"]: it for it in records(tmp_path)}
    assert sorted(kinds(tmp_path)) == ["drop", "flow", "http"]
    assert [found[kind]["pass"]["tenant"] for kind in sorted(found)] == ["t2", "t1", "t1"]
    assert (found["drop"]["drop"]["reason"], found["drop"]["drop"]["ttl"]) == ("policy", 64)
