"""The networks that can be emulated."""

from dataclasses import dataclass

OUTSIDE, OUTSIDE_ADDRESS = "outside", "198.51.100.1"
# Each tenant has one host of its own name, and the /24 round it.
TENANTS = {"acme": "10.1.0.2", "globex": "10.2.0.2"}


@dataclass(frozen=True)
class Topology:
    picture: str
    devices: dict[str, list[str]]
    """The tenants behind each."""

    def device_of(self, tenant: str) -> str:
        return next(name for name, tenants in self.devices.items() if tenant in tenants)


TOPOLOGIES = {
    "one": Topology(
        """
                                  ┌─ acme    10.1.0.2
    outside 198.51.100.1 ── edge ─┤
                                  └─ globex  10.2.0.2
""",
        {"edge": ["acme", "globex"]},
    ),
    "two": Topology(
        """
                          ┌─ east ── acme    10.1.0.2
    outside 198.51.100.1 ─┤
                          └─ west ── globex  10.2.0.2
""",
        {"east": ["acme"], "west": ["globex"]},
    ),
}
