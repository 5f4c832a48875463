"""A P4Runtime server without packets, which refuses what BMv2 refuses and has BMv2's quirks."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import grpc
from finsy.proto import p4i, p4r, p4r_grpc, rpc_status
from google.protobuf import text_format

from demo.engine import Json

P4INFO = Path(__file__).resolve().parents[2] / "p4/pass.p4info.txtpb"
Code = grpc.StatusCode
Election = tuple[int, int]


class RefusedError(Exception):
    """With a Code and a message."""


def demand(condition: object, message: str, code: Any = Code.INVALID_ARGUMENT) -> None:
    if not condition:
        raise RefusedError(code, message)


def number(text: bytes, bits: int) -> int:
    demand(text and (len(text) == 1 or text[0]), "Not a canonical bytestring")
    demand(int.from_bytes(text) >> bits == 0, "Bytestring does not fit", Code.OUT_OF_RANGE)
    return int.from_bytes(text)


def read_field(field: Any, info: Any) -> int | tuple[int, int]:
    """A value that is matched whole, or else a value and its mask, or a range."""
    kind, bits = field.WhichOneof("field_match_type"), info.bitwidth
    demand(kind.upper() == p4i.MatchField.MatchType.Name(info.match_type), "Wrong match type")
    if kind == "exact":
        return number(field.exact.value, bits)
    if kind == "range":
        low, high = number(field.range.low, bits), number(field.range.high, bits)
        demand(low <= high and high - low < 2**bits - 1, "Invalid range")
        return low, high
    value, mask = number(field.ternary.value, bits), number(field.ternary.mask, bits)
    demand(mask and not value & ~mask, "Invalid ternary match")
    return value if mask == 2**bits - 1 else (value, mask)


class FakeSwitch(p4r_grpc.P4RuntimeServicer):
    """`veto` says why to refuse a row, and `after_write` runs before each write is answered."""

    def __init__(self, address: str, credentials: Any = None) -> None:
        self.address, self._credentials = address, credentials
        self.info: Any = text_format.Parse(P4INFO.read_text(), p4i.P4Info())
        self._tables = {table.preamble.id: table for table in self.info.tables}
        self._actions = {action.preamble.id: action for action in self.info.actions}
        self._counters = {counter.preamble.id: counter for counter in self.info.counters}
        self._lock = threading.RLock()
        self.veto: Callable[[Json], str | None] = lambda _: None
        self.after_write: Callable[[], object] = lambda: None
        self.answers = threading.Event()
        self.answers.set()
        self.pushes = 0
        self.writes: list[list[tuple[str, Json]]] = []
        self._server: Any = None

    def start(self) -> None:
        """As a new process, without a program."""
        self.cookie: int | None = None
        self._clients: dict[Election, SimpleQueue[Any]] = {}
        # The ports that each group really copies to.
        self.copies: dict[tuple[str, int], list[int]] = {}
        self._empty()
        self._server = grpc.server(ThreadPoolExecutor(16))
        p4r_grpc.add_P4RuntimeServicer_to_server(self, self._server)
        if self._credentials:
            port = self._server.add_secure_port(self.address, self._credentials)
        else:
            port = self._server.add_insecure_port(self.address)
        if self.address.endswith(":0"):
            self.address = f"{self.address[:-1]}{port}"
        self._server.start()

    def stop(self) -> None:
        self.answers.set()
        if self._server:
            self._server.stop(0).wait()

    def _empty(self) -> None:
        self._rows: dict[str, tuple[Any, Json]] = {}
        self._groups: dict[tuple[str, int], Any] = {}
        self._counts: dict[tuple[str, int], tuple[int, int]] = {}

    def push(self, cookie: int) -> None:
        """The server forgets its groups, and they go on copying."""
        with self._lock:
            self._empty()
            self.cookie = cookie
            self.pushes += 1

    def rows(self, table: str, **key: int) -> list[Json]:
        """By falling rank, which is the P4Runtime priority."""
        with self._lock:
            found = [row for _, row in self._rows.values() if row["table"] == table]
        chosen = [row for row in found if key.items() <= row.items()]
        return sorted(chosen, key=lambda row: -row["rank"])

    def default(self, table: str) -> Json:
        return next(iter(self.rows(table)), {})

    def running(self, table: str = "entries") -> list[Json]:
        with self._lock:
            device = self.default("device")
            return self.rows(table, bank=device["bank"]) if device.get("epoch") else []

    def count(self, counter: str, index: int, packets: int) -> None:
        """Each packet has 100 bytes."""
        with self._lock:
            total = self._counts.get((counter, index), (0, 0))[0] + packets
            self._counts[counter, index] = total, 100 * total

    def _notify(self, clients: list[Election]) -> None:
        for client in clients:
            news = p4r.StreamMessageResponse()
            news.arbitration.status.code = 0 if client == max(self._clients) else 6
            self._clients[client].put(news)

    def join(self, election: Election) -> SimpleQueue[Any]:
        with self._lock:
            demand(election not in self._clients, "Election id already exists")
            news = self._clients[election] = SimpleQueue()
            self._notify(list(self._clients) if election == max(self._clients) else [election])
            return news

    def leave(self, election: Election) -> None:
        """A lower election id is promoted."""
        with self._lock:
            if election in self._clients:
                self._clients.pop(election)
                self._notify(list(self._clients))

    def Capabilities(self, request: Any, context: Any) -> Any:
        return p4r.CapabilitiesResponse(p4runtime_api_version="1.5.0")

    def StreamChannel(self, requests: Any, context: Any) -> Iterator[Any]:
        asked = next(requests).arbitration
        election = asked.election_id.high, asked.election_id.low
        self.answers.wait()
        news = self.join(election)
        if context.add_callback(lambda: news.put(None)):
            yield from iter(news.get, None)
        self.leave(election)

    def _admit(self, request: Any, context: Any, needs_program: bool = True) -> None:
        self.answers.wait()
        if hasattr(request, "election_id"):
            with self._lock:
                primary = max(self._clients, default=None)
            if (request.election_id.high, request.election_id.low) != primary:
                context.abort(Code.PERMISSION_DENIED, "Not primary")
        if needs_program and self.cookie is None:
            context.abort(Code.FAILED_PRECONDITION, "No forwarding pipeline config set")

    def GetForwardingPipelineConfig(self, request: Any, context: Any) -> Any:
        self._admit(request, context)
        reply = p4r.GetForwardingPipelineConfigResponse()
        reply.config.cookie.cookie = self.cookie or 0
        return reply

    def SetForwardingPipelineConfig(self, request: Any, context: Any) -> Any:
        self._admit(request, context, needs_program=False)
        if request.device_id != 1 or request.config.p4info != self.info:
            context.abort(Code.UNKNOWN, "Error when trying to assign device")
        self.push(request.config.cookie.cookie)
        self.after_write()
        return p4r.SetForwardingPipelineConfigResponse()

    def _read_action(self, table: Any, call: Any) -> Json:
        demand(call.action_id in [ref.id for ref in table.action_refs], "Invalid action for table")
        action = self._actions[call.action_id]
        values = {param.param_id: param.value for param in call.params}
        demand(len(call.params) == len(action.params), "Unexpected number of parameters")
        params = {param.name: number(values[param.id], param.bitwidth) for param in action.params}
        return {"action": action.preamble.name.rpartition(".")[2], **params}

    def _write_row(self, operation: str, entry: Any) -> Json:
        table = self._tables[entry.table_id]
        given = {field.field_id: field for field in entry.match}
        row = {"table": table.preamble.name, "rank": entry.priority}
        for field in table.match_fields:
            demand(field.id in given or field.match_type != field.EXACT, "Missing exact field")
            if field.id in given:
                row[field.name] = read_field(given[field.id], field)
        key = repr(row)
        if entry.is_default_action:
            demand(operation == "MODIFY" and not entry.priority, "Invalid default entry")
        else:
            demand(entry.priority > 0, "Zero priority for ternary match")
            demand((key in self._rows) != (operation == "INSERT"), "Exists, or is not found")
        if operation == "DELETE":
            return self._rows.pop(key)[1]
        row |= self._read_action(table, entry.action.action)
        demand(not (why := self.veto(row)), why or "", Code.RESOURCE_EXHAUSTED)
        self._rows[key] = entry, row
        return row

    def _write_group(self, operation: str, entry: Any) -> Json:
        if entry.HasField("clone_session_entry"):
            group, key = entry.clone_session_entry, ("clone", entry.clone_session_entry.session_id)
        else:
            group = entry.multicast_group_entry
            key = "group", group.multicast_group_id
        demand((key in self._groups) != (operation == "INSERT"), "Exists, or is not found")
        if operation == "DELETE":
            del self._groups[key], self.copies[key]
        else:
            left = self.copies.get(key, []) if operation == "INSERT" else []
            self.copies[key] = left + [replica.egress_port for replica in group.replicas]
            self._groups[key] = entry
        return {"table": key[0]}

    def Write(self, request: Any, context: Any) -> Any:
        self._admit(request, context)
        status, done, is_whole = rpc_status.Status(code=2), [], True
        with self._lock:
            for update in request.updates:
                operation, kind = update.Type.Name(update.type), update.entity.WhichOneof("entity")
                write = self._write_row if kind == "table_entry" else self._write_group
                error = p4r.Error()
                try:
                    done.append((operation, write(operation, getattr(update.entity, kind))))
                except RefusedError as refusal:
                    error.canonical_code, error.message = refusal.args[0].value[0], refusal.args[1]
                    is_whole = False
                status.details.add().Pack(error)
            self.writes.append(done)
        self.after_write()
        if not is_whole:
            context.set_trailing_metadata([("grpc-status-details-bin", status.SerializeToString())])
            context.abort(Code.UNKNOWN, "")
        return p4r.WriteResponse()

    def _find(self, pattern: Any) -> list[Json]:
        if pattern.HasField("table_entry"):
            wanted = pattern.table_entry.table_id, pattern.table_entry.is_default_action
            entries = [entry for entry, _ in self._rows.values()]
            return [
                {"table_entry": e} for e in entries if (e.table_id, e.is_default_action) == wanted
            ]
        if pattern.HasField("counter_entry"):
            entry = pattern.counter_entry
            counter = self._counters[entry.counter_id]
            assert 0 <= entry.index.index < counter.size
            data = self._counts.get((counter.preamble.name, entry.index.index), (0, 0))
            entry.data.packet_count, entry.data.byte_count = data
            return [{"counter_entry": entry}]
        kind = pattern.packet_replication_engine_entry.WhichOneof("type")
        groups = [entry for entry in self._groups.values() if entry.HasField(kind)]
        return [{"packet_replication_engine_entry": entry} for entry in groups]

    def Read(self, request: Any, context: Any) -> Iterator[Any]:
        self._admit(request, context)
        with self._lock:
            found = [entity for pattern in request.entities for entity in self._find(pattern)]
        yield p4r.ReadResponse(entities=[p4r.Entity(**entity) for entity in found])
