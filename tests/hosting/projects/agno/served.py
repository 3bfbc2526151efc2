"""An AgentOS whose agent has no name in the file. One of its MCP servers works. It needs `agno[os,mcp]`."""

import sys

from agno.agent import Agent
from agno.os import AgentOS
from agno.tools.mcp import MCPTools
from mcp import StdioServerParameters
from model import Scripted, obey

SERVER = """
import os
from fastmcp import FastMCP

server = FastMCP()
server.tool(lambda: str(os.getpid()), name="process_id")
server.run(show_banner=False)
"""


def tools_of(source):
    quiet = {"FASTMCP_CHECK_FOR_UPDATES": "off"}
    server = StdioServerParameters(command=sys.executable, args=["-c", source], env=quiet)
    return MCPTools(server_params=server, timeout_seconds=60)


agent_os = AgentOS(agents=[Agent(model=Scripted(decide=obey), tools=[tools_of(SERVER), tools_of("pass")])])
app = agent_os.get_app()
