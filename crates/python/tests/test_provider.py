"""The official SDKs against `serve`: each kind of reply, streamed and not, and each refusal."""

import json
import os
import socket

import anthropic
import openai
import pytest
import trimcheck
from google import genai
from google.genai import errors as google_errors

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
HELLO = {"role": "user", "content": "Hello"}
CALL = ("get_weather", '{"city":"example1"}')


def compact(arguments):
    return json.dumps(arguments, separators=(",", ":"))


class Chat:
    """`ask` gives the text, the calls, whether there was reasoning, and the reason to stop."""

    errors = (openai.BadRequestError, openai.RateLimitError, openai.InternalServerError)
    orphan = ({"role": "tool", "tool_call_id": "call_1", "content": "18 C"},)
    words = ("must be a response to a preceeding message", "context_length_exceeded")
    stops = ("stop", "tool_calls", "length")
    thinks = False

    def __init__(self):
        self.client = openai.OpenAI(max_retries=0, _strict_response_validation=True)

    def user(self, text):
        return {"role": "user", "content": text}

    def ask(self, messages, stream):
        tools = [{"type": "function", "function": {"name": CALL[0], "parameters": SCHEMA}}]
        body = {"model": "gpt-4o", "messages": messages, "tools": tools}
        if stream:
            state = openai.lib.streaming.chat.ChatCompletionStreamState()
            usage = {"stream_options": {"include_usage": True}}
            for chunk in self.client.chat.completions.create(**body, **usage, stream=True):
                state.handle_chunk(chunk)
            reply = state.current_completion_snapshot
        else:
            reply = self.client.chat.completions.create(**body)
        assert reply.usage.prompt_tokens > 0 < reply.usage.completion_tokens
        message = reply.choices[0].message
        calls = [(it.function.name, it.function.arguments) for it in message.tool_calls or ()]
        return message.content or "", calls, False, reply.choices[0].finish_reason


class Responses(Chat):
    orphan = ({"type": "function_call_output", "call_id": "call_1", "output": "18 C"},)
    words = ("No tool call found for function call output with call_id call_1.", Chat.words[1])
    stops = ("completed", "completed", "incomplete")
    thinks = True

    def ask(self, messages, stream):
        tools = [{"type": "function", "name": CALL[0], "parameters": SCHEMA}]
        body = {
            "model": "gpt-5",
            "input": messages,
            "tools": tools,
            "reasoning": {"summary": "auto"},
        }
        if stream:
            with self.client.responses.stream(**body) as streamed:
                events = list(streamed)
            reply = events[-1].response
            pieces = [
                it.delta
                for it in events
                if it.type.endswith(("output_text.delta", "arguments.delta"))
            ]
            whole = [getattr(it, "arguments", "") for it in reply.output]
            assert "".join(pieces) == reply.output_text + "".join(whole)
        else:
            reply = self.client.responses.create(**body)
        assert reply.usage.input_tokens > 0 < reply.usage.output_tokens
        calls = [(it.name, it.arguments) for it in reply.output if it.type == "function_call"]
        return reply.output_text, calls, reply.output[0].type == "reasoning", reply.status


