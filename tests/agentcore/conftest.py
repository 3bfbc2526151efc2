import pytest

from gentui_agentcore import AgentCoreClient
from gentui_core import Session
from tests.agentcore.runtime import ARN, Runtime
from tests.support.serving import serving


@pytest.fixture(scope="module")
def service():
    current = {"runtime": Runtime()}

    async def app(scope, receive, send):
        await current["runtime"](scope, receive, send)

    with serving(app) as url:
        yield url, current


@pytest.fixture(autouse=True)
def runtime(isolated, service, monkeypatch):
    """Used by every test, so that boto3 is never left pointing at AWS."""
    url, current = service
    monkeypatch.setenv("AWS_ENDPOINT_URL", url)
    current["runtime"] = Runtime()
    yield current["runtime"]
    current["runtime"].go_on.set()


@pytest.fixture
async def chat():
    sessions = []

    def start(arn=ARN, **options):
        sessions.append(Session(AgentCoreClient(arn, **{"retry_delays": (0.01, 0.02), **options})))
        return sessions[-1]

    yield start
    for session in sessions:
        await session.aclose()
