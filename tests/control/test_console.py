"""The console in Chromium, over a real controller, agent and engine."""

import csv
import re
import struct

import pytest
from playwright.sync_api import expect

from demo.packets import Endpoint, udp_frame, write_pcap
from tests.control.api import WAIT
from tests.control.browser import chromium, tab
from tests.control.pieces import deny, inspect, rule
from tests.control.site import DEVICE
from tests.live import traffic
from tests.live.device import COMPILING
from tests.live.lab import CLIENT, NEIGHBOUR, SERVER
from tests.live.process import eventually

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
FORMULA = "=HYPERLINK(1)"
# It would show what follows from right to left.
OVERRIDE = "\u202e"


@pytest.fixture(scope="module")
def browser(shared_site):
    with chromium(shared_site.lab.device) as started:
        yield started


@pytest.fixture
def console(browser, site):
    with tab(browser, site) as opened:
        yield opened


def token_of(tenant, role="admin"):
    return tenant.post("/tokens", {"name": "browser", "role": role})["token"]


def saved_revision(console, tenant, after):
    """Of the change that the console has just made, once it shows that as live."""
    eventually(lambda: tenant.get("/status")["desired"] > after, "a new revision")
    revision = tenant.get("/status")["desired"]
    console.await_live(revision)
    return revision


def test_from_login_to_a_policy_an_alert_a_suppression_and_a_rollback(site, acme, console, port):
    probe = rule("alert", "probe", 1)
    site.operator.put("/rule-sets/default/content", probe + rule("alert", "fence", 2))
    ends, page = traffic.udp(site.lab, port), console.page
    page.goto(console.origin)
    console.fill(Token="pass_wrong")
    console.press("Sign in")
    expect(page.get_by_role("alert")).to_have_text("this token is not known")
    console.sign_in(token_of(acme))

    start = acme.get("/status")["desired"]
    console.follow("Write a policy")
    console.press("New policy")
    console.fill(Name="watch", Protocol="udp", Destination_ports=port)
    console.press("Add to the draft")
    expect(console.region("Changes").locator("ins").filter(has_text="name: watch")).to_be_visible()
    assert acme.items("/policies") == []
    console.press("Apply")
    with_policy = saved_revision(console, acme, start)

    console.follow("Alerts")
    console.expect_text("No alerts in this time")
    ends.deliver(b"a probe here")
    console.follow("probe")
    expect(console.region("Alert")).to_contain_text(probe.strip())
    expect(console.region("Alert").locator(".bytes mark")).to_have_text("probe")

    console.press("Suppress from this source")
    suppressed = saved_revision(console, acme, with_policy)
    assert acme.get("/overrides/1")["suppress"] == [{"track": "by_src", "ip": CLIENT}]
    console.press("Close the alert")
    # Alerts keep their order, so by the time of the second the first would have come.
    ends.deliver(b"probe")
    ends.deliver(b"fence")
    expect(console.rows("Alerts")).to_have_text([re.compile("fence"), re.compile("probe")])

    console.follow("Policies", "History", f"Revision {with_policy}")
    console.press("Roll back to this")
    expect(page.get_by_role("dialog").locator("del").filter(has_text=CLIENT)).to_be_visible()
    console.press("Roll back")
    saved_revision(console, acme, suppressed)
    ends.deliver(b"probe")
    console.follow("Overview")
    expect(console.rows("Top alerts").first).to_have_text(re.compile(r"probe\s*2$"))
    expect(page.get_by_role("slider", name="Traffic")).to_be_visible()

    console.press("Sign out")
    page.reload()
    expect(page.get_by_label("Token")).to_be_visible()


def test_hostile_text_stays_text_on_the_page_and_in_a_csv(site, acme, console):
    message = FORMULA + MARKUP + OVERRIDE
    options = f'msg:"{message}"; http.user_agent; content:"onerror"; sid:1;'
    acme.put("/rules", f"alert http any any -> any any ({options})")
    acme.put("/policies/inspect" + WAIT, inspect())
    request = f"GET /{MARKUP.replace(' ', '/')} HTTP/1.1\r\nUser-Agent: {MARKUP}{OVERRIDE}\r\n\r\n"
    traffic.tcp(site.lab, 8088).deliver(request.encode())
    console.sign_in(token_of(acme, "viewer"))
    page, shown = console.page, FORMULA + MARKUP + r"\u{202e}"

    console.follow(shown)
    expect(console.rows("Alerts")).to_contain_text([shown])
    console.follow(shown)
    details = console.region("Alert")
    expect(details.get_by_role("definition").filter(has_text=MARKUP + r"\u{202e}")).to_be_visible()
    expect(details).to_contain_text(f'msg:"{shown}"')
    expect(details.locator(".bytes")).to_contain_text(MARKUP)
    assert OVERRIDE not in page.content()
    expect(page.locator("main img, main script")).to_have_count(0)
    expect(page.get_by_role("button", name="Suppress")).to_have_count(0)

    with page.expect_download() as download:
        console.press("Export CSV")
    with download.value.path().open(newline="") as file:
        assert [row["signature"] for row in csv.DictReader(file)] == ["'" + message]


