"""Tells visitors apart by their address, for the limits on what each may do."""

from contextlib import suppress
from ipaddress import IPv6Address, ip_address, ip_network

from fastapi import Request

from covfuse.hosting import on_space


def visitor_of(request: Request) -> str:
    """uvicorn has put in the address that a proxy it trusts forwarded. No other's word counts."""
    address = request.client.host if request.client else ""
    return _household((on_space() and _forwarded_address(request)) or address)


def _forwarded_address(request: Request) -> str:
    """The last public address that a Space's proxies saw. Earlier ones are the visitor's claim."""
    forwarded = ",".join(request.headers.getlist("X-Forwarded-For"))
    hops = [hop.strip() for hop in forwarded.split(",")]
    for hop in reversed(hops):
        with suppress(ValueError):
            if ip_address(hop).is_global:
                return hop
    return hops[-1]


def _household(address: str) -> str:
    """One IPv6 household has a whole /64."""
    with suppress(ValueError):
        return str(IPv6Address(address).ipv4_mapped or ip_network(f"{address}/64", strict=False))
    return address
