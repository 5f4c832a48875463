"""The dashboard names only series that a working controller exports."""

import json
import re
from pathlib import Path

from tests.control.api import WAIT
from tests.control.pieces import inspect, rule
from tests.live import traffic
from tests.live.lab import curl_command
from tests.live.process import eventually

DASHBOARD = json.loads((Path(__file__).parents[2] / "controller/grafana.json").read_text())
TARGETS = [target for panel in DASHBOARD["panels"] for target in panel.get("targets", [])]
SELECTOR = re.compile(r"(\w+)\{([^}]*)\}")
LABEL = re.compile(r'(\w+)(=~?)"([^"]*)"')
# Prometheus adds these.
OF_THE_SCRAPE = {"job", "instance"}


def exported(site):
    url = f"http://127.0.0.1:{site.controllers[0].port}/actuator/prometheus"
    text = site.lab.device.run(*curl_command(url, "-H", f"Authorization: Bearer {site.token}"))
    return [
        (name, {label: value for label, _, value in LABEL.findall(labels)})
        for name, labels in re.findall(r"^(\w+)(\S*.*) \S+$", text, re.MULTILINE)
    ]


def unmatched(expression, series):
    """Its selectors that choose nothing with the labels that it asks for and groups by."""
    grouped = [(label, "=~", ".+") for label in re.findall(r"by \((\w+)\)", expression)]

    def fits(labels, wanted):
        return all(
            re.fullmatch(value if how == "=~" else re.escape(value), labels.get(label, ""))
            for label, how, value in wanted
            if label not in OF_THE_SCRAPE
        )

    return [
        f"{name}{{{matchers}}}"
        for name, matchers in SELECTOR.findall(expression)
        if not any(
            found == name and fits(labels, LABEL.findall(matchers) + grouped)
            for found, labels in series
        )
    ]


def test_no_metric_stands_outside_a_selector_where_it_would_go_unchecked():
    for target in TARGETS:
        rest = re.sub(
            r"\w+\(|\w+ by \(\w+\)|\[\$__rate_interval]", "", SELECTOR.sub("", target["expr"])
        )
        assert not re.search("[a-z]", rest), target["expr"]


def test_every_series_of_the_dashboard_is_exported(site, acme, port):
    acme.put("/rules", rule("drop", "probe", 1))
    acme.put("/policies/inspect" + WAIT, inspect())
    assert not site.passes(traffic.udp(site.lab, port), b"probe")
    eventually(lambda: acme.items("/alerts"), "an alert")
    eventually(lambda: "drop.rule" in acme.get("/counters")["totals"], "the drop to be counted")
    series = exported(site)

    assert len(TARGETS) > 20
    assert [each for target in TARGETS for each in unmatched(target["expr"], series)] == []
    assert unmatched('pass_devices{state="asleep"} + pass_absent{}', series) == [
        'pass_devices{state="asleep"}',
        "pass_absent{}",
    ]
    for variable in DASHBOARD["templating"]["list"]:
        for name in re.findall(r"label_values\((\w+)", variable["query"]):
            assert name in dict(series)
