import os

from mcp.server import MCPServer

server = MCPServer("numbers")


@server.tool(structured_output=False)
def process_id() -> str:
    return str(os.getpid())


server.run()
