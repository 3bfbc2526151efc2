import httpx
import pytest

from gentui_core import UsageError
from gentui_core.testing import ScriptedClient
from gentui_core.transport import serve as serve_module
from gentui_core.transport.asgi import create_app

INPUT = {"threadId": "t", "runId": "r", "messages": []}
BEARER = {"authorization": "Bearer s3cret"}


def caller(app, peer="127.0.0.1"):
    """Calls the app in this process, so that any address can be played and no packet is sent."""
    return httpx.AsyncClient(transport=httpx.ASGITransport(app, client=(peer, 1)), base_url="http://localhost:8000")


async def status(headers=None, peer="127.0.0.1", path="/agent", **options):
    client = ScriptedClient("Hello")
    response = await caller(create_app(client, **options), peer).post(path, json=INPUT, headers=headers)
    assert bool(client.inputs) == response.is_success
    return response.status_code


@pytest.mark.parametrize("host", ["localhost", "LocalHost:8000", "127.0.0.1:9", "127.8.8.8", "[::1]:8000"])
async def test_a_loopback_host_is_answered(host):
    assert await status({"host": host}) == 200


@pytest.mark.parametrize("path", ["/agent", "/invocations"])
@pytest.mark.parametrize("host", ["a.test", "localhost.a.test", "127.0.0.1.a.test", "a.test@localhost", "0.0.0.0", ""])
async def test_a_foreign_host_is_refused(host, path):
    assert await status({"host": host}, path=path) == 403


async def test_another_machine_is_answered_only_by_a_public_server():
    assert await status(peer="192.0.2.1") == 403
    assert await status(peer="::ffff:127.0.0.1") == 200
    assert await status({"host": "a.test"}, peer="192.0.2.1", public=True) == 200


@pytest.mark.parametrize("public", [False, True])
@pytest.mark.parametrize("origin", ["https://a.test", "null", "", "http://localhost:3000"])
async def test_a_foreign_origin_is_refused(origin, public):
    assert await status({"origin": origin}, public=public) == 403


async def test_an_origin_is_its_own_only_under_a_loopback_name():
    assert await status({"origin": "http://localhost:8000"}) == 200
    assert await status({"origin": "http://a.test", "host": "a.test"}, public=True) == 403


async def test_an_allowed_origin_passes_the_preflight_and_still_needs_the_token():
    http = caller(create_app(ScriptedClient("Hello"), token="s3cret", origins=["HTTP://localhost:3000/"]))
    origin = {"origin": "http://localhost:3000"}
    asks = {"access-control-request-method": "POST", "access-control-request-headers": "authorization,content-type"}
    responses = [
        await http.options("/agent", headers=origin | asks),
        await http.post("/agent", json=INPUT, headers=origin),
        await http.post("/agent", json=INPUT, headers=origin | BEARER),
    ]
    assert [response.status_code for response in responses] == [200, 401, 200]
    assert {response.headers["access-control-allow-origin"] for response in responses} == {"http://localhost:3000"}


@pytest.mark.parametrize("given", [b"", b"Bearer", b"Bearer s3cre", b"Basic s3cret", b"s3cret", b"Bearer \xe9"])
async def test_a_wrong_token_is_refused(given):
    assert await status({"authorization": given}, token="s3cret") == 401


async def test_only_ping_needs_no_token():
    app = create_app(ScriptedClient("Hello"), token="s3cret\n")
    app.get("/added")(lambda: "mine")
    http = caller(app)
    assert (await http.get("/ping")).status_code == 200
    assert (await http.get("/added")).status_code == 401
    assert (await http.get("/added", headers=BEARER)).status_code == 200


@pytest.mark.parametrize("options", [{"token": " "}, {"token": "é"}, {"origins": ["*"]}, {"origins": ["http://a/b"]}])
def test_a_useless_setting_is_an_error(options):
    with pytest.raises(UsageError):
        create_app(ScriptedClient("Hello"), **options)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "a.test"])
def test_listening_elsewhere_needs_a_token_or_the_opt_out(host, monkeypatch):
    def listen(host, port):
        raise InterruptedError("it would have listened")

    monkeypatch.setattr(serve_module, "listen", listen)
    with pytest.raises(UsageError, match="token"):
        serve_module.serve(ScriptedClient("Hello"), host=host)
    for options in ({"token": "s3cret"}, {"no_auth": True}):
        with pytest.raises(InterruptedError):
            serve_module.serve(ScriptedClient("Hello"), host=host, **options)
