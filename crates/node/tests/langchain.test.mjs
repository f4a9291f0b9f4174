import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";

import * as lc from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { CannotFit, check, count, cutoff, trim, verify } from "trimcheck";
import { trimMessages } from "trimcheck/langchain";
import { z } from "zod";

import { ROWS, indices } from "./histories.mjs";

const calling = (...ids) =>
  new lc.AIMessage({ content: "", tool_calls: ids.map((id) => ({ id, name: "look", args: {} })) });
const answer = (id, fields) =>
  new lc.ToolMessage({ content: "found", tool_call_id: id, ...fields });
const turn = (id) => [
  new lc.HumanMessage("Go\non"),
  calling(id),
  answer(id),
  new lc.AIMessage("Done"),
];
const history = () => [new lc.SystemMessage("Be brief."), ...turn("c1"), ...turn("c2")];
const tokenCounter = (messages) => messages.length;

test("edited and new messages are LangChain's", () => {
  const artifact = {};
  artifact.self = artifact;
  const messages = [
    new lc.HumanMessage("Go"),
    calling("c1", "c2"),
    answer("c1", { content: ROWS, artifact, id: "m" }),
    new lc.HumanMessage("More"),
  ];
  const kept = trim(messages, { maxTokens: 400, shorten: true, model: "gpt-4o" });
  assert.deepEqual(
    kept.map((it) => it.constructor),
    [lc.HumanMessage, lc.AIMessage, lc.ToolMessage, lc.ToolMessage, lc.HumanMessage],
  );
  assert.deepEqual(
    [kept[2].artifact === artifact, kept[2].id, messages[2].content],
    [true, "m", ROWS],
  );
  assert.match(kept[2].toDict().data.content, /characters cut/);
  assert.equal(
    cutoff(history(), { keepMessages: 1, summary: "x" })[1].constructor,
    lc.HumanMessage,
  );
  const look = tool(() => "", {
    name: "look",
    description: "Looks.",
    schema: z.object({ q: z.string().describe(ROWS) }),
  });
  assert.equal(Math.round(count([], { tools: [look], model: "gpt-4o" }).tokens / 1000), 2);
});

test("the answer is LangChain's wherever that is valid", async () => {
  const messages = history();
  for (const options of [
    {},
    { includeSystem: true },
    { startOn: lc.HumanMessage },
    { endOn: "ai" },
    { strategy: "first" },
  ]) {
    for (let maxTokens = 3; maxTokens <= messages.length; maxTokens += 1) {
      const given = { maxTokens, tokenCounter, ...options };
      const [theirs, ours] = [
        await lc.trimMessages(messages, given),
        await trimMessages(messages, given),
      ];
      assert.ok(
        ours.length > 0 && ours.length <= maxTokens && !indices(ours, messages).includes(-1),
      );
      assert.deepEqual(check(ours), []);
      if (theirs.length > 0 && check(theirs).length === 0)
        assert.deepEqual(ours.map(String), theirs.map(String));
    }
  }
  await assert.rejects(trimMessages(messages, { maxTokens: 0, tokenCounter }), CannotFit);
});

test("a partial message is a copy, and the runnable form works from CommonJS", async () => {
  const messages = [new lc.HumanMessage("one\ntwo\nthree")];
  const options = {
    maxTokens: 5,
    strategy: "first",
    allowPartial: true,
    tokenCounter: { getNumTokens: async (text) => text.length },
  };
  const [kept] = await createRequire(import.meta.url)("trimcheck/langchain")
    .trimMessages(options)
    .invoke(messages);
  assert.deepEqual([kept.content, messages[0].content], ["one\n", "one\ntwo\nthree"]);
});

test("verify passes it", async () => {
  const promising = { includeSystem: true, startOn: "human" };
  for (const [given, options] of [
    [promising, {}],
    [{}, { keepTask: false, keepSystem: false }],
  ]) {
    const trimmer = (messages, maxTokens) =>
      trimMessages(messages, { maxTokens, tokenCounter, ...given });
    await verify(trimmer, {
      seed: 1,
      cases: 700,
      unit: "messages",
      convert: "langchain",
      refusal: CannotFit,
      options,
    });
  }
});

test("the task of a long tool loop is found", () => {
  const loop = Array.from({ length: 200 }, (_, nth) => [
    calling(`c${nth}`),
    answer(`c${nth}`),
  ]).flat();
  const messages = [new lc.HumanMessage("First"), ...loop, new lc.HumanMessage("Second"), ...loop];
  assert.deepEqual(trim(messages, { maxMessages: 3 }).origins, [401, 800, 801]);
});
