"""LangChain's create_agent, as its docs set it up."""

from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware, wrap_model_call
from langchain_core.messages import trim_messages
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver


def get_weather(city: str) -> str:
    """Tells the weather."""
    return f"Sunny in {city}."


def chat(prompts, *middleware):
    setup = {"system_prompt": "You tell the weather.", "checkpointer": InMemorySaver()}
    agent = create_agent(ChatOpenAI(model="gpt-4o"), [get_weather], middleware=middleware, **setup)
    for prompt in prompts:
        agent.invoke({"messages": prompt}, {"configurable": {"thread_id": "1"}})


def summarizing(prompts):
    chat(prompts, SummarizationMiddleware(ChatOpenAI(model="gpt-4o"), 100, messages_to_keep=1))


@wrap_model_call
def keep_last(request, handler):
    kept = trim_messages(request.messages, max_tokens=5, token_counter=len)
    return handler(request.override(messages=kept))


def trimming(prompts):
    chat(prompts, keep_last)
