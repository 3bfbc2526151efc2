"""Many calls at once, through one boto3 client."""

import asyncio
import ssl

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError

from gentui_agentcore import AgentCoreClient
from gentui_agentcore.private_api import load_certificates_once
from gentui_core import Emitter, Session
from tests.agentcore.runtime import ARN

MORE_THAN_BOTO3_KEEPS = 15


async def test_parallel_runs_reuse_their_connections(runtime):
    barrier = asyncio.Barrier(MORE_THAN_BOTO3_KEEPS)

    async def meet(input):
        await barrier.wait()
        emit = Emitter(input)
        for event in emit.start() + emit.finish():
            yield event

    runtime.app.entrypoint(meet)
    client = AgentCoreClient(ARN)
    for _ in range(2):
        runs = await asyncio.gather(*(Session(client).send("hi") for _ in range(MORE_THAN_BOTO3_KEEPS)))
        assert {run.status for run in runs} == {"success"}
    await client.aclose()
    assert len({request.client.port for request in runtime.requests}) == MORE_THAN_BOTO3_KEEPS


def test_the_trusted_certificates_are_read_once(service, monkeypatch):
    """If this fails after an upgrade, botocore has moved a name that `private_api.py` uses."""
    loads = []
    monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", lambda *arguments: loads.append(arguments))
    url, _ = service
    config = Config(retries={"total_max_attempts": 1}, proxies={})
    aws = boto3.Session().client(
        "bedrock-agentcore", "eu-west-1", endpoint_url=url.replace("http", "https"), config=config
    )
    load_certificates_once(aws)
    for _ in range(2):
        # The server speaks no TLS, so each call makes a connection of its own.
        with pytest.raises(BotoCoreError):
            aws.invoke_agent_runtime(agentRuntimeArn=ARN, payload=b"{}")
    assert len(loads) == 1
