"""Which hosts a team's receiver may be at. Any lead can add one, so none may lead into the server's own network."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Self

Address = IPv4Address | IPv6Address

NOT_PUBLIC = "Its host is not public. The operator can allow it with PLANNER_RECEIVER_HOSTS."

_NAME = re.compile(r"([a-z0-9_-]+\.)*[a-z][a-z0-9_-]*")
_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# `is_global` lets these through, in some or all versions of Python.
_SPECIAL = [
    ip_network("168.63.129.16/32"),  # Azure's service for its own machines
    ip_network("192.0.0.0/24"),  # Protocol assignments
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("2001::/23"),  # Protocol assignments, and Teredo's tunnels to IPv4
    ip_network("2002::/16"),  # 6to4's tunnels to IPv4
    ip_network("3fff::/20"),  # Documentation
]


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:  # How a network with no IPv4 reaches the IPv4 address in the last four bytes.
            return is_public(IPv4Address(address.packed[-4:]))
        if address not in _GLOBAL_UNICAST:  # IPv4-mapped addresses end here.
            return False
    return address.is_global and not address.is_multicast and not any(address in each for each in _SPECIAL)


def address_in(host: str) -> Address | None:
    """The address that a host spells out in the usual way, or None."""
    try:
        return ip_address(host)
    except ValueError:
        return None


def is_name(host: str) -> bool:
    """False for the other spellings of an address that a resolver takes, such as 0x7f.1 and 2130706433."""
    return bool(_NAME.fullmatch(host.removesuffix(".")))


@dataclass(frozen=True)
class AllowedHosts:
    """The names and networks that the operator allows beside public hosts."""

    names: frozenset[str] = frozenset()
    networks: tuple[IPv4Network | IPv6Network, ...] = ()

    @classmethod
    def parse(cls, text: str) -> Self:
        entries = text.lower().replace(",", " ").split()
        names = frozenset(filter(is_name, entries))
        try:
            return cls(names, tuple(ip_network(entry) for entry in entries if entry not in names))
        except ValueError as error:
            raise ValueError(
                f"{error}. Give host names, addresses or networks such as 10.1.0.0/16."
            ) from None

    def lists(self, host: str) -> bool:
        address = address_in(host)
        return host in self.names or bool(address and any(address in each for each in self.networks))

    def admits(self, host: str, address: Address) -> bool:
        """Whether a connection may be made to one of the addresses that a host was found at."""
        return is_public(address) or self.lists(host) or self.lists(str(address))
