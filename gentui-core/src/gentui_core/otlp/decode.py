"""Turns the body of an OTLP export request, in protobuf or in JSON, into plain spans."""

from __future__ import annotations

import base64
import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from gentui_core.protocol.wire import to_json

MAX_SPANS_IN_A_REQUEST = 50_000

_NANOSECONDS = 1e9
_TRACE_ID_BYTES = 16
_SPAN_ID_BYTES = 8
_HEX = re.compile(r"[0-9a-f]+")


@dataclass(frozen=True, slots=True)
class Event:
    name: str
    attributes: dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class OtlpSpan:
    trace_id: str
    id: str
    parent: str | None
    scope: str
    """The name of the library that made it."""
    name: str
    is_server: bool
    start: float
    end: float
    attributes: dict[str, Any]
    events: list[Event]
    failure: str | None
    """None unless its status is an error. The text may be empty."""
    dropped: int
    """How many attributes and events the backend left out."""
    size: int
    """In bytes, as protobuf."""


def decode_spans(body: bytes, *, is_json: bool) -> list[OtlpSpan]:
    """Return the spans of a request. Raises ValueError, whose text holds nothing of the body, if it is not one."""
    try:
        request = _parse_json(body) if is_json else ExportTraceServiceRequest.FromString(body)
    except (DecodeError, json_format.ParseError, ValueError, RecursionError):
        raise ValueError(f"it is not OTLP in {'JSON' if is_json else 'protobuf'}") from None
    spans: list[OtlpSpan] = []
    for resource in request.resource_spans:
        for scope in resource.scope_spans:
            if len(spans) + len(scope.spans) > MAX_SPANS_IN_A_REQUEST:
                raise ValueError(f"it has more than {MAX_SPANS_IN_A_REQUEST:,} spans")
            spans += [_plain_span(span, scope.scope.name) for span in scope.spans]
    return spans


def _parse_json(body: bytes) -> ExportTraceServiceRequest:
    document = json.loads(body)
    if not isinstance(document, dict):
        raise ValueError("not an object")
    # JavaScript sends half of a surrogate pair where it has cut a text short, and protobuf would refuse the batch.
    text = to_json(document).encode(errors="replace")
    request = ExportTraceServiceRequest()
    json_format.Parse(text, request, ignore_unknown_fields=True)
    return request


def _plain_span(span: Span, scope: str) -> OtlpSpan:
    start = span.start_time_unix_nano / _NANOSECONDS
    has_failed = span.status.code == Status.STATUS_CODE_ERROR
    return OtlpSpan(
        trace_id=_hex_id(span.trace_id, _TRACE_ID_BYTES),
        id=_hex_id(span.span_id, _SPAN_ID_BYTES),
        parent=_parent_id(span.parent_span_id),
        scope=scope,
        name=span.name,
        is_server=span.kind == Span.SPAN_KIND_SERVER,
        start=start,
        end=max(start, span.end_time_unix_nano / _NANOSECONDS),
        attributes=_attributes(span.attributes),
        events=[Event(event.name, _attributes(event.attributes)) for event in span.events],
        failure=span.status.message if has_failed else None,
        dropped=span.dropped_attributes_count + span.dropped_events_count,
        size=span.ByteSize(),
    )


def _parent_id(raw: bytes) -> str | None:
    if not raw:
        return None
    parent = _hex_id(raw, _SPAN_ID_BYTES)
    return parent if int(parent, 16) else None


def _hex_id(raw: bytes, length: int) -> str:
    if len(raw) == length:
        return raw.hex()
    # OTLP's JSON has ids in hex, which protobuf's parser reads as base64. Encoding them again gives the hex back.
    text = base64.b64encode(raw).decode().lower()
    if len(text) != 2 * length or not _HEX.fullmatch(text):
        raise ValueError("a span has no valid id")
    return text


def _attributes(pairs: Iterable[KeyValue]) -> dict[str, Any]:
    return {pair.key: _plain_value(pair.value) for pair in pairs}


def _plain_value(value: AnyValue) -> Any:
    """Return an attribute's value as JSON data."""
    field = value.WhichOneof("value")
    if field is None:
        return None
    if field == "array_value":
        return [_plain_value(item) for item in value.array_value.values]
    if field == "kvlist_value":
        return _attributes(value.kvlist_value.values)
    if field == "bytes_value":
        return f"<{len(value.bytes_value)} bytes>"
    if field == "double_value" and not math.isfinite(value.double_value):
        return str(value.double_value)
    return getattr(value, field)
