# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "ag2[ag-ui,openai]==1.2.1",
#   "ag-ui-protocol==1.0.0",
#   "fastapi==0.168.5",
#   "uvicorn==0.58.0",
# ]
# ///
"""AG2 behind its AGUIStream, with a scripted model. /proof also wants the interrupt's metadata back in the answer."""

import os

os.environ["OTEL_SDK_DISABLED"] = "true"

from ag2 import Agent, tool
from ag2.ag_ui import AGUIStream
from ag2.config import OpenAIConfig
from ag2.middleware import approval_required
from chat_api import add_model, base_url
from fastapi import FastAPI
from scenario import delete_file, multiply, serve

config = OpenAIConfig(model="scripted", base_url=base_url(), api_key="x", streaming=True, max_retries=0)
agent = Agent("scripted", config=config, tools=[multiply, tool(delete_file, middleware=[approval_required()])])
app = FastAPI()
add_model(app)
app.add_route("/agent", AGUIStream(agent).build_asgi())
app.add_route("/proof", AGUIStream(agent, require_resume_proof=True).build_asgi())

if __name__ == "__main__":
    serve(app)
