"""The OpenAI Agents SDK, with a session."""

from agents import Agent, RunConfig, Runner, SessionSettings, SQLiteSession, function_tool


@function_tool
def get_weather(city: str) -> str:
    """Tells the weather."""
    return f"Sunny in {city}."


AGENT = Agent(
    name="weather", instructions="You tell the weather.", model="gpt-5", tools=[get_weather]
)


async def chat(prompts, **config):
    session = SQLiteSession("1")
    for prompt in prompts:
        await Runner.run(AGENT, prompt, session=session, run_config=RunConfig(**config))


async def limited(prompts):
    await chat(prompts, session_settings=SessionSettings(limit=5))
