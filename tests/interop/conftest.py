from tests.interop.own_servers import ours  # noqa: F401
from tests.interop.servers import backend, servers  # noqa: F401
from tests.uv_agent.conftest import model, wheels  # noqa: F401
