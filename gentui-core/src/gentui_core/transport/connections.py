"""HTTP connections that follow the proxy and certificate variables, and name the variable when one is at fault."""

from __future__ import annotations

import asyncio
import os
import ssl
import urllib.request
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import Any

import httpx

from gentui_core.errors import TransportError, UsageError
from gentui_core.redact import redact_url, scrub, secrets_in
from gentui_core.transport.guards import MAX_PORT, is_loopback
from gentui_core.transport.pool import ConnectionPool

_PROXY_FIX = "Write it like http://proxy:3128 or socks5://proxy:1080, or unset it."
# What a proxy answers when it refuses a plain HTTP request, or cannot pass it on. A backend may send these too.
_GATEWAY_STATUSES = (403, 502, 503, 504)


@dataclass(frozen=True)
class Proxy:
    """A proxy, and the environment variable that names it."""

    variable: str
    url: str = field(repr=False)

    def __str__(self) -> str:
        return f"the proxy {redact_url(self.url)} ({self.variable})"

    def failure(self, error: BaseException) -> TransportError | None:
        """Return the error to show if the proxy is at fault. A failed TLS handshake is nearly always the backend's."""
        detail = scrub(reason_for(error), secrets_in(self.url))
        if isinstance(error, httpx.ProxyError):
            return TransportError(f"No way through {self}", detail, self._fix)
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) and not is_tls_failure(error):
            return TransportError(f"Cannot connect to {self}", detail, self._fix, kind="unreachable")
        return None

    def advice(self, response: httpx.Response) -> str | None:
        """Return the fix for a status that may be the proxy's own. Inside a tunnel, each one is the backend's."""
        if response.url.scheme != "http" or not self.url.lower().startswith("http"):
            return None
        if response.status_code == 407:
            return f"This came from {self}. Put your user and password in {self.variable}."
        if response.status_code in _GATEWAY_STATUSES:
            return f"This may have come from {self}, and not from the backend. {self._fix}"
        return None

    @property
    def suspicion(self) -> str:
        """A sentence to add to the error for a connection that broke, where either side may have ended it."""
        return f"The request went through {self}, which may be at fault."

    @property
    def _fix(self) -> str:
        return f"Check {self.variable}, or add the backend's host to NO_PROXY."


def proxy_for(url: httpx.URL) -> Proxy | None:
    """Return the proxy that the environment names for `url`, if any.

    A request to this machine always goes direct, so that its token goes nowhere else.
    """
    if is_this_machine(url.host):
        return None
    proxies = urllib.request.getproxies()
    scheme = url.scheme if proxies.get(url.scheme) else "all"
    if not proxies.get(scheme) or _is_exempt(url, proxies.get("no", "")):
        return None
    address = proxies[scheme].strip()
    if "://" not in address:
        address = f"http://{address}"
    variable = f"{scheme}_proxy"
    if not os.environ.get(variable):
        variable = variable.upper()
    return Proxy(variable, address)


@lru_cache
def is_this_machine(host: str) -> bool:
    """Whether a request to `host` stays here. Servers print their listening address, so people paste 0.0.0.0 too."""
    return is_loopback(host) or host in ("0.0.0.0", "::") or host.endswith(".localhost")


