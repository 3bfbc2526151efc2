import os

from mcp.server.mcpserver import MCPServer

server = MCPServer("orders")


@server.tool()
def process_id() -> str:
    return str(os.getpid())


@server.tool()
def broken() -> str:
    raise KeyError("no such order")


server.run()
