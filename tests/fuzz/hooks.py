"""What Schemathesis cannot be told in schemathesis.toml. It runs in that program's own venv.

The API reads a body as loosely as a policy file: null for nothing, one value for a list, "5" for 5.
It then shows the body as it was written. The document describes only the tidy form.
"""

from typing import Any

import schemathesis


def _leave_out_if_match(_context: object, document: dict[str, Any]) -> None:
    """No made-up ETag matches, and a write that stops at 412 tries nothing else."""
    for path in document["paths"].values():
        for operation in path.values():
            parameters = operation.get("parameters", [])
            operation["parameters"] = [it for it in parameters if it["name"] != "If-Match"]


def _is_off_the_document(case: Any) -> bool:
    return case.meta is not None and bool(case.meta.generation.mode.is_negative)


def _store_only_tidy_bodies(_context: object, case: Any, _options: object) -> None:
    """So that every later reply can be held to the document."""
    can_be_tried = any(it.name == "dryRun" for it in case.operation.query)
    if _is_off_the_document(case) and can_be_tried and case.media_type:
        query = case.query or {}
        if query.get("dryRun") in (None, False, "false"):
            case.query = query | {"dryRun": "true"}


def _is_a_finding(_context: object, failure: Any, case: Any, response: Any) -> bool:
    if response.status_code == 504 and response.json().get("accepted"):
        # That is the answer to ?wait, since the device has no agent.
        return False
    if not _is_off_the_document(case) or response.status_code >= 300:
        return True
    if type(failure).__name__ == "AcceptedNegativeData":
        # Only this phase breaks one rule at a time, and says which.
        return case.meta.phase.name == "coverage" and "Incorrect type" not in failure.message
    return type(failure).__name__ != "JsonSchemaError"


schemathesis.hook("before_load_schema")(_leave_out_if_match)
schemathesis.hook("before_call")(_store_only_tidy_bodies)
schemathesis.hook("filter_failure")(_is_a_finding)
