"""Every use of botocore's private names. Without them, a client is only slower."""

from __future__ import annotations

import threading
from functools import cache
from typing import Any


def load_certificates_once(aws: Any) -> None:
    """Stop a boto3 client from reading its trusted certificates again for each connection.

    Its connections share one TLS context, so that changes nothing. It takes about 0.1 s of CPU each time, and holds up
    the handshakes of the others.
    """
    try:
        context = aws._endpoint.http_session._manager.connection_pool_kw["ssl_context"]
        load = cache(context.load_verify_locations)
    except (AttributeError, KeyError):
        return
    lock = threading.Lock()

    def load_once(*arguments: Any, **keywords: Any) -> None:
        with lock:
            load(*arguments, **keywords)

    context.load_verify_locations = load_once
