"""It is only type-checked, against the installed package."""

import trimcheck

messages: list[dict[str, str]] = []
kept: list[dict[str, str]] = trimcheck.trim(messages, max_tokens=9, counter=len)
rules: list[str] = [it.rule for it in trimcheck.check(kept)]
head: list[dict[str, str]] = trimcheck.cutoff(messages, keep_messages=2).summarize
reasons: list[str] = [it.reason for it in trimcheck.cutoff(messages, summary="x").changes]
trimcheck.trim(messages, max_token=9)  # type: ignore[call-arg]
