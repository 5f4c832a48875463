"""Schemathesis against a controller's own OpenAPI document.

Both run in a network namespace whose only address is its loopback, so whatever URL a request gives
the controller, it reaches no other host.
"""

import re
from pathlib import Path

from demo.engine import RunError
from tests.control.api import Api
from tests.control.site import Controller
from tests.fuzz.programs import HOME, set_up
from tests.fuzz.targets import Result
from tests.live.lab import Lab, lack

NAME = "api"
# For the start, and for the last requests.
_GRACE = 600


def _furnish(api: Api) -> None:
    """The objects that schemathesis.toml names, so that requests get past their paths."""
    rule = "alert ip any any -> any any (sid:1000001;)\n"
    api.post("/devices", {"name": "known"})
    api.post("/tenants", {"name": "acme", "scope": ["10.1.0.0/24"]})
    api.put("/rule-sets/known/content", rule)
    api.put("/tenants/acme/rules", rule)
    for space in "/operator", "/tenants/acme":
        api.post(f"{space}/policies", {"name": "known", "chain": ["sfw"]})


def prepare() -> None:
    set_up("schemathesis", "lab")
    if reason := lack():
        raise RunError(f"the target {NAME} cannot run, so name the others in TARGETS: {reason}")


def fuzz(seconds: int) -> Result:
    home = HOME / NAME
    home.mkdir(parents=True, exist_ok=True)
    with Lab() as lab:
        controller = Controller(lab)
        token = (controller.data / "operator.token").read_text().strip()
        _furnish(Api(lab.device, controller.port, token))
        done = lab.device.attempt(
            *("env", f"SCHEMATHESIS_HOOKS={Path(__file__).with_name('hooks.py')}"),
            HOME / "venv/bin/schemathesis",
            *("--config-file", Path(__file__).with_name("schemathesis.toml"), "run"),
            f"http://127.0.0.1:{controller.port}/v3/api-docs",
            *("--header", f"Authorization: Bearer {token}", "--max-time", seconds),
            *("--generation-database", home / "corpus", "--no-color"),
            patience=seconds + _GRACE,
        )
        (home / "controller.log").write_text(controller.process.output)
    (home / "log").write_text(done.stdout + done.stderr)
    requests = re.search(r"(\d+) generated", done.stdout)
    routes = re.search(r"Tested: (\d+)", done.stdout)
    summary = f"{requests[1] if requests else 0:>10} runs {routes[1] if routes else 0:>7} routes"
    finding = f"{home}/log has a curl command for each; controller.log is beside it"
    return Result(summary, finding if done.returncode else None)
