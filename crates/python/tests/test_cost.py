"""What a trim costs, by what it imports, calls and counts."""

import subprocess
import sys
import typing

import pytest
import trimcheck
from histories import chat
from langchain_core.messages import AIMessage, HumanMessage, convert_to_messages
from pydantic import BaseModel, ConfigDict, Field, computed_field
from trimcheck import _native, _objects


def test_a_first_trim_imports_nothing_slow():
    program = (
        "import sys; before = {*sys.modules}; import trimcheck; "
        f"trimcheck.trim({chat(3)}, max_tokens=60, tokenizer='approx'); "
        "print(*(it for it in {*sys.modules} - before if not it.startswith('trimcheck')))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert {*done.stdout.split()} <= {b"__future__", b"types"}


def test_what_is_imported_late_is_still_there():
    assert all(getattr(trimcheck, name) for name in trimcheck.__all__)
    assert {*trimcheck.__all__} <= {*dir(trimcheck)}
    assert trimcheck.Cutoff[dict].__origin__ is trimcheck.Cutoff
    assert trimcheck.Edited[dict].__origin__ is trimcheck.Edited


def test_annotations_can_be_resolved():
    assert typing.get_type_hints(trimcheck.check)["return"] == list[trimcheck.Violation]
    assert typing.get_type_hints(trimcheck.Change)["first"] is int


def test_a_field_that_cannot_say_if_it_is_empty_is_read():
    class Array:
        def __bool__(self):
            raise ValueError("ambiguous")

    class Embedded(HumanMessage):
        embedding: object

    assert trimcheck.trim([Embedded("Hi", embedding=Array())], max_messages=1).origins == [0]


def test_no_python_runs_for_each_of_langchains_messages():
    def python_calls(turns):
        messages, events = convert_to_messages(chat(turns)), []
        sys.setprofile(lambda frame, event, arg: events.append(event))
        try:
            kept = trimcheck.trim(messages, max_messages=turns * 2)
        finally:
            sys.setprofile(None)
        assert len(kept) > turns
        return events.count("call")

    python_calls(50)
    assert python_calls(1000) == python_calls(50)


@pytest.mark.parametrize("model", ["gpt-4o", "gpt-4", "claude-opus-4-5"])
def test_a_message_that_is_edited_in_place_is_counted_anew(model):
    messages = [HumanMessage("Old."), AIMessage("aaaa" * 50), HumanMessage("New.")]
    budget = trimcheck.count(messages, model=model).tokens
    assert trimcheck.trim(messages, max_tokens=budget, model=model).origins == [0, 1, 2]
    messages[1].content = "Z7;q" * 50  # As long, and far more tokens.
    assert trimcheck.trim(messages, max_tokens=budget, model=model).origins == [2]


def test_one_models_count_is_not_given_for_another():
    messages = [HumanMessage("Привет, как дела? " * 20)]
    models = ["gpt-4o", "gpt-4", "claude-opus-4-5", "mistral-large-latest"]
    first, again = ([trimcheck.count(messages, model=it).tokens for it in models] for _ in "12")
    assert first == again
    assert len({*first}) == len(models)


class Message(BaseModel):
    model_config = ConfigDict(extra="allow")
    role: str = "user"
    content: str | None = None
    tags: list = []
    secret: str = Field("kept back", exclude=True)


class Signed(Message):
    @computed_field
    def name(self) -> str:
        return "Ann"


def test_a_model_is_read_as_its_view_shows_it():
    models = [Message(), Message(content=None, tags=[]), Message(content="Hi", more=1), Signed()]
    models += [Message.model_construct(tags=[Message(content="")]), Message(content="Hi")]
    assert _native.encode(models) == _native.encode([_objects.view(it) for it in models])
