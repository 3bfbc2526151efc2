# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "llama-index-protocols-ag-ui==0.6.0",
#   "llama-index-core==0.14.26",
#   "llama-index-llms-openai-like==0.8.1",
#   "ag-ui-protocol==1.0.0",
#   "fastapi==0.168.5",
#   "uvicorn==0.58.0",
# ]
# ///
"""LlamaIndex behind its AG-UI router, with a scripted model. Its own path is /run; here it is /agent/run.

The adapter has no approvals: its way to ask is a frontend tool, which the client answers and the server never reports.
/stateful/run has a system prompt and a first state.
"""

import os

os.environ["OTEL_SDK_DISABLED"] = "true"

from chat_api import add_model, base_url
from fastapi import FastAPI
from llama_index.llms.openai_like import OpenAILike
from llama_index.protocols.ag_ui.router import get_ag_ui_workflow_router
from scenario import delete_file, multiply, serve

llm = OpenAILike(
    model="scripted",
    api_base=base_url(),
    api_key="x",
    is_chat_model=True,
    is_function_calling_model=True,
    max_retries=0,
)
plain = get_ag_ui_workflow_router(llm=llm, backend_tools=[multiply], frontend_tools=[delete_file])
stateful = get_ag_ui_workflow_router(
    llm=llm, backend_tools=[multiply], system_prompt="Be brief.", initial_state={"n": 1}
)
app = FastAPI()
add_model(app)
app.include_router(plain, prefix="/agent")
app.include_router(stateful, prefix="/stateful")

if __name__ == "__main__":
    serve(app)