def test_the_page_can_make_no_markup_of_text_and_is_kept_by_its_content(site, console):
    page = console.page
    headers = page.goto(console.origin).headers
    assert "default-src 'none'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>bold</b>'")
    console.faults[:] = [fault for fault in console.faults if "TrustedHTML" not in fault]

    def fetch(path, *options):
        reply = site.lab.device.run(
            "curl", "-qsI", "--noproxy", "*", *options, console.origin + path
        )
        return reply.lower()

    script = fetch("/console/console.js", "--compressed")
    assert "content-encoding: gzip" in script
    etag = re.search(r'etag: w/(".*")', script)[1]
    assert " 304" in fetch("/console/console.js", "-H", f"If-None-Match: W/{etag}").splitlines()[0]
    assert " 401" in fetch("/console/../api/v1/me", "--path-as-is").splitlines()[0]


def test_the_editor_places_errors_and_loses_nobodys_change(acme, console):
    acme.put("/config", {"policies": [deny("old", 1)], "variables": {"A": "10.0.0.1"}})
    console.sign_in(token_of(acme))
    console.follow("Policies", "Editor")
    editor = console.page.get_by_role("textbox", name="Policy document text")
    expect(editor).to_contain_text("name: old")
    original = "\n".join(editor.locator(".cm-line").all_text_contents())

    console.retype(editor, original.replace("priority", "priorty"))
    console.expect_text('Line 3: unknown key "priorty" (did you mean "priority"?)')
    expect(console.page.get_by_role("button", name="Apply")).to_be_disabled()

    console.retype(editor, original.replace("100", "7"))
    console.page.reload()
    console.expect_text("Valid")

    def be_quicker(route):
        if route.request.method == "PUT":
            acme.put("/overrides/5", {"disabled": True})
        route.continue_()

    console.page.route("**/config", be_quicker)
    console.press("Apply")
    console.expect_text("the object has changed since it was read")
    console.press("Merge my edits", "Apply")
    console.expect_text("Saved as revision")
    config = acme.get("/config")
    assert (config["policies"][0]["priority"], config["overrides"][0]["sid"]) == (7, 5)

    console.page.unroute("**/config")
    expect(editor).to_contain_text("sid: 5")
    console.retype(editor, "policies: []")
    expect(console.region("Changes").locator("del").filter(has_text="sid: 5")).to_be_visible()
    console.press("Apply")
    eventually(lambda: acme.get("/config") == {"policies": []}, "the deleted members to go")


@pytest.mark.long
def test_own_rules_are_checked_and_shared_ones_are_found_by_category(site, acme, console):
    rules = rule("alert", "ET SCAN one", 1) + rule("alert", "ET MALWARE two", 2)
    console.sign_in(site.token)
    console.open("rules?tenant=acme")
    console.press("Add rules")
    upload = {"name": "all.rules", "mimeType": "text/plain", "buffer": rules.encode()}
    console.page.get_by_label("File").set_input_files(upload)
    console.press("Add")
    expect(console.rows("Rules")).to_have_count(2)
    console.follow("scan")
    expect(console.rows("Rules")).to_have_text([re.compile("ET SCAN one")])
    console.press("Disable 1")
    expect(console.rows("Rules")).to_contain_text(["disabled"])
    assert acme.get("/overrides/1")["disabled"]

    console.follow("Own rules")
    editor = console.page.get_by_role("textbox", name="Own rules text")
    console.retype(editor, rules.replace('content:"ET M', 'contnet:"ET M'))
    expect(console.region("Changes")).to_contain_text(re.compile('Line 2: .*"contnet"'))
    console.retype(editor, rules)
    console.press("Apply")
    console.expect_text("Saved as revision")
    assert len(acme.items("/rules/results")) == 2


