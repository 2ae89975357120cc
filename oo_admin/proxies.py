"""The one rule for which HTTP calls go through a proxy."""

import ipaddress
from contextlib import suppress
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import httpx


def proxy_for(url: httpx.URL) -> str | None:
    """The proxy that the environment names for this URL. Raises `httpx.ConnectError` if it is unusable."""
    proxies = getproxies_environment()
    scheme = url.scheme if url.scheme in proxies else "all"
    if scheme not in proxies or _is_direct(url, proxies.get("no", "")):
        return None
    address = proxies[scheme].strip()
    if "://" not in address:
        address = f"http://{address}"
    with suppress(httpx.InvalidURL):
        if (proxy := httpx.URL(address)).scheme in ("http", "https") and proxy.host:
            return address
    # The value is left out, because it can hold a password.
    raise httpx.ConnectError(f"{scheme.upper()}_PROXY must be an http:// or https:// address.")


def _is_direct(url: httpx.URL, no_proxy: str) -> bool:
    host = url.host.removesuffix(".")
    entries = [entry.strip().removeprefix("*.") for entry in no_proxy.split(",")]
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        if (getattr(address, "ipv4_mapped", None) or address).is_loopback or address.is_unspecified:
            return True
        for entry in entries:
            with suppress(ValueError):
                if address in ipaddress.ip_network(entry.strip("[]"), strict=False):
                    return True
    port = url.port or (443 if url.scheme == "https" else 80)
    names = {"no": ",".join(["localhost", *entries])}
    return "*" in entries or bool(proxy_bypass_environment(f"{host}:{port}", names))
