"""Makes the output of the caller's objects, by the recipes that the native code gives."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from ._objects import child, edited, like, view


def follow(recipes: list[Any], messages: Sequence[Any]) -> list[Any]:
    def make(recipe: Any) -> Any:
        if type(recipe) is int:
            return messages[recipe]
        if "value" in recipe:
            return recipe["value"]
        if "members" in recipe:
            return {key: make(it) for key, it in recipe["members"].items()}
        index, *steps = recipe.get("at", [None])
        original = [] if index is None else reduce(child, steps, messages[index])
        if "items" in recipe:
            items = make_all(recipe["items"], view(original))
            return tuple(items) if type(original) is tuple else items
        if "set" in recipe:
            changes = {key: make(it) for key, it in recipe["set"].items()}
            return edited(original, changes, recipe["remove"])
        return original

    def make_all(recipes: list[Any], originals: Sequence[Any]) -> list[Any]:
        made = [messages[it] if type(it) is int else make(it) for it in recipes]
        is_new = [type(it) is not int and "members" in it for it in recipes]
        if not any(is_new):
            return made
        old = (it for it, new in zip(made, is_new) if not new)
        neighbour: Any = next(old, originals[0] if originals else {})
        for at, new in enumerate(is_new):
            if new:
                made[at] = like(neighbour, made[at])
            else:
                neighbour = made[at]
        return made

    return make_all(recipes, messages)
