"""Prints a switch's tables as JSON, as read by finsy, which shares no code with the agent.

python3 -m tests.p4.read_back HOST:PORT
"""

import asyncio
import json
import sys
from typing import Any

import finsy


def _row(entry: finsy.P4TableEntry) -> dict[str, Any]:
    action = entry.action
    assert isinstance(action, finsy.P4TableAction)
    match = dict(entry.match or {})
    return action.args | {"match": match, "priority": entry.priority, "action": action.name}


async def _read(address: str) -> dict[str, list[dict[str, Any]]]:
    # With the lowest election id it is a backup, and disturbs nobody.
    options = finsy.SwitchOptions(device_id=1, initial_election_id=1)
    async with finsy.Switch("switch", address, options) as switch:
        wanted = [finsy.P4TableEntry(name) for name in ("scopes", "entries", "second_entries")]
        wanted.append(finsy.P4TableEntry("device", is_default_action=True))
        read: Any = switch.read  # its overloads are typed as coroutines
        return {it.table_id: [_row(row) async for row in read(it)] for it in wanted}


if __name__ == "__main__":
    print(json.dumps(asyncio.run(_read(sys.argv[1]))))
