"""A real agent of each framework runs a long tool loop on a small budget, with the one line.

The model is a script behind OpenAI's own client, so what is judged is the request on the wire.
"""

import asyncio
import json
from functools import partial
from types import SimpleNamespace

import agents
import openai
import pydantic
import pydantic_ai
import pytest
import trimcheck
from agents.run import CallModelData, ModelInputData
from histories import PNG, ROWS
from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_openai import ChatOpenAI
from openai._base_client import httpx2 as httpx
from pydantic_ai.capabilities import Capability, ProcessHistory
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from trimcheck.langchain import SummarizationMiddleware, TrimMiddleware
from trimcheck.openai_agents import input_filter
from trimcheck.pydantic_ai import history_processor

BUDGET, ROUNDS = 1500, 25
SYSTEM, TASK = "Answer in rhyme.", "Find the needle."


def look(place: str) -> str:
    """Looks in a place."""
    return f"Nothing in {place}. " + "hay " * 90


class Script:
    """Makes one to three calls in each round, and then answers."""

    def __init__(self):
        self.requests = []
        transport = httpx.MockTransport(self.reply)
        self.http = httpx.AsyncClient(transport=transport)
        self.client = openai.AsyncOpenAI(api_key="none", http_client=self.http)

    def reply(self, request):
        body = json.loads(request.content)
        self.requests += [body] * bool(body.get("tools"))
        nth = len(self.requests)
        places = [
            f"p{nth}x{it}" for it in range(1 + nth % 3) if nth <= ROUNDS and body.get("tools")
        ]
        calls = {
            f"call_{it}": {"name": "look", "arguments": json.dumps({"place": it})} for it in places
        }
        reply = {"id": f"r{nth}", "model": "gpt-4o", "created": 1, "object": "chat.completion"}
        if "messages" in body:
            made = [{"id": key, "type": "function", "function": it} for key, it in calls.items()]
            message = {
                "role": "assistant",
                "content": None if made else "Done",
                "tool_calls": made or None,
            }
            choice = {
                "index": 0,
                "message": message,
                "finish_reason": "tool_calls" if made else "stop",
            }
            return httpx.Response(200, json={**reply, "choices": [choice]})
        made = [
            {"type": "function_call", "id": f"fc_{key}", "call_id": key, **it}
            for key, it in calls.items()
        ]
        text = {"type": "output_text", "text": "Done", "annotations": []}
        said = {
            "type": "message",
            "id": "msg_1",
            "role": "assistant",
            "status": "completed",
            "content": [text],
        }
        thought = {"type": "reasoning", "id": f"rs_{nth}", "summary": []}
        return httpx.Response(
            200, json={**reply, "object": "response", "output": [thought, *(made or [said])]}
        )

    def faults(self):
        assert len(self.requests) == ROUNDS + 1
        found = set()
        for nth, body in enumerate(self.requests):
            messages = body.get("messages") or body["input"]
            found |= {it.rule for it in trimcheck.check(messages, request=body, max_tokens=BUDGET)}
            needed = (SYSTEM, TASK, f"Nothing in p{nth}x0" * bool(nth))
            found |= {f"lost {it}" for it in needed if it not in json.dumps(body)}
        return found


def langchain_agent(script, *middleware):
    model = ChatOpenAI(model="gpt-4o", api_key="none", http_async_client=script.http)
    agent = create_agent(
        model, [look], system_prompt=SYSTEM, middleware=[make(model) for make in middleware]
    )
    return agent.ainvoke({"messages": [TASK]}, {"recursion_limit": 999})


def trimming_langchain(script, is_fixed):
    return langchain_agent(script, *[lambda _: TrimMiddleware(max_tokens=BUDGET)] * is_fixed)


def summarizing_langchain(script, is_fixed):
    def summarizer(model):
        return SummarizationMiddleware(model, trigger=("tokens", 900), keep=("messages", 2))

    return langchain_agent(script, *[summarizer] * is_fixed)


def pydantic_agent(script, is_fixed, tool=look):
    model = OpenAIChatModel("gpt-4o", provider=OpenAIProvider(openai_client=script.client))
    line = [ProcessHistory(history_processor(max_tokens=BUDGET))]
    agent = pydantic_ai.Agent(
        model, system_prompt=SYSTEM, tools=[tool], capabilities=line * is_fixed
    )
    first = [pydantic_ai.SystemPromptPart(SYSTEM), pydantic_ai.UserPromptPart("Hello")]
    earlier = [
        pydantic_ai.ModelRequest(first),
        pydantic_ai.ModelResponse([pydantic_ai.TextPart("Hi")]),
    ]
    return agent.run(TASK, message_history=earlier)


