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
from gentui_agentcore.invocation import Invocation, before_send
from gentui_agentcore.private_api import load_certificates_once
from gentui_core import Frame, HttpClient, Target, UsageError, trace
from gentui_core.adapter import (
    RequestEncoder,
    Stopwatch,
    current_traceparent,
    is_loopback,
    is_this_machine,
    read_sse_frames,
    stopwatch_for,
)
from gentui_core.redact import redact, redact_url, secrets_in

if TYPE_CHECKING:
    from ag_ui.core import RunAgentInput

_CONNECT_SECONDS = 15
_BODY_SECONDS = 3
# boto3 would keep only 10, and parallel tests need one each.
_CONNECTIONS_KEPT = 1000
# A retry waits for a random share of its delay, so that parallel tests do not all come back at once.
_LEAST_SHARE_OF_DELAY = 0.75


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
        name = f"{self._arn.name}/{self._qualifier}" if self._qualifier else self._arn.name
        self.label = f"{name} ({self._region})"
        self._headers = _checked_headers(token, headers)
        self._oauth = "authorization" in self._headers
        self._timeout = timeout or None
        self._retry_delays = retry_delays
        self._explainer = Explainer(
            arn=self._arn,
            region=self._region,
            endpoint=self._qualifier,
            profile=self._profile,
            oauth=self._oauth,
            secrets=secrets_in(headers=self._headers),
        )
        self._encoder = RequestEncoder()
        self._invocations: set[Invocation] = set()
        self._aws_lock = threading.Lock()
        self._aws: Any = None
        try:
            self._new_aws_session()
        except BotoCoreError as error:
            fix = "See your profiles with `aws configure list-profiles`, and pass one with --profile."
            raise UsageError("Cannot use your AWS settings", str(error), fix) from None

    async def run(self, input: RunAgentInput) -> AsyncGenerator[Frame, None]:
        """Yield the events of one run. Only a refusal for a busy session or throttling is sent again."""
        stopwatch = stopwatch_for(self)
        if stopwatch is not None:
            stopwatch.hold()
        request = self._request(input.thread_id)
        self._trace_request(request)
        payload = self._encoder.encode(input)
        retries = len(self._retry_delays)
        for retry in range(retries + 1):
            try:
                async with aclosing(self._attempt(request, payload, stopwatch)) as frames:
                    async for frame in frames:
                        yield frame
                return
            except Failure as failure:
                trace("http", failure.detail or failure.title)
                if not failure.retryable or retry == retries:
                    raise
                delay = self._retry_delays[retry] * random.uniform(_LEAST_SHARE_OF_DELAY, 1)
                trace("notice", f"{failure.title}. Retry {retry + 1} of {retries} in {delay:.1f} s.")
            await asyncio.sleep(delay)

    async def aclose(self) -> None:
        """Abandon the calls that are under way, and close the connections."""
        for invocation in self._invocations:
            invocation.close()
        aws = self._aws
        self._aws = None
        if aws is not None:
            aws.close()

    def _request(self, thread_id: str) -> dict[str, Any]:
        """Return the arguments of InvokeAgentRuntime, without the payload."""
        request = {
            "agentRuntimeArn": self._arn.runtime,
            "runtimeSessionId": session_id(thread_id),
            "contentType": "application/json",
            "accept": "text/event-stream",
        }
        if self._qualifier or self._oauth:
            request["qualifier"] = self._qualifier or "DEFAULT"
        traceparent = current_traceparent()
        if traceparent and "traceparent" not in self._headers:
            request["traceParent"] = traceparent
        return request

    def _trace_request(self, request: dict[str, Any]) -> None:
        shown = {"region": self._region, **request, **redact(self._headers)}
        lines = [f"{name}: {value}" for name, value in shown.items()]
        trace("request", "\n".join(["InvokeAgentRuntime", *lines]))

    async def _attempt(
        self, request: dict[str, Any], payload: bytes, stopwatch: Stopwatch | None
    ) -> AsyncGenerator[str, None]:
        """Send the request once, and yield the frames of the reply. Raises Failure if the call fails."""
        invocation = Invocation(
            lambda body: self._aws_client().invoke_agent_runtime(**request, payload=body), payload, stopwatch
        )
        self._invocations.add(invocation)
        try:
            with closing(invocation):
                response = await invocation.response()
                content_type = response.get("contentType", "")
                _trace_response(response["ResponseMetadata"], content_type)
                if "text/event-stream" not in content_type.lower():
                    raise self._explainer.not_a_stream(content_type, await _first_chunk(invocation))
                async with aclosing(read_sse_frames(invocation.chunks())) as frames:
                    async for frame in frames:
                        yield frame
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

    def _new_aws_session(self) -> Any:
        return boto3.Session(profile_name=self._profile, region_name=self._region)

    def _aws_client(self) -> Any:
        """Return the boto3 client, and make it if there is none.

        It runs in an Invocation's thread, since finding credentials may take seconds.
        """
        with self._aws_lock:
            # The event loop may clear the attribute at any moment.
            aws = self._aws
            if aws is None:
                aws = self._new_aws_client()
                self._aws = aws
            return aws

    def _new_aws_client(self) -> Any:
        config = Config(
            # By default boto3 sends a request again after a timeout, which would run the agent twice.
            retries={"mode": "standard", "total_max_attempts": 1},
            connect_timeout=min(self._timeout or _CONNECT_SECONDS, _CONNECT_SECONDS),
            read_timeout=self._timeout,
            tcp_keepalive=True,
            max_pool_connections=_CONNECTIONS_KEPT,
            # Unsigned and with a bearer header, this is the plain HTTPS request that an OAuth runtime takes.
            signature_version=UNSIGNED if self._oauth else None,
        )
        session = self._new_aws_session()
        aws = session.client("bedrock-agentcore", config=config)
        endpoint = urlsplit(aws.meta.endpoint_url)
        host = endpoint.hostname or ""
        if is_this_machine(host):
            # boto3 would send even this through HTTP_PROXY. Only a client can tell which endpoint is configured.
            aws = session.client("bedrock-agentcore", config=config.merge(Config(proxies={})))
        if self._oauth and endpoint.scheme != "https" and not is_loopback(host):
            shown = redact_url(aws.meta.endpoint_url)
            raise UsageError(f"The token would reach {shown} unencrypted", fix="Give AWS_ENDPOINT_URL an https:// URL.")
        load_certificates_once(aws)
        aws.meta.events.register("before-sign.bedrock-agentcore", self._add_headers)
        aws.meta.events.register("before-send.bedrock-agentcore", before_send)
        return aws

    def _add_headers(self, request: Any, **_: Any) -> None:
        for name, value in self._headers.items():
            # Assignment alone would add a second header of that name.
            del request.headers[name]
            request.headers[name] = value