def test_alerts_are_worked_through_by_keyboard(site, acme, globex, console, port):
    for tenant, address, word in (acme, SERVER, "apple"), (globex, NEIGHBOUR, "grape"):
        tenant.put("/rules", rule("alert", word, 1))
        tenant.put("/policies/inspect" + WAIT, inspect())
        traffic.udp(site.lab, port, address).deliver(word.encode())
        eventually(lambda tenant=tenant: tenant.items("/alerts"), "an alert")
    console.sign_in(site.token)
    keys = console.page.keyboard

    keys.type("ga")
    expect(console.rows("Alerts").first).to_contain_text("grape")
    keys.type("jj")
    expect(console.region("Alert").get_by_role("heading").first).to_have_text("apple")
    expect(console.region("Alert")).to_be_focused()
    for key in "Tab", "Tab", "Tab", "Enter":
        keys.press(key)
    console.expect_text(f"Rule 1 is now suppressed from {CLIENT}")
    assert [len(each.items("/overrides")) for each in (acme, globex)] == [1, 0]
    console.press("Undo")
    eventually(lambda: not acme.items("/overrides"), "the override to go")

    keys.press("Escape")
    expect(console.rows("Alerts").get_by_role("link", name="apple").first).to_be_focused()
    keys.type("/grape\n")
    expect(console.rows("Alerts").filter(has_text="apple")).to_have_count(0)
    expect(console.rows("Alerts").first).to_contain_text("globex")


@pytest.mark.long
def test_the_operator_adds_a_tenant_whose_revoked_token_is_signed_out(site, browser, console):
    console.sign_in(site.token)
    console.follow("Tenants")
    console.press("New tenant")
    console.fill(Name="initech", Scope="10.7.0.0/24, 10.8.0.0/33")
    console.press("Add")
    expect(console.page.get_by_role("dialog").get_by_role("alert")).to_contain_text("/scope/1")
    console.fill(Scope="10.7.0.0/24, 10.8.0.0/24 vlan 20")
    console.press("Add")
    expect(console.rows("Tenants")).to_contain_text(["10.8.0.0/24 vlan 20"])
    console.rows("Tenants").get_by_role("link", name="Access").click()
    console.press("New token")
    console.fill(Name="first")
    console.press("Make it")
    token = console.page.locator(".secret").inner_text()
    console.press("Close")

    with tab(browser, site) as theirs:
        theirs.sign_in(token)
        expect(theirs.page.get_by_role("link", name="Devices")).to_have_count(0)
        console.press("Revoke", "Revoke")
        expect(theirs.page.get_by_label("Token")).to_be_visible()


def test_a_device_shows_its_cores_tables_and_elephants(site, acme, console, port):
    acme.put("/rules", rule("alert", "absent", 1))
    acme.put("/policies/inspect" + WAIT, inspect())
    ends = traffic.tcp(site.lab, port)
    console.sign_in(site.token)
    console.follow("Devices", DEVICE)

    expect(console.rows("Cores")).to_have_count(2)
    expect(console.rows("Tables").filter(has_text="entries")).to_be_visible()
    elephant = console.rows("Elephant flows").filter(has_text=f"→ {SERVER}:{port}")

    def is_listed():
        """A flow that falls silent is no elephant for long."""
        for _ in range(30):
            ends.deliver(bytes(8000))
        console.page.wait_for_timeout(200)
        return any("acme / inspect" in row for row in elephant.all_inner_texts())

    eventually(is_listed, "the flow to be listed")


def test_a_draft_is_traced_and_replayed_before_it_is_applied(acme, console, tmp_path):
    client, capture = Endpoint.parse(f"{CLIENT}:4000"), tmp_path / "two.pcap"
    write_pcap(capture, [udp_frame(client, Endpoint.parse(f"{SERVER}:{n}"), b"hi") for n in (7, 8)])
    console.sign_in(token_of(acme))
    console.follow("Policies")
    console.press("New policy")
    console.fill(Name="no-echo", Protocol="udp", Destination_ports=7, Action="deny")
    console.press("Add to the draft")

    console.page.get_by_label("Capture to replay").set_input_files(capture)
    console.press("Replay")
    console.expect_text("1 of 2 flows would change")
    expect(console.rows("Flows that would change")).to_have_text([re.compile(":7.*drop no-echo")])

    console.follow("Trace one flow against the draft")
    console.fill(Protocol="udp", Source=CLIENT, Destination=SERVER, Destination_port=7)
    console.press("Trace")
    verdict = console.page.get_by_role("status", name="Verdict")
    expect(verdict).to_contain_text("Denied")
    console.fill(Against="what is in force")
    console.press("Trace")
    expect(verdict).to_contain_text("Allowed")


def test_a_replay_says_when_the_operator_takes_all_its_flows(site, acme, console, port, tmp_path):
    ends = [Endpoint.parse(f"{host}:{port}") for host in (CLIENT, SERVER)]
    write_pcap(tmp_path / "one.pcap", [udp_frame(*ends, b"hi")])
    console.sign_in(token_of(acme))
    console.follow("Policies")
    console.press("New policy")
    console.fill(Name="no-udp", Protocol="udp", Action="deny")
    console.press("Add to the draft")
    console.page.get_by_label("Capture to replay").set_input_files(tmp_path / "one.pcap")

    site.operator.put("/operator/policies/first", deny("first", port))
    try:
        console.press("Replay")
        console.expect_text("The operator's policies take 1.")
        console.expect_text("Your policies judge no flow of this capture")
    finally:
        site.operator.delete("/operator/policies/first" + WAIT)