def openai_agent(script, is_fixed):
    model = agents.OpenAIResponsesModel("gpt-4o", script.client)
    agent = agents.Agent(
        name="a", model=model, instructions=SYSTEM, tools=[agents.function_tool(look)]
    )
    line = input_filter(max_tokens=BUDGET) if is_fixed else None
    config = agents.RunConfig(tracing_disabled=True, call_model_input_filter=line)
    return agents.Runner.run(agent, TASK, max_turns=99, run_config=config)


@pytest.mark.parametrize(
    "agent", [trimming_langchain, summarizing_langchain, pydantic_agent, openai_agent]
)
@pytest.mark.parametrize(("is_fixed", "faults"), [(True, set()), (False, {"over-budget"})])
def test_every_request_passes_check(agent, is_fixed, faults):
    script = Script()
    asyncio.run(agent(script, is_fixed))
    assert script.faults() == faults


def test_the_words_that_pydantic_ai_adds_to_a_tools_image_take_room():
    def look(place: str) -> list:
        return [f"Nothing in {place}", pydantic_ai.BinaryContent(PNG, media_type="image/png")]

    script = Script()
    asyncio.run(pydantic_agent(script, True, look))
    assert script.faults() == set()


class Wordy(pydantic.BaseModel):
    answer: str = pydantic.Field(description=ROWS)


@pytest.mark.parametrize("response_format", [Wordy, ToolStrategy(Wordy), ProviderStrategy(Wordy)])
def test_langchains_structured_answer_takes_room(response_format):
    model = ChatOpenAI(model="gpt-4o", api_key="none", http_async_client=Script().http)
    line = [TrimMiddleware(max_tokens=BUDGET)]
    agent = create_agent(model, response_format=response_format, middleware=line)
    with pytest.raises(trimcheck.CannotFit):
        asyncio.run(agent.ainvoke({"messages": [TASK]}))


@pytest.mark.parametrize(
    "extra",
    [
        {"output_type": Wordy},
        {"output_type": agents.AgentOutputSchema(Wordy)},
        {"handoffs": [agents.Agent(name="b", handoff_description=ROWS)]},
    ],
)
def test_an_agents_answer_and_handoffs_take_room(extra):
    def filter_for(**settings):
        data = ModelInputData([{"role": "user", "content": TASK}], None)
        return input_filter(max_tokens=BUDGET)(
            CallModelData(data, agents.Agent(name="a", **settings), None)
        )

    assert filter_for().input
    with pytest.raises(trimcheck.CannotFit):
        filter_for(**extra)


ENOUGH = {"seed": 1, "cases": 1000, "unit": "messages", "refusal": trimcheck.CannotFit}


def test_verify_passes_the_history_processor():
    context = SimpleNamespace(model=SimpleNamespace(model_name="gpt-4o"))

    def trim(messages, budget):
        return history_processor(max_messages=budget)(context, messages)

    trimcheck.verify(trim, **ENOUGH, convert="pydantic-ai")


def filtered(messages, budget, count, **options):
    data = CallModelData(ModelInputData(messages, None), agents.Agent(name="a"), None)
    return input_filter(max_tokens=budget, count=count, system=None, tools=None, **options)(
        data
    ).input


@pytest.mark.parametrize(("options", "without"), [({"request": None}, []), ({}, ["debris"])])
def test_verify_passes_the_input_filter(options, without):
    """The runner lets no history of its own start with a result. Told so, the filter takes those too."""
    trim = partial(filtered, **options)
    trimcheck.verify(trim, seed=1, cases=1000, format="openai-responses", without=without)


def test_the_input_filter_keeps_results_whose_calls_the_server_has():
    items = [
        {"type": "function_call_output", "call_id": "c1", "output": "found"},
        {"role": "user", "content": "Hurry"},
    ]
    for sent in (items, items[:1]):
        assert filtered(sent, 99, None) == sent


def test_a_capability_that_was_loaded_stays_loaded():
    seen = []

    def model(messages, info):
        seen.append(trimcheck.count(messages, model="gpt-4o").tokens)
        if len(seen) == 1:
            return pydantic_ai.ModelResponse(
                [pydantic_ai.ToolCallPart("load_capability", {"id": "search"})]
            )
        assert "Never look twice" in str(messages)
        part = (
            pydantic_ai.ToolCallPart("look", {"place": "barn"})
            if len(seen) < 30
            else pydantic_ai.TextPart("Done")
        )
        return pydantic_ai.ModelResponse([part])

    search = Capability(
        id="search",
        description="Searching",
        defer_loading=True,
        instructions="Never look twice.",
        tools=[look],
    )
    line = ProcessHistory(history_processor(max_tokens=BUDGET, model="gpt-4o"))
    assert (
        pydantic_ai.Agent(FunctionModel(model), capabilities=[search, line]).run_sync(TASK).output
        == "Done"
    )
    assert max(seen) <= BUDGET
