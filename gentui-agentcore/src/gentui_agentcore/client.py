"""The Client for an AgentCore runtime."""

from __future__ import annotations

import asyncio
import random
import threading
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing, closing
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import boto3
from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import BotoCoreError

from gentui_agentcore.arn import parse_arn, session_id
from gentui_agentcore.errors import Explainer, Failure
from gentui_agentcore.invocation import Invocation, refuse_if_abandoned
from gentui_core.client import Frame, trace
from gentui_core.errors import UsageError
from gentui_core.protocol.wire import RequestEncoder
from gentui_core.redact import redact, redact_url, secrets_in
from gentui_core.target import Target
from gentui_core.transport.connections import is_this_machine
from gentui_core.transport.guards import is_loopback
from gentui_core.transport.http import HttpClient
from gentui_core.transport.sse import read_sse

if TYPE_CHECKING:
    from ag_ui.core import RunAgentInput

_CONNECT_SECONDS = 15
_BODY_SECONDS = 3


class AgentCoreClient:
    """Invokes the runtime or endpoint `arn`, with one runtime session for each thread.

    Requests are signed with the credentials of `profile`, or of boto3's usual chain; with `token`, they carry that
    in place of a signature. `timeout` is how many seconds of silence end a run. `retry_delays` are the longest waits
    after each refusal for a busy session or throttling.
    """

    def __init__(
        self,
        arn: str,
        *,
        profile: str | None = None,
        region: str | None = None,
        qualifier: str | None = None,
        token: str | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float | None = None,
        retry_delays: Sequence[float] = (0.5, 1, 2, 4, 8),
    ) -> None:
        self._arn = parse_arn(arn)
        self._profile = profile or None
        self._region = region or self._arn.region
        self._qualifier = qualifier or self._arn.endpoint
        self.label = f"{self._arn.name}{f'/{self._qualifier}' if self._qualifier else ''} ({self._region})"
        # urllib3's error would quote a credential that cannot be a header, so core's client checks them first.
        HttpClient("https://localhost", token=token, headers=headers)
        self._headers = {"authorization": f"Bearer {token.strip()}"} if token else {}
        self._headers |= {name.lower(): value.strip() for name, value in (headers or {}).items()}
        self._oauth = "authorization" in self._headers
        self._timeout = timeout or None
        self._retry_delays = retry_delays
        self._explainer = Explainer(
            self._arn, self._region, self._qualifier, self._profile, self._oauth, secrets_in(headers=self._headers)
        )
        self._encoder = RequestEncoder()
        self._invocations: set[Invocation] = set()
        self._opening = threading.Lock()
        self._aws: Any = None
        try:
            self._session()
        except BotoCoreError as error:
            fix = "See your profiles with `aws configure list-profiles`, and pass one with --profile."
            raise UsageError("Cannot use your AWS settings", str(error), fix) from None

    async def run(self, input: RunAgentInput) -> AsyncGenerator[Frame, None]:
        request = {
            "agentRuntimeArn": self._arn.runtime,
            "runtimeSessionId": session_id(input.thread_id),
            "contentType": "application/json",
            "accept": "text/event-stream",
        }
        if self._qualifier or self._oauth:
            request["qualifier"] = self._qualifier or "DEFAULT"
        shown = {"region": self._region, **request, **redact(self._headers)}
        trace("request", "InvokeAgentRuntime" + "".join(f"\n{name}: {value}" for name, value in shown.items()))
        payload = self._encoder.encode(input)
        retries = len(self._retry_delays)
        for retry in range(retries + 1):
            try:
                async with aclosing(self._attempt({**request, "payload": payload})) as frames:
                    async for frame in frames:
                        yield frame
                return
            except Failure as failure:
                trace("http", failure.detail or failure.title)
                if not failure.retryable or retry == retries:
                    raise
                # The spread keeps parallel tests from all coming back at once.
                delay = self._retry_delays[retry] * random.uniform(0.75, 1)
                trace("notice", f"{failure.title}. Retry {retry + 1} of {retries} in {delay:.1f} s.")
            await asyncio.sleep(delay)

    async def aclose(self) -> None:
        for invocation in self._invocations:
            invocation.close()
        aws, self._aws = self._aws, None
        if aws is not None:
            aws.close()

    async def _attempt(self, request: dict[str, Any]) -> AsyncGenerator[str, None]:
        invocation = Invocation(lambda: self._open().invoke_agent_runtime(**request))
        self._invocations.add(invocation)
        try:
            with closing(invocation):
                response = await invocation.response()
                content_type, metadata = response.get("contentType", ""), response["ResponseMetadata"]
                request_id = f", request {metadata['RequestId']}" if metadata.get("RequestId") else ""
                trace("http", f"{metadata['HTTPStatusCode']} {content_type}{request_id}")
                if "text/event-stream" not in content_type.lower():
                    raise self._explainer.not_a_stream(content_type, await _first_chunk(invocation))
                async with aclosing(read_sse(invocation.chunks())) as events:
                    async for event in events:
                        yield event.data
        except Exception as error:
            failure = self._explainer.explain(error)
            if failure is None:
                raise
            if not failure.retryable:
                # boto3 keeps the credentials that it found first. The next send must see those that the user renews.
                self._aws = None
            raise failure from None
        finally:
            self._invocations.discard(invocation)

    def _session(self) -> Any:
        return boto3.Session(profile_name=self._profile, region_name=self._region)

    def _open(self) -> Any:
        """Runs in an Invocation's thread, since finding credentials may take seconds."""
        with self._opening:
            aws = self._aws = self._aws or self._create()
            return aws

    def _create(self) -> Any:
        config = Config(
            # By default boto3 sends a request again after a timeout, which would run the agent twice.
            retries={"mode": "standard", "total_max_attempts": 1},
            connect_timeout=min(self._timeout or _CONNECT_SECONDS, _CONNECT_SECONDS),
            read_timeout=self._timeout,
            tcp_keepalive=True,
            # Unsigned and with a bearer header, this is the plain HTTPS request that an OAuth runtime takes.
            signature_version=UNSIGNED if self._oauth else None,
        )
        session = self._session()
        aws = session.client("bedrock-agentcore", config=config)
        endpoint = urlsplit(aws.meta.endpoint_url)
        if is_this_machine(endpoint.hostname or ""):
            # boto3 would send even this through HTTP_PROXY. Only a client can tell which endpoint is configured.
            aws = session.client("bedrock-agentcore", config=config.merge(Config(proxies={})))
        if self._oauth and endpoint.scheme != "https" and not is_loopback(endpoint.hostname or ""):
            shown = redact_url(aws.meta.endpoint_url)
            raise UsageError(f"The token would reach {shown} unencrypted", fix="Give AWS_ENDPOINT_URL an https:// URL.")
        aws.meta.events.register("before-sign.bedrock-agentcore", self._add_headers)
        aws.meta.events.register("before-send.bedrock-agentcore", refuse_if_abandoned)
        return aws

    def _add_headers(self, request: Any, **_: Any) -> None:
        for name, value in self._headers.items():
            del request.headers[name]
            request.headers[name] = value


async def _first_chunk(invocation: Invocation) -> bytes:
    try:
        async with asyncio.timeout(_BODY_SECONDS), aclosing(invocation.chunks()) as chunks:
            return await anext(chunks, b"")
    except TimeoutError:
        return b""


def connect(target: Target) -> AgentCoreClient:
    """The `agentcore` entry point of `gentui.targets`."""
    named = parse_arn(target.address).endpoint
    if named and target.qualifier and named != target.qualifier:
        target.notify(f"Using the endpoint {target.qualifier}, which the qualifier names, not the ARN's {named}.")
    return AgentCoreClient(
        target.address,
        profile=target.profile,
        region=target.region,
        qualifier=target.qualifier,
        token=target.token,
        headers=target.headers,
        timeout=target.timeout,
    )
