import subprocess
import sys


def test_cores_helpers_for_adapters_load_no_http_library():
    """The Strands adapter imports them, and has no use for a network."""
    code = "import sys, gentui_core.adapter; print(*{'httpx', 'httpx_sse', 'pydantic'} & set(sys.modules))"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert loaded.split() == []
