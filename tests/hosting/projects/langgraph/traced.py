"""Graphs whose traces are easy to get wrong. `chosen` makes the one that `choice.txt` names, here or in `graphs.py`."""

import graphs
import scenario
from langchain.agents import create_agent
from langchain.agents.middleware import ModelFallbackMiddleware, SummarizationMiddleware, wrap_model_call
from langchain.messages import AIMessage, SystemMessage
from langchain_core.caches import InMemoryCache
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import FakeListLLM
from model import Scripted


def chosen():
    name = (graphs.HERE / "choice.txt").read_text()
    return (vars(graphs) | globals())[name]()


def rewritten():
    @wrap_model_call
    def rewrite(request, handler):
        changes = {"messages": request.messages[-3:], "tools": request.tools[:1]}
        return handler(request.override(system_message=SystemMessage("Rewritten."), **changes))

    return create_agent(Scripted(), [scenario.multiply, scenario.act], system_prompt="Lost.", middleware=[rewrite])


def fallback():
    def refuse(history, tool_names):
        raise ConnectionError("it is down")

    return create_agent(Scripted(decide=refuse), middleware=[ModelFallbackMiddleware(Scripted())], name="careful")


def summarizing():
    summarizer = Scripted(decide=lambda history, tool_names: scenario.Turn(texts=["They said hello."]))
    summary = SummarizationMiddleware(summarizer, trigger=("messages", 3), keep=("messages", 1))
    return create_agent(Scripted(), middleware=[summary], name="brief")


def cached():
    model = Scripted(cache=InMemoryCache())

    def greet(state):
        return {"messages": [AIMessage(model.invoke("hello").text)]}

    return graphs.line(greet)


class Own(BaseCallbackHandler):
    def __init__(self, name):
        self.name = name

    def on_chat_model_start(self, *arguments, **details):
        scenario._log(f"{self.name} saw a call")


def own_callbacks():
    def aside(state):
        config = {"callbacks": [Own("the call's handler")]}
        Scripted().invoke("hello", config)
        graphs.TOOLS["multiply"].invoke({"a": 2, "b": 3}, config)

    return graphs.line(aside, graphs.chat).compile().with_config(callbacks=[Own("the graph's handler")])


def bare_tool():
    def work(state):
        product = graphs.TOOLS["multiply"].invoke({"a": 2, "b": 3})
        return {"messages": [AIMessage(FakeListLLM(responses=[product]).invoke("Say it."))]}

    return graphs.line(work)
