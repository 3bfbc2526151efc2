"""The proxy and certificate variables, through an AG-UI endpoint and through uv-agent's providers."""

from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from gentui_core import HttpClient, Session
from gentui_core.transport.connections import proxy_for
from tests.support.proxies import babbling_proxy, dropping_proxy, refusing_proxy, remote, socks_proxy
from tests.support.stress import closed_port, stress_backend
from tests.uv_agent.conftest import model, wheels  # noqa: F401
from tests.uv_agent.harness import settings_for, write
from uv_agent import UvAgentClient


@pytest.fixture(params=["gentui", "uv-agent"])
def app(request):
    """`url` is a working server's, and `error(url)` is how a turn with that URL fails, if it does."""

    async def error(url):
        if request.param == "gentui":
            client = HttpClient(url, token="sk-token")
        else:
            write("~/.uv-agent/config.json", settings_for(url, providers={"test": {"max_retries": 0}}))
            client = UvAgentClient(level="responses")
        session = Session(client)
        run = await session.send("hello")
        await session.aclose()
        return str(run.error or "")

    if request.param == "gentui":
        with stress_backend() as server:
            yield SimpleNamespace(url=server.url, error=error)
    else:
        yield SimpleNamespace(url=request.getfixturevalue("model").url, error=error)


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "all_proxy"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_loopback_goes_direct(app, monkeypatch, variable, host):
    with refusing_proxy(502) as proxy:
        monkeypatch.setenv(variable, proxy.url)
        assert (await app.error(app.url.replace("127.0.0.1", host)), proxy.connections) == ("", 0)


async def test_a_socks_proxy_is_used(app, monkeypatch):
    with socks_proxy() as proxy:
        monkeypatch.setenv("ALL_PROXY", proxy.url)
        assert (await app.error(remote(app.url)), proxy.connections) == ("", 1)


async def test_an_exempt_host_works_whatever_else_is_set(app, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks4://127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", "[::1], fe80::/10,127.1")
    monkeypatch.setenv("SSL_CERT_FILE", "missing.pem")
    assert await app.error(remote(app.url)) == ""


@pytest.mark.parametrize("value", ["socks4://127.0.0.1:1", "http://", "http://127.0.0.1:port", "http://[::1"])
async def test_a_proxy_that_cannot_be_used_is_named(app, monkeypatch, value):
    monkeypatch.setenv("ALL_PROXY", value)
    assert "ALL_PROXY is not a proxy that can be used" in await app.error(remote(app.url))


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_a_proxy_that_is_down_is_blamed_and_its_password_hidden(app, monkeypatch, scheme):
    port = closed_port()
    monkeypatch.setenv("HTTP_PROXY", f"{scheme}://me:hunter22@127.0.0.1:{port}")
    error = await app.error(remote(app.url))
    assert f"Cannot connect to the proxy {scheme}://[redacted]@127.0.0.1:{port} (HTTP_PROXY)" in error
    assert "hunter22" not in error


@pytest.mark.parametrize(("scheme", "status"), [("http", 407), ("http", 502), ("http", 403), ("https", 403)])
async def test_a_proxys_refusal_is_not_put_down_to_the_backend(app, monkeypatch, scheme, status):
    with refusing_proxy(status) as proxy:
        monkeypatch.setenv("ALL_PROXY", proxy.url)
        error = await app.error(remote(app.url).replace("http", scheme))
    assert str(status) in error
    assert f"the proxy {proxy.url} (ALL_PROXY)" in error


@pytest.mark.parametrize("broken_proxy", [babbling_proxy, dropping_proxy])
async def test_a_proxy_that_gives_no_proper_answer_is_named(app, monkeypatch, broken_proxy):
    with broken_proxy() as proxy:
        monkeypatch.setenv("ALL_PROXY", proxy.url)
        assert f"the proxy {proxy.url} (ALL_PROXY)" in await app.error(remote(app.url))


@pytest.mark.parametrize("content", [None, "not a certificate"])
async def test_unreadable_certificates_are_named_with_their_variable(app, monkeypatch, content):
    if content:
        Path("ca.pem").write_text(content)
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    assert "Cannot read the certificates in ca.pem (SSL_CERT_FILE)" in await app.error(app.url.replace("http", "https"))


@pytest.mark.parametrize(
    ("url", "no_proxy", "direct"),
    [
        ("http://[::1]:8000", "", True),
        ("http://0.0.0.0:8000", "", True),
        ("http://api.example", "", False),
        ("http://api.example", "x, *", True),
        ("http://api.example", ".example", True),
        ("http://api.example", "*.EXAMPLE", True),
        ("http://api.example", "http://api.example", True),
        ("http://api.example", "pi.example", False),
        ("http://api.example:81", "api.example:81", True),
        ("http://api.example", "api.example:81", False),
        ("http://[2001:db8::1]", "[2001:db8::1]", True),
        ("http://[2001:db8::1]", "2001:db8::1", True),
    ],
)
def test_which_hosts_are_exempt(monkeypatch, url, no_proxy, direct):
    """Nothing is sent here."""
    monkeypatch.setenv("HTTP_PROXY", "127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert (proxy_for(httpx.URL(url)) is None) == direct