class Connections:
    """An httpx client for each way to reach a URL. Each is made when it is first needed."""

    def __init__(self, keep_alive_seconds: float = 5) -> None:
        self._limits = httpx.Limits(keepalive_expiry=keep_alive_seconds)
        self._clients: dict[tuple[str, Proxy | None], httpx.AsyncClient] = {}
        self._opening = asyncio.Lock()

    async def client(self, url: httpx.URL, proxy: Proxy | None) -> httpx.AsyncClient:
        """Return the client for `url` through `proxy`. Raises UsageError for a variable that cannot be used."""
        key = (url.scheme, proxy)
        async with self._opening:
            if key not in self._clients:
                # Loading the certificates takes long enough to be felt.
                self._clients[key] = await asyncio.to_thread(self._open, url.scheme, proxy)
        return self._clients[key]

    async def aclose(self) -> None:
        while self._clients:
            _, client = self._clients.popitem()
            await client.aclose()

    def _open(self, scheme: str, proxy: Proxy | None) -> httpx.AsyncClient:
        # A bare context trusts no one, and plain HTTP never uses it.
        context = _certificates() if scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        new_transport = partial(httpx.AsyncHTTPTransport, verify=context, limits=self._limits, trust_env=False)
        if proxy is None:
            return _Client(transport=ConnectionPool(new_transport), trust_env=False)
        new_transport = partial(new_transport, proxy=_as_httpx_proxy(proxy))
        return _ProxiedClient(transport=ConnectionPool(new_transport), trust_env=False)


class _Cookies(httpx.Cookies):
    def extract_cookies(self, response: httpx.Response) -> None:
        """Skip a response that sets none. httpx would convert it, and its request, for urllib to find that out."""
        if "set-cookie" in response.headers:
            super().extract_cookies(response)


class _Client(httpx.AsyncClient):
    @cached_property
    def cookies(self) -> httpx.Cookies:
        return _Cookies()


class _ProxiedClient(_Client):
    """Turns the SOCKS library's errors into httpx's ProxyError, since httpx lets them through as they are."""

    async def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        from socksio import SOCKSError

        try:
            return await super().send(request, **options)
        except SOCKSError as error:
            raise httpx.ProxyError(f"It does not answer as a SOCKS 5 proxy: {error}") from None


def reason_for(error: BaseException) -> str:
    """Say why a request failed. httpx says "All connection attempts failed" where the system said why."""
    if any(isinstance(cause, ConnectionRefusedError) for cause in _causes(error)):
        return "Connection refused: nothing is listening there."
    return str(error) or type(error).__name__


def is_tls_failure(error: BaseException) -> bool:
    return any(isinstance(cause, ssl.SSLError) for cause in _causes(error))


def _causes(error: BaseException) -> list[BaseException]:
    """Return `error` and the chain of errors that led to it."""
    causes: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and cause not in causes:
        causes.append(cause)
        if isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        elif cause.__cause__ is not None:
            cause = cause.__cause__
        else:
            cause = cause.__context__
    return causes


def _is_exempt(url: httpx.URL, no_proxy: str) -> bool:
    """Whether NO_PROXY lists `url`. An entry is `*`, or a host or a domain, with or without a scheme and a port."""
    default_port = 443 if url.scheme == "https" else 80
    port = url.port or default_port
    names = (url.host, f"[{url.host}]", f"{url.host}:{port}", f"[{url.host}]:{port}")
    for entry in no_proxy.lower().replace(",", " ").split():
        wanted = entry.removeprefix(f"{url.scheme}://").lstrip("*.")
        if entry == "*" or any(name == wanted or name.endswith(f".{wanted}") for name in names):
            return True
    return False


def _as_httpx_proxy(proxy: Proxy) -> httpx.Proxy:
    """Convert a proxy for httpx. Raises UsageError if its URL cannot be used."""
    try:
        checked = httpx.Proxy(proxy.url)
        if checked.url.host and (checked.url.port or 0) <= MAX_PORT:
            return checked
    except (ValueError, httpx.InvalidURL):
        pass
    raise UsageError(f"{proxy.variable} is not a proxy that can be used", redact_url(proxy.url), _PROXY_FIX)


def _certificates() -> ssl.SSLContext:
    """Load the trusted certificates. Raises UsageError if the variable that names them is wrong."""
    try:
        return httpx.create_ssl_context()
    except OSError as error:
        variable = "SSL_CERT_FILE" if os.environ.get("SSL_CERT_FILE") else "SSL_CERT_DIR"
        raise UsageError(
            f"Cannot read the certificates in {os.environ.get(variable)} ({variable})",
            error.strerror or str(error),
            f"Point {variable} at certificates in PEM form, or unset it.",
        ) from None
