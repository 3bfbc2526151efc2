from tests.interop.servers import backend, servers  # noqa: F401
