"""Pieces of policy documents, and the rules that the tests share."""

from demo.engine import Json

MARKER = b"the-marker"
DROP_MARKER = 'drop ip any any -> any any (msg:"marker"; content:"the-marker"; sid:1;)'
ALERT_MARKER = DROP_MARKER.replace("drop", "alert")

SFW: Json = {"function": "sfw"}
IDS: Json = {"function": "ids"}
DENY: Json = {"function": "pfw", "action": "deny"}

# Without it, a busy machine could make packets miss their deadline.
PATIENT = "--set", "inline.deadline=30000"
NO_GRACE = "--set", "inline.grace=0"


def policy(name: str, *chain: Json, priority: int = 100, **members: object) -> Json:
    return {"name": name, "priority": priority, "chain": list(chain), **members}


def to_port(protocol: str, *ports: int | str) -> Json:
    return {"protocol": protocol, "destinationPorts": list(ports)}


def tenant(name: str, prefix: str, *policies: Json, vlan: int | None = None) -> Json:
    scope = {"prefix": prefix} | ({"vlan": vlan} if vlan else {})
    return {"name": name, "scope": [scope], "policies": list(policies)}


def document(*policies: Json, default: str = "allow", **members: object) -> Json:
    return {"policies": list(policies), "default": default, **members}


INSPECT_ALL = document(policy("all", SFW, IDS))