def test_an_alert_shows_its_priority_and_is_traced_within_its_tunnel(site, acme, console, port):
    acme.put("/rules", rule("alert", "probe", 1).replace("sid:", "priority:1; sid:"))
    acme.put("/policies/inspect" + WAIT, inspect())
    inner = udp_frame(*(Endpoint.parse(f"{host}:{port}") for host in (CLIENT, SERVER)), b"probe")
    site.operator.call("PATCH", "/tenants/acme" + WAIT, {"scope": [{"prefix": SERVER, "vni": 77}]})
    traffic.udp(site.lab, 4789, NEIGHBOUR).deliver(struct.pack("!II", 0x08 << 24, 77 << 8) + inner)
    console.sign_in(token_of(acme))
    console.follow("Alerts")
    expect(console.page.get_by_role("columnheader", name="Priority")).to_be_visible()
    console.fill(Priority=1)
    console.press("Search")
    expect(console.rows("Alerts")).to_have_text([re.compile(r"High\s*probe")])

    console.follow("probe", "trace")
    expect(console.page.get_by_label("VNI")).to_have_value("77")
    expect(console.page.get_by_role("status", name="Verdict")).to_be_visible()


@pytest.mark.long
def test_the_planner_predicts_and_plots(site, acme, console, tmp_path):
    acme.put("/rules", rule("alert", "probe", 1))
    acme.put("/policies/inspect" + WAIT, inspect())
    console.sign_in(site.token)
    console.follow("Planner")
    console.expect_text("This device has not been calibrated")
    console.page.route(
        "**/calibration",
        lambda route: route.continue_(
            url=route.request.url + ("?packets=1000&runs=1" * (route.request.method == "POST"))
        ),
    )
    console.press("Calibrate")
    expect(console.region("Measured rates")).to_contain_text("TCP SYN", timeout=COMPILING * 1000)

    ends, capture = [Endpoint.parse(f"{each}:7") for each in (CLIENT, SERVER)], tmp_path / "a.pcap"
    write_pcap(capture, [udp_frame(*ends, b"hi")] * 2000)
    console.page.get_by_label("Capture").first.set_input_files(capture)
    console.press("Predict")
    expect(console.rows("Shares of the packets").filter(has_text="Later UDP")).to_contain_text(
        "100%"
    )

    console.fill(Flow_sizes_and_shares="2kb:9,4mb:1", How_many="1,2,8")
    console.press("Simulate")
    plot = console.page.get_by_role("slider", name="Throughput, simulated")
    plot.press("ArrowLeft")
    expect(plot).to_have_attribute(
        "aria-valuetext", re.compile(r"cores: 2: .*PASS\) [\d.]+ .bit/s")
    )
    assert console.barriers() == []


VIEWS = {
    "overview?": "Top alerts",
    "alerts?alert=ID&": "Matched bytes",
    "policies/editor?": "Policy document",
    "policies?": "Blocks",
    "policies/history?": "Revisions",
    "rules?": "Categories",
    f"trace?protocol=udp&source={CLIENT}&destination={SERVER}&destinationPort=1&": "Inbound",
    "access?": "Audit log",
    f"devices?name={DEVICE}&": "Table use",
    "tenants?": "All tenants",
    "planner?": "Measured rates",
}


@pytest.mark.parametrize(
    ("scheme", "width", "views"),
    [
        ("light", 1440, 3),
        pytest.param("dark", 1440, len(VIEWS), marks=pytest.mark.long),
        pytest.param("light", 390, len(VIEWS), marks=pytest.mark.long),
    ],
)
def test_pages_are_accessible_and_fit_the_window(site, acme, console, port, scheme, width, views):
    site.operator.put("/rule-sets/default/content", rule("drop", "ET SCAN probe", 1))
    acme.put("/config" + WAIT, {"policies": [deny("closed", 1), inspect()]})
    assert not site.passes(traffic.udp(site.lab, port), b"ET SCAN probe")
    alert = eventually(lambda: acme.items("/alerts"), "an alert")[0]
    console.page.emulate_media(color_scheme=scheme)
    console.page.set_viewport_size({"width": width, "height": 900})
    console.sign_in(site.token)

    barriers = {}
    for route, heading in list(VIEWS.items())[:views]:
        console.open(route.replace("ID", str(alert["id"])) + "tenant=acme")
        expect(console.page.get_by_role("heading", name=heading).first).to_be_visible()
        barriers[route] = console.barriers()
    assert {route: found for route, found in barriers.items() if found} == {}
