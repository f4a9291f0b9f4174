"""The stand-ins for LangChain's own. This file also runs on LangChain 1.0.0."""

import asyncio
from types import SimpleNamespace

import pytest
import trimcheck
from histories import call, chat, indices, result, user
from langchain.agents import create_agent
from langchain_core import messages as lc
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages.utils import count_tokens_approximately
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph.message import REMOVE_ALL_MESSAGES, add_messages
from trimcheck.langchain import SummarizationMiddleware, TrimMiddleware, trim_messages

ENOUGH = {"seed": 1, "cases": 1000, "convert": "langchain"}


@pytest.mark.parametrize("promises", [{"keep_task": False, "keep_system": False}, {}])
def test_verify_passes_trim_messages(promises):
    options = {} if promises else {"include_system": True, "start_on": "human"}

    def trim(messages, budget, count):
        return trim_messages(
            messages, max_tokens=budget, token_counter=lambda some: sum(map(count, some)), **options
        )

    trimcheck.verify(trim, **ENOUGH, options=promises, refusal=trimcheck.CannotFit)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"include_system": True},
        {"start_on": lc.HumanMessage},
        {"end_on": ("ai", "tool")},
        {"strategy": "first"},
    ],
)
def test_the_answer_is_langchains_wherever_that_is_valid(options):
    messages, ours = lc.convert_to_messages(chat(3)), 0
    for budget in range(len(messages) + 1):
        given = {"max_tokens": budget, "token_counter": len, **options}
        theirs = lc.trim_messages(messages, **given)
        is_valid = len(theirs) > ("include_system" in options) and not trimcheck.check(theirs)
        try:
            output = trim_messages(messages, **given)
        except trimcheck.CannotFit:
            assert budget < 3 and not is_valid
            continue
        assert 0 < len(output) <= budget and not trimcheck.check(output)
        assert (indices(output, messages) == indices(theirs, messages)) == is_valid
        ours += not is_valid
    assert ours > 0


def test_a_counter_of_one_message_and_the_runnable_form():
    def one(message: lc.BaseMessage) -> int:
        return 1

    trimmer = trim_messages(max_tokens=2, token_counter=one)
    assert [it.type for it in trimmer.invoke(chat(1))] == ["ai"]


def summarizer(keep, model=None):
    model = model or FakeListChatModel(responses=["In short."])
    if hasattr(SummarizationMiddleware.__base__, "_determine_cutoff_index"):
        return SummarizationMiddleware(model, trigger=("messages", 1), keep=("messages", keep))
    return SummarizationMiddleware(model, max_tokens_before_summary=1, messages_to_keep=keep)


def summarized(messages, keep):
    update = summarizer(max(keep, 1)).before_model({"messages": messages}, None)
    return add_messages(messages, update["messages"] if update else [])


@pytest.mark.parametrize("options", [{}, {"turns": 10, "cases": 400}])
def test_verify_passes_the_summarizer(options):
    trimcheck.verify(summarized, **{**ENOUGH, **options}, op="cutoff")


def test_the_summarizer_on_a_message_that_came_while_a_tool_ran():
    messages = lc.convert_to_messages([*chat(1), user(), call("c9"), user("Hurry"), result("c9")])
    update = asyncio.run(summarizer(1).abefore_model({"messages": messages}, None))
    assert indices(update["messages"], messages) == [None, 0, None, 6, 7, 8]
    assert update["messages"][2].content.endswith("In short.")


def test_a_long_tool_loop_is_summarized_with_its_task():
    prompts = []

    class Listener(FakeListChatModel):
        def _call(self, messages, *args, **kwargs):
            prompts.append(messages)
            return "In short."

    loop = [
        it for nth in range(60) for it in (call(f"c{nth}"), result(f"c{nth}", f"row{nth} " * 99))
    ]
    messages = lc.convert_to_messages([user("Find the needle"), *loop])
    summarizer(2, Listener(responses=[])).before_model({"messages": messages}, None)
    [[prompt]] = prompts
    assert "Find the needle" in prompt.content and "row58" in prompt.content
    assert count_tokens_approximately([prompt]) < 9000


def sent(messages, model_settings=(), **options):
    shown = {
        "model": None,
        "system_prompt": None,
        "tools": [],
        "response_format": None,
        "model_settings": dict(model_settings),
    }
    request = SimpleNamespace(messages=messages, override=dict, **shown)
    return TrimMiddleware(**options).wrap_model_call(request, lambda it: it["messages"])


def test_verify_passes_the_trimming_middleware():
    trimcheck.verify(
        lambda messages, budget, count: sent(messages, max_tokens=budget, count=count), **ENOUGH
    )


def test_a_result_stays_if_the_server_has_its_call():
    messages = lc.convert_to_messages([result("c1"), user()])
    assert sent(messages, {"previous_response_id": "resp_1"}, max_tokens=999) == messages
    assert sent(messages, max_tokens=999) == messages[1:]


@pytest.mark.parametrize(("model", "blocks"), [("claude-sonnet-4-5", 2), ("claude-opus-5-5", 1)])
def test_thinking_follows_the_agents_model_and_not_the_summarizers(model, blocks):
    content = [
        {"type": "thinking", "thinking": "Hm", "signature": "c2ln"},
        {"type": "text", "text": "So"},
    ]
    answer = lc.AIMessage(content, response_metadata={"model_name": model})
    messages = lc.convert_to_messages([*chat(2), answer, user()])
    assert len(summarized(messages, 2)[-2].content) == blocks


def test_a_stuck_thread_is_mended_as_the_docs_show():
    agent = create_agent(FakeListChatModel(responses=["Hello"]), checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": "1"}}
    agent.invoke({"messages": [user(), call("c1"), user("Hello?")]}, config)

    messages = agent.get_state(config).values["messages"]
    assert trimcheck.check(messages)
    mended = [lc.RemoveMessage(id=REMOVE_ALL_MESSAGES), *trimcheck.repair(messages)]
    agent.update_state(config, {"messages": mended})

    after = agent.invoke({"messages": [user()]}, config)["messages"]
    assert [it.type for it in after] == ["human", "ai", "tool", "human", "ai", "human", "ai"]
    assert trimcheck.check(after) == []