class Anthropic(Chat):
    errors = (anthropic.BadRequestError, anthropic.RateLimitError, anthropic.InternalServerError)
    orphan = ({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_1"}]},)
    words = (
        "unexpected `tool_use_id` found in `tool_result` blocks: toolu_1.",
        "prompt is too long",
    )
    stops = ("end_turn", "tool_use", "max_tokens")
    thinks = True

    def __init__(self):
        self.client = anthropic.Anthropic(max_retries=0, _strict_response_validation=True)

    def ask(self, messages, stream):
        body = {"model": "claude-opus-4-8", "max_tokens": 4000, "messages": messages}
        body |= {
            "tools": [{"name": CALL[0], "input_schema": SCHEMA}],
            "thinking": {"type": "adaptive"},
        }
        if stream:
            with self.client.messages.stream(**body) as streamed:
                reply = streamed.get_final_message()
        else:
            reply = self.client.messages.create(**body)
        assert reply.usage.input_tokens > 0 < reply.usage.output_tokens
        text = "".join(it.text for it in reply.content if it.type == "text")
        calls = [(it.name, compact(it.input)) for it in reply.content if it.type == "tool_use"]
        is_signed = any(it.type == "thinking" and it.signature for it in reply.content)
        return text, calls, is_signed, reply.stop_reason


class Gemini:
    errors = (google_errors.ClientError, google_errors.ClientError, google_errors.ServerError)
    orphan = ({"role": "user", "parts": [{"function_response": {"name": "f", "response": {}}}]},)
    words = (
        "function response turn comes immediately after",
        "exceeds the maximum number of tokens",
    )
    stops = ("STOP", "STOP", "MAX_TOKENS")
    thinks = True

    def __init__(self):
        self.client = genai.Client()

    def user(self, text):
        return {"role": "user", "parts": [{"text": text}]}

    def ask(self, messages, stream):
        tools = [{"function_declarations": [{"name": CALL[0], "parameters": SCHEMA}]}]
        config = {"tools": tools, "thinking_config": {"include_thoughts": True}}
        body, models = (
            {"model": "gemini-2.5-flash", "contents": messages, "config": config},
            self.client.models,
        )
        chunks = (
            list(models.generate_content_stream(**body))
            if stream
            else [models.generate_content(**body)]
        )
        assert chunks[-1].usage_metadata.prompt_token_count > 0
        parts = [part for chunk in chunks for part in chunk.parts or ()]
        text = "".join(it.text or "" for it in parts if not it.thought)
        calls = [
            (it.function_call.name, compact(it.function_call.args))
            for it in parts
            if it.function_call
        ]
        is_signed = any(it.thought_signature for it in parts)
        return text, calls, is_signed, chunks[-1].candidates[0].finish_reason.value


@pytest.fixture(params=[Chat, Responses, Anthropic, Gemini])
def api(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def stream(request):
    return request.param


def test_every_kind_of_reply_is_read(api, stream):
    answer, calling, cut_off = api.stops
    # Only OpenAI's calls are text, and Gemini withholds a spoiled one.
    invalid, cut = ([(CALL[0], it)] for it in (CALL[1] + "}", CALL[1][:-1]))
    invalid, cut = {Anthropic: ([CALL], [CALL]), Gemini: ([], [])}.get(api, (invalid, cut))
    expected = {
        "A": ("[m0] sample.", [], False, answer),
        "A(c1)": ("", [CALL], False, calling),
        "A(c1,c2)!call-text!thinking": (
            "[m2] sample.",
            [CALL, (CALL[0], '{"city":"example2"}')],
            api.thinks,
            calling,
        ),
        "A!thinking!non-ascii": ("[m3] né 日🙂🙂.", [], api.thinks, answer),
        "A(c1)!invalid-call": (
            "",
            invalid,
            False,
            "MALFORMED_FUNCTION_CALL" if api is Gemini else calling,
        ),
        "A(c1)!cut-off-call": ("", cut, False, cut_off),
        "A(c1)!unknown-tool": ("", [("zzz_undeclared_qqq", CALL[1])], False, calling),
        "A!empty-reply": ("", [], False, answer),
    }
    with trimcheck.serve(tool="get_weather", script=" ".join(expected)):
        sdk = api()
        assert {it: sdk.ask([sdk.user("Hello")], stream) for it in expected} == expected


def test_each_refusal_raises_the_sdks_own_error(api, stream):
    (refused, limited, broken), (on_orphan, on_overflow) = api.errors, api.words
    serving = trimcheck.serve(tool="get_weather", script="A!rate-limit A!server-error", window=2000)
    with pytest.raises(trimcheck.RequestRefused) as ended, serving as provider:
        sdk = api()
        hello = [sdk.user("Hello")]
        for error, code in ((limited, "429"), (broken, "500")):
            with pytest.raises(error, match=code):
                sdk.ask(hello, stream)
            assert sdk.ask(hello, stream)[0]
        for messages, words in (
            ([*hello, *api.orphan], on_orphan),
            ([sdk.user("word " * 3000)], on_overflow),
        ):
            with pytest.raises(refused) as caught:
                sdk.ask(messages, stream)
            assert words in f"{caught.value} {getattr(caught.value, 'code', '')}"
    assert [it["refused"] for it in provider.requests] == [False] * 4 + [True] * 2
    assert "error[orphan-result]" in str(ended.value)
    assert str(ended.value).endswith("refused 2 of 6 requests")


@pytest.mark.parametrize("reply", ["A", "A(c1)"])
def test_a_broken_stream_raises_and_then_passes(api, reply):
    with trimcheck.serve(tool="get_weather", script=f"{reply}!broken-stream"):
        sdk = api()
        with pytest.raises(Exception, match=r"incomplete chunked read|Connection error"):
            sdk.ask([sdk.user("Hello")], True)
        assert any(sdk.ask([sdk.user("Hello")], True)[:2])


def test_the_side_calls_are_answered():
    with trimcheck.serve(window=9000, script="A"):
        gpt, claude, gemini = Chat().client, Anthropic().client, Gemini().client
        assert "gpt-5" in [it.id for it in gpt.models.list()]
        assert "claude-sonnet-4-5" in [it.id for it in claude.models.list()]
        assert "models/gemini-2.5-flash" in [it.name for it in gemini.models.list()]
        assert gpt.models.retrieve("mine").id == "mine"
        assert claude.models.retrieve("mine").max_input_tokens == 9000
        assert gemini.models.get(model="mine").input_token_limit == 9000

        used = gpt.responses.create(model="gpt-4o", input="Hello").usage.input_tokens
        assert gpt.responses.input_tokens.count(model="gpt-4o", input="Hello").input_tokens == used
        body = {"model": "claude-opus-4-8", "messages": [HELLO]}
        used = claude.messages.create(**body, max_tokens=99).usage.input_tokens
        assert (
            claude.messages.count_tokens(**body).input_tokens
            == used
            == trimcheck.count(body["messages"], model=body["model"]).tokens
        )
        body = {"model": "gemini-2.5-flash", "contents": "Hello"}
        used = gemini.models.generate_content(**body).usage_metadata.prompt_token_count
        assert gemini.models.count_tokens(**body).total_tokens == used

        assert gpt.conversations.create().id
        compacted = openai.OpenAI().responses.compact(model="gpt-5", input=[HELLO]).output
        assert [it.type for it in compacted] == ["message", "compaction"]


def test_a_structured_answer_fits_its_schema():
    class Weather(openai.BaseModel):
        city: str
        degrees: int

    with trimcheck.serve(script="A"):
        reply = openai.OpenAI().responses.parse(model="gpt-4o", input="Hello", text_format=Weather)
    assert reply.output_parsed == Weather(city="[m0] sample.", degrees=1)


def test_the_block_has_dummy_keys_and_no_way_to_a_real_provider(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "real")
    monkeypatch.setenv("MISTRAL_API_KEY", "real")
    looked_up = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, port: looked_up.append(host))
    before = dict(os.environ)
    with (
        pytest.raises(trimcheck.CannotRun, match="no request arrived"),
        trimcheck.serve() as provider,
    ):
        assert "real" not in os.environ.values()
        assert os.environ["OPENAI_BASE_URL"] == f"{provider.url}/v1"
        socket.getaddrinfo("localhost", 80)
        with pytest.raises(socket.gaierror, match="trimcheck keeps"):
            socket.getaddrinfo("api.openai.com", 443)
    assert (dict(os.environ), looked_up) == (before, ["localhost"])
    with (
        pytest.raises(trimcheck.InvalidOption, match="cannot be played"),
        trimcheck.serve(script="H!empty-reply"),
    ):
        pass
