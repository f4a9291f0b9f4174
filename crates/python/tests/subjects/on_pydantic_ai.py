"""Pydantic AI, with the slicing history processor of its docs."""

from pydantic_ai import Agent
from pydantic_ai.capabilities import ProcessHistory


def get_weather(city: str) -> str:
    """Tells the weather."""
    return f"Sunny in {city}."


async def chat(prompts, processor, model="openai-chat:gpt-4o"):
    setup = {"instructions": "You tell the weather.", "tools": [get_weather]}
    agent, history = Agent(model, capabilities=[ProcessHistory(processor)], **setup), []
    for prompt in prompts:
        history = (await agent.run(prompt, message_history=history)).all_messages()


async def slicing(prompts):
    await chat(prompts, lambda messages: messages[-5:])