def _checked_headers(token: str | None, headers: Mapping[str, str] | None) -> dict[str, str]:
    """Return the headers to add, with lower-case names. Raises UsageError for one that cannot be sent."""
    # urllib3's error would quote a credential that cannot be a header. HttpClient's does not, and making one
    # opens no connection.
    HttpClient("https://localhost", token=token, headers=headers)
    checked = {}
    if token:
        checked["authorization"] = f"Bearer {token.strip()}"
    for name, value in (headers or {}).items():
        checked[name.lower()] = value.strip()
    return checked


def _trace_response(metadata: dict[str, Any], content_type: str) -> None:
    line = f"{metadata['HTTPStatusCode']} {content_type}"
    if metadata.get("RequestId"):
        line += f", request {metadata['RequestId']}"
    trace("http", line)


async def _first_chunk(invocation: Invocation) -> bytes:
    """Return the start of the body, or nothing if it does not come soon."""
    try:
        async with asyncio.timeout(_BODY_SECONDS), aclosing(invocation.chunks()) as chunks:
            return await anext(chunks, b"")
    except TimeoutError:
        return b""


def connect(target: Target) -> AgentCoreClient:
    """Return the Client for a target. This is the `agentcore` entry point of `gentui.targets`."""
    endpoint = parse_arn(target.address).endpoint
    if endpoint and target.qualifier and endpoint != target.qualifier:
        target.notify(f"Using the endpoint {target.qualifier}, which the qualifier names, not the ARN's {endpoint}.")
    return AgentCoreClient(
        target.address,
        profile=target.profile,
        region=target.region,
        qualifier=target.qualifier,
        token=target.token,
        headers=target.headers,
        timeout=target.timeout,
    )
