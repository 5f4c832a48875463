"""The fields of an alert in eve.json."""

import struct
from ipaddress import IPv6Address

from demo.messages import dns_query, http_request, tls_client_hello
from demo.packets import Message, Side, icmp_frame, tcp_flow, udp_frame
from tests.command_line import CLIENT, DATAGRAM, MARKER, SERVER, pcap, rule


def app_alert(engine, protocol, buffer, frames):
    rules = f'alert {protocol} any any -> any any ({buffer}; content:"evil"; sid:1;)'
    [event] = engine.inspect(frames, rules).alerts
    assert (event["app_proto"], event["tx_id"]) == (protocol, 0)
    return event[protocol]


def test_an_alert_has_suricatas_fields_in_local_time(engine, monkeypatch):
    monkeypatch.setenv("TZ", "EET-2")
    rules = rule(7, options="classtype:trojan-activity; metadata:tag one; rev:3; ")
    [event] = engine.inspect("-", rules, stdin=pcap([DATAGRAM])).alerts
    time = "2025-06-15T17:06:40.000000+0200"
    ends = {"src_ip": "10.0.0.1", "src_port": 40000, "dest_ip": "192.0.2.5", "dest_port": 7000}
    assert 0 < event.pop("flow_id") < 2**53
    assert event == {
        "timestamp": time,
        "pcap_cnt": 1,
        "event_type": "alert",
        **ends,
        "proto": "UDP",
        "pkt_src": "wire/pcap",
        "alert": {
            "action": "allowed",
            "gid": 1,
            "signature_id": 7,
            "rev": 3,
            "signature": "marker",
            "category": "A Network Trojan was detected",
            "severity": 1,
            "metadata": {"tag": ["one"]},
        },
        "app_proto": "failed",
        "direction": "to_server",
        "flow": {
            "pkts_toserver": 1,
            "pkts_toclient": 0,
            "bytes_toserver": 52,
            "bytes_toclient": 0,
            "start": time,
            **ends,
        },
    }


def test_an_http_alert_describes_its_request(engine):
    frames = tcp_flow(CLIENT, SERVER, [Message(Side.CLIENT, http_request(b"/%65vil?x=1"))])
    assert app_alert(engine, "http", "http.uri", frames) == {
        "hostname": "www.example.com",
        "url": "/%65vil?x=1",
        "http_user_agent": "Mozilla/5.0",
        "http_method": "GET",
        "protocol": "HTTP/1.1",
    }


def test_a_dns_alert_describes_its_query(engine):
    frame = udp_frame(CLIENT, SERVER._replace(port=53), dns_query(b"evil.example", 9))
    assert app_alert(engine, "dns", "dns.query", [frame])["query"] == [
        {"type": "query", "id": 9, "rrname": "evil.example", "rrtype": "A", "tx_id": 0, "opcode": 0}
    ]


def test_a_tls_alert_has_the_server_name(engine):
    frames = tcp_flow(CLIENT, SERVER, [Message(Side.CLIENT, tls_client_hello(b"evil.example"))])
    assert app_alert(engine, "tls", "tls.sni", frames)["sni"] == "evil.example"


def test_an_icmp_alert_has_type_and_code_and_no_ports(engine):
    [event] = engine.inspect([icmp_frame(CLIENT, SERVER, MARKER)], rule()).alerts
    assert (event["proto"], event["icmp_type"], event["icmp_code"]) == ("ICMP", 8, 0)
    assert "src_port" not in event


def test_both_vlan_tags_are_shown_outermost_first(engine):
    frame = DATAGRAM[:12] + struct.pack("!4H", 0x88A8, 10, 0x8100, 20) + DATAGRAM[12:]
    assert engine.inspect([frame], rule()).alerts[0]["vlan"] == [10, 20]


def test_ipv6_addresses_are_written_in_full(engine):
    udp, addresses = DATAGRAM[34:], IPv6Address("2001:db8::1").packed + IPv6Address("::2").packed
    frame = DATAGRAM[:12] + struct.pack("!HIHBB", 0x86DD, 6 << 28, len(udp), 17, 64) + addresses
    [event] = engine.inspect([frame + udp], rule()).alerts
    assert event["src_ip"] == "2001:0db8:0000:0000:0000:0000:0000:0001"
