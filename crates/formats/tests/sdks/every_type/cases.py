"""Sets the messages that show one type into whole requests."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Case:
    name: str
    messages: list
    # The blocks or messages, among those, that must be kept or dropped together.
    partners: list = field(default_factory=list)
    # Some types may only open a history, or only close it.
    first: bool = False
    last: bool = False


@dataclass
class Walk:
    """One SDK's cases, and how it writes the ordinary messages around them."""

    format: str
    cases: list
    user: Callable
    assistant: Callable
    # A plain call and its result, which leave no doubt of the format.
    exchange: list
    envelope: Callable
    # Whether a message is on the model's side, so that a user's turn comes next.
    by_model: Callable

    def amid(self, case):
        """With an earlier exchange and a later turn, so that cuts fall on both sides."""
        earlier = [self.user("First"), *self.exchange, self.assistant("Found")]
        return self.history(case, earlier, self.closing(case))

    def alone(self, case):
        """With nothing else to tell the format by, and ending on the result if there is one."""
        on_result = case.partners and not self.by_model(case.messages[-1])
        return self.history(case, [], [] if on_result else self.closing(case))

    def closing(self, case):
        if case.last:
            return []
        answer = [] if self.by_model(case.messages[-1]) else [self.assistant("Done")]
        return [*answer, self.user("Last")]

    def history(self, case, earlier, later):
        if case.first:
            return [*case.messages, *earlier, self.user("Last")]
        return [*earlier, self.user("Task"), *case.messages, *later]


def saying(role):
    return lambda content: {"role": role, "content": content}


def is_assistant(message):
    return message["role"] == "assistant"


def distinct(cases):
    """Drops the repeats that come of a type being in several unions, such as beta and stable."""
    kept = []
    for case in cases:
        if all(case.messages != it.messages for it in kept):
            kept.append(case)
    return kept
