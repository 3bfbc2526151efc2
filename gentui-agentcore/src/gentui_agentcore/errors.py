"""Turns what boto3 raises into an error that says what happened and what to do."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum, auto
from http import HTTPStatus
from typing import Any, Literal, NamedTuple, TypeAlias

import urllib3
from botocore import exceptions as boto

from gentui_agentcore.arn import Arn
from gentui_core import TransportError
from gentui_core.adapter import parse_json
from gentui_core.redact import redact_url, scrub

_Kind: TypeAlias = Literal["transport", "unreachable", "cut-short"]

_DETAIL_CHARACTERS = 4000
_MAY_HAVE_RUN = "The agent may have started, so the request was not sent again."
# AWS answers a wrong signature with the request that it expected, session token and all.
_SESSION_TOKEN = re.compile(r"x-amz-security-token:(\S+)", re.IGNORECASE)


class _Cause(Enum):
    """Why a call failed."""

    BUSY = auto()
    THROTTLED = auto()
    QUOTA = auto()
    EXPIRED_CREDENTIALS = auto()
    NO_CREDENTIALS = auto()
    BAD_CREDENTIALS = auto()
    DENIED = auto()
    TOKEN_DENIED = auto()
    INVALID_REQUEST = auto()
    NOT_FOUND = auto()
    CONTAINER_FAILED = auto()
    INTERNAL = auto()
    UNREACHABLE = auto()
    TLS = auto()
    TIMEOUT = auto()
    CUT_SHORT = auto()
    SETTINGS = auto()


class _Advice(NamedTuple):
    """Two templates, which `Explainer` fills in."""

    title: str
    fix: str


# AWS names an error in two ways: the API's, and that of a RUN_ERROR in its AG-UI contract.
_CAUSE_BY_CODE = {
    "RetryableConflictException": _Cause.BUSY,
    "SESSION_BUSY": _Cause.BUSY,
    "ThrottlingException": _Cause.THROTTLED,
    "RATE_LIMIT_EXCEEDED": _Cause.THROTTLED,
    "ServiceQuotaExceededException": _Cause.QUOTA,
    "SERVICE_QUOTA_EXCEEDED": _Cause.QUOTA,
    "ExpiredToken": _Cause.EXPIRED_CREDENTIALS,
    "ExpiredTokenException": _Cause.EXPIRED_CREDENTIALS,
    "UnrecognizedClientException": _Cause.BAD_CREDENTIALS,
    "InvalidSignatureException": _Cause.BAD_CREDENTIALS,
}
_CAUSE_BY_STATUS = {
    400: _Cause.INVALID_REQUEST,
    401: _Cause.DENIED,
    402: _Cause.QUOTA,
    403: _Cause.DENIED,
    404: _Cause.NOT_FOUND,
    409: _Cause.BUSY,
    424: _Cause.CONTAINER_FAILED,
    429: _Cause.THROTTLED,
}
# The first match counts, so a subclass stands before its base.
_CAUSE_BY_EXCEPTION: dict[type[Exception], _Cause] = {
    boto.NoCredentialsError: _Cause.NO_CREDENTIALS,
    boto.PartialCredentialsError: _Cause.NO_CREDENTIALS,
    boto.TokenRetrievalError: _Cause.EXPIRED_CREDENTIALS,
    boto.SSOError: _Cause.EXPIRED_CREDENTIALS,
    boto.LoginError: _Cause.EXPIRED_CREDENTIALS,
    boto.SSLError: _Cause.TLS,
    urllib3.exceptions.SSLError: _Cause.TLS,
    boto.ConnectionError: _Cause.UNREACHABLE,
    boto.ReadTimeoutError: _Cause.TIMEOUT,
    urllib3.exceptions.ReadTimeoutError: _Cause.TIMEOUT,
    boto.HTTPClientError: _Cause.CUT_SHORT,
    urllib3.exceptions.HTTPError: _Cause.CUT_SHORT,
    boto.BotoCoreError: _Cause.SETTINGS,
}
_KIND_BY_CAUSE: dict[_Cause, _Kind] = {_Cause.UNREACHABLE: "unreachable", _Cause.CUT_SHORT: "cut-short"}
_RETRYABLE_CAUSES = (_Cause.BUSY, _Cause.THROTTLED)
_RETRYABLE_STATUSES = (HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS)

_ADVICE = {
    _Cause.BUSY: _Advice(
        "The runtime session is busy",
        "Wait for its last run to end, or start another session with /new.",
    ),
    _Cause.THROTTLED: _Advice(
        "AWS is throttling requests",
        "Wait a little, or ask for a higher rate in Service Quotas.",
    ),
    _Cause.QUOTA: _Advice(
        "An AgentCore quota is used up",
        "Let idle sessions end, or ask for more in Service Quotas.",
    ),
    _Cause.EXPIRED_CREDENTIALS: _Advice(
        "Your AWS credentials have expired",
        "Run `aws sso login{profile}` or renew the keys, then try again.",
    ),
    _Cause.NO_CREDENTIALS: _Advice(
        "No AWS credentials were found",
        "Run `aws configure{profile}` or `aws sso login{profile}`, or pass --profile. An OAuth runtime takes --token.",
    ),
    _Cause.BAD_CREDENTIALS: _Advice(
        "AWS does not accept your credentials",
        "Check them with `aws sts get-caller-identity{profile}`, and check this machine's clock.",
    ),
    _Cause.DENIED: _Advice(
        "Access to the runtime was denied",
        "Allow bedrock-agentcore:InvokeAgentRuntime on {runtime} and on its endpoint. An OAuth runtime takes --token.",
    ),
    _Cause.TOKEN_DENIED: _Advice(
        "The runtime did not accept the token",
        "Pass a fresh token from the runtime's identity provider. For an IAM runtime, drop --token and GENTUI_TOKEN.",
    ),
    _Cause.INVALID_REQUEST: _Advice(
        "AgentCore refused the request",
        "Check the ARN and --qualifier, and that the protocol is AG-UI.",
    ),
    _Cause.NOT_FOUND: _Advice(
        "No such runtime or endpoint in {region}",
        "Check the ARN, --qualifier and --region against "
        "`aws bedrock-agentcore-control list-agent-runtimes --region {arn_region}{profile}`.",
    ),
    _Cause.CONTAINER_FAILED: _Advice(
        "The agent's container failed",
        "See its CloudWatch log group, /aws/bedrock-agentcore/runtimes/{name}-{endpoint}. It must speak AG-UI.",
    ),
    _Cause.INTERNAL: _Advice(
        "AgentCore failed",
        f"{_MAY_HAVE_RUN} Send it again if that is safe.",
    ),
    _Cause.UNREACHABLE: _Advice(
        "Cannot connect to AgentCore in {region}",
        "Check the network, --region and AWS_ENDPOINT_URL.",
    ),
    _Cause.TLS: _Advice(
        "The secure connection to AgentCore failed",
        "Behind a proxy with its own authority, set AWS_CA_BUNDLE.",
    ),
    _Cause.TIMEOUT: _Advice(
        "The runtime was silent for too long",
        f"{_MAY_HAVE_RUN} Raise or remove `timeout`.",
    ),
    _Cause.CUT_SHORT: _Advice(
        "The stream was cut short",
        f"{_MAY_HAVE_RUN} See the runtime's log in CloudWatch.",
    ),
    _Cause.SETTINGS: _Advice(
        "boto3 could not make the request",
        "Check your AWS settings with `aws configure list{profile}`.",
    ),
}


class Failure(TransportError):
    """A call to AgentCore failed.

    It is `retryable` if AWS turned the request away before the agent saw it, and may take it later.
    """

    def __init__(
        self, title: str, detail: str, fix: str, *, kind: _Kind = "transport", retryable: bool = False
    ) -> None:
        super().__init__(title, detail, fix, kind=kind)
        self.retryable = retryable


@dataclass(frozen=True, kw_only=True)
class Explainer:
    """Makes the Failures of one client. It knows enough of the call to name the fix."""

    arn: Arn
    region: str
    endpoint: str | None
    profile: str | None
    oauth: bool
    secrets: list[str]

    def explain(self, error: Exception) -> Failure | None:
        """Return the Failure that `error` stands for, or None if it is no failure of the call but a fault of ours."""
        if isinstance(error, boto.ClientError):
            return self._explain_error_response(error)
        cause = _cause_of_exception(error)
        if cause is None:
            return None
        return self._failure(cause, redact_url(str(error)))

    def not_a_stream(self, content_type: str, body: bytes) -> Failure:
        """Return the Failure for a successful response that is not an event stream."""
        return Failure(
            f"The runtime answered with {content_type or 'no content type'}, not an event stream",
            self._safe_detail(body.decode(errors="replace")),
            "Deploy it with the AG-UI protocol: its /invocations must reply with text/event-stream.",
        )

    def _explain_error_response(self, error: Any) -> Failure:
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        code, message = _code_and_message(error.response)
        cause = _CAUSE_BY_CODE.get(code)
        if cause is None:
            cause = _CAUSE_BY_STATUS.get(status, _Cause.INTERNAL)

        if cause is _Cause.DENIED and self.oauth:
            cause = _Cause.TOKEN_DENIED
        elif cause is _Cause.DENIED and _says_expired(message.lower()):
            cause = _Cause.EXPIRED_CREDENTIALS
        elif error.operation_name != "InvokeAgentRuntime" and cause is not _Cause.EXPIRED_CREDENTIALS:
            # The response is from STS or SSO, which boto3 asked for the credentials.
            cause = _Cause.BAD_CREDENTIALS
            message = f"{error.operation_name}: {message}"

        detail = f"HTTP {status}"
        if code != str(status):
            detail += f" {code}"
        if message:
            detail += f": {message}"
        retryable = cause in _RETRYABLE_CAUSES and status in _RETRYABLE_STATUSES
        return self._failure(cause, detail, retryable=retryable)

    def _failure(self, cause: _Cause, detail: str, *, retryable: bool = False) -> Failure:
        facts = {
            "runtime": self.arn.runtime,
            "name": self.arn.name,
            "arn_region": self.arn.region,
            "region": self.region,
            "endpoint": self.endpoint or "DEFAULT",
            "profile": f" --profile {self.profile}" if self.profile else "",
        }
        advice = _ADVICE[cause]
        return Failure(
            advice.title.format_map(facts),
            self._safe_detail(detail),
            advice.fix.format_map(facts),
            kind=_KIND_BY_CAUSE.get(cause, "transport"),
            retryable=retryable,
        )

    def _safe_detail(self, text: str) -> str:
        """Return `text` without credentials, and cut to a length that can be shown."""
        text = scrub(text, self.secrets + _SESSION_TOKEN.findall(text)).strip()
        if len(text) <= _DETAIL_CHARACTERS:
            return text
        return f"{text[:_DETAIL_CHARACTERS]}\n… (the rest is left out)"


def _cause_of_exception(error: Exception) -> _Cause | None:
    if isinstance(error, RuntimeError) and _says_expired(str(error)):
        return _Cause.EXPIRED_CREDENTIALS
    for exception_class, cause in _CAUSE_BY_EXCEPTION.items():
        if isinstance(error, exception_class):
            return cause
    return None


def _says_expired(message: str) -> bool:
    """Return whether a message of AWS's or botocore's says that the credentials have expired.

    Their wording is the only signal. botocore raises a plain RuntimeError for credentials that it could not refresh,
    and AWS may send a plain 403.
    """
    return "expired" in message


def _code_and_message(response: dict[str, Any]) -> tuple[str, str]:
    """Return the code and message of an error response, or those of the RUN_ERROR in its body."""
    fields = response.get("Error", {})
    code = str(fields.get("Code") or "")
    message = str(fields.get("Message") or "")
    # boto3 passes on an event stream that came with an error status as the error's message.
    event = _find_run_error(message)
    if event is None:
        return code, message
    return str(event.get("code") or code), str(event.get("message") or "")


def _find_run_error(body: str) -> dict[str, Any] | None:
    for data in re.findall(r"^data:(.*)", body, re.MULTILINE):
        event = parse_json(data)
        if isinstance(event, dict) and event.get("type") == "RUN_ERROR":
            return event
    return None
