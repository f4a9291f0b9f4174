"""The same agents, with trimcheck's line for each framework."""

import on_agents_sdk
import on_langchain
import on_pydantic_ai
from langchain_openai import ChatOpenAI
from trimcheck.langchain import SummarizationMiddleware, TrimMiddleware
from trimcheck.openai_agents import input_filter
from trimcheck.pydantic_ai import history_processor

BUDGET = {"max_tokens": 1000, "shorten": True}


def langchain_trim(prompts):
    on_langchain.chat(prompts, TrimMiddleware(**BUDGET))


def langchain_summary(prompts):
    on_langchain.chat(
        prompts,
        SummarizationMiddleware(
            ChatOpenAI(model="gpt-4o"), trigger=("tokens", 500), keep=("messages", 3)
        ),
    )


async def agents_sdk(prompts):
    await on_agents_sdk.chat(prompts, call_model_input_filter=input_filter(**BUDGET))


async def pydantic_ai(prompts):
    await on_pydantic_ai.chat(prompts, history_processor(**BUDGET))
