"""What boto3 raises, as what happened and what to do."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import urllib3
from botocore import exceptions as boto

from gentui_agentcore.arn import Arn
from gentui_core.errors import TransportError
from gentui_core.protocol.wire import parse_json
from gentui_core.redact import REDACTED, redact_url, scrub

_DETAIL_CHARACTERS = 4000
_MAY_HAVE_RUN = "The agent may have started, so the request was not sent again."

# AWS names an error in two ways: the API's, and that of a RUN_ERROR in its AG-UI contract.
_CODES = {
    "RetryableConflictException": "busy",
    "SESSION_BUSY": "busy",
    "ThrottlingException": "throttled",
    "RATE_LIMIT_EXCEEDED": "throttled",
    "ServiceQuotaExceededException": "quota",
    "SERVICE_QUOTA_EXCEEDED": "quota",
    "ExpiredToken": "expired",
    "ExpiredTokenException": "expired",
    "UnrecognizedClientException": "unknown keys",
    "InvalidSignatureException": "unknown keys",
}
_STATUSES = {
    400: "invalid",
    401: "denied",
    402: "quota",
    403: "denied",
    404: "missing",
    409: "busy",
    424: "crashed",
    429: "throttled",
}
_ADVICE = {
    "busy": ("The runtime session is busy", "Wait for its last run to end, or start another session with /new."),
    "throttled": ("AWS is throttling requests", "Wait a little, or ask for a higher rate in Service Quotas."),
    "quota": ("An AgentCore quota is used up", "Let idle sessions end, or ask for more in Service Quotas."),
    "expired": ("Your AWS credentials have expired", "Run `aws sso login{profile}` or renew the keys, then try again."),
    "no keys": (
        "No AWS credentials were found",
        "Run `aws configure{profile}` or `aws sso login{profile}`, or pass --profile. An OAuth runtime takes --token.",
    ),
    "unknown keys": (
        "AWS does not accept your credentials",
        "Check them with `aws sts get-caller-identity{profile}`, and check this machine's clock.",
    ),
    "denied": (
        "Access to the runtime was denied",
        "Allow bedrock-agentcore:InvokeAgentRuntime on {runtime} and on its endpoint. An OAuth runtime takes --token.",
    ),
    "token denied": (
        "The runtime did not accept the token",
        "Pass a fresh token from the runtime's identity provider. For an IAM runtime, drop --token and GENTUI_TOKEN.",
    ),
    "invalid": ("AgentCore refused the request", "Check the ARN and --qualifier, and that the protocol is AG-UI."),
    "missing": (
        "No such runtime or endpoint in {region}",
        "Check the ARN, --qualifier and --region against "
        "`aws bedrock-agentcore-control list-agent-runtimes --region {home}{profile}`.",
    ),
    "crashed": (
        "The agent's container failed",
        "See its CloudWatch log group, /aws/bedrock-agentcore/runtimes/{name}-{endpoint}. It must speak AG-UI.",
    ),
    "internal": ("AgentCore failed", f"{_MAY_HAVE_RUN} Send it again if that is safe."),
    "unreachable": ("Cannot connect to AgentCore in {region}", "Check the network, --region and AWS_ENDPOINT_URL."),
    "tls": ("The secure connection to AgentCore failed", "Behind a proxy with its own authority, set AWS_CA_BUNDLE."),
    "silent": ("The runtime was silent for too long", f"{_MAY_HAVE_RUN} Raise or remove `timeout`."),
    "cut": ("The stream was cut short", f"{_MAY_HAVE_RUN} See the runtime's log in CloudWatch."),
    "setup": ("boto3 could not make the request", "Check your AWS settings with `aws configure list{profile}`."),
}
_EXCEPTIONS: list[tuple[Any, str]] = [
    ((boto.NoCredentialsError, boto.PartialCredentialsError), "no keys"),
    ((boto.TokenRetrievalError, boto.SSOError, boto.LoginError), "expired"),
    ((boto.SSLError, urllib3.exceptions.SSLError), "tls"),
    (boto.ConnectionError, "unreachable"),
    ((boto.ReadTimeoutError, urllib3.exceptions.ReadTimeoutError), "silent"),
    ((boto.HTTPClientError, urllib3.exceptions.HTTPError), "cut"),
    (boto.BotoCoreError, "setup"),
]


class Failure(TransportError):
    retryable = False
    """AWS turned the request away before the agent saw it, and may take it later."""


@dataclass(frozen=True)
class Explainer:
    """Knows enough of the call to name the fix."""

    arn: Arn
    region: str
    endpoint: str | None
    profile: str | None
    oauth: bool
    secrets: list[str]

    def explain(self, error: Exception) -> Failure | None:
        """None for an error that is no failure of the call, but a fault of ours."""
        if isinstance(error, boto.ClientError):
            return self._refusal(error)
        kind = next((kind for types, kind in _EXCEPTIONS if isinstance(error, types)), None)
        # botocore reports credentials that it could not refresh in this way.
        if isinstance(error, RuntimeError) and "expired" in str(error):
            kind = "expired"
        return None if kind is None else self._failure(kind, redact_url(str(error)))

    def not_a_stream(self, content_type: str, body: bytes) -> Failure:
        return Failure(
            f"The runtime answered with {content_type or 'no content type'}, not an event stream",
            self._safe(body.decode(errors="replace")),
            "Deploy it with the AG-UI protocol: its /invocations must reply with text/event-stream.",
        )

    def _refusal(self, error: Any) -> Failure:
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        code, message = (str(error.response.get("Error", {}).get(key) or "") for key in ("Code", "Message"))
        if event := _run_error(message):
            code, message = str(event.get("code") or code), str(event.get("message") or "")
        kind = _CODES.get(code) or _STATUSES.get(status, "internal")
        if kind == "denied" and self.oauth:
            kind = "token denied"
        elif kind == "denied" and "expired" in message.lower():
            kind = "expired"
        elif error.operation_name != "InvokeAgentRuntime" and kind != "expired":
            # STS or SSO, asked for the credentials.
            kind, message = "unknown keys", f"{error.operation_name}: {message}"
        name = "" if code == str(status) else f" {code}"
        failure = self._failure(kind, f"HTTP {status}{name}{': ' if message else ''}{message}")
        failure.retryable = kind in ("busy", "throttled") and status in (409, 429)
        return failure

    def _failure(self, kind: str, detail: str) -> Failure:
        facts = {
            "runtime": self.arn.runtime,
            "name": self.arn.name,
            "home": self.arn.region,
            "region": self.region,
            "endpoint": self.endpoint or "DEFAULT",
            "profile": f" --profile {self.profile}" if self.profile else "",
        }
        title, fix = (text.format_map(facts) for text in _ADVICE[kind])
        return Failure(title, self._safe(detail), fix)

    def _safe(self, text: str) -> str:
        # AWS answers a wrong signature with the request that it expected, session token and all.
        text = re.sub(r"(?i)(x-amz-security-token:)\S+", rf"\1{REDACTED}", scrub(text, self.secrets)).strip()
        return text if len(text) <= _DETAIL_CHARACTERS else f"{text[:_DETAIL_CHARACTERS]}\n… (the rest is left out)"


def _run_error(body: str) -> dict[str, Any] | None:
    """boto3 passes on an event stream that came with an error status as the error's message."""
    events = (parse_json(data) for data in re.findall(r"^data:(.*)", body, re.MULTILINE))
    return next((event for event in events if isinstance(event, dict) and event.get("type") == "RUN_ERROR"), None)
