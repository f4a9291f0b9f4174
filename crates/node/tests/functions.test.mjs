import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { test } from "node:test";
import { Worker } from "node:worker_threads";

import * as trimcheck from "trimcheck";

import { ROWS, call, chat, indices, result, user } from "./histories.mjs";

const { CannotFit, InvalidOption, Unreadable, check, count, cutoff, repair, trim } = trimcheck;

test("trim returns the caller's own objects, and says why", () => {
  const messages = chat(3);
  const kept = trim(messages, { maxMessages: 6 });
  assert.deepEqual(indices(kept, messages), [0, 9, 10, 11, 12]);
  assert.deepEqual(
    kept,
    kept.origins.map((index) => messages[index]),
  );
  assert.deepEqual(messages, chat(3));
  assert.equal(kept.changes[0].message, "dropped messages 1 to 8: beyond the cut");
  const script =
    "require('trimcheck').trim([{role:'tool'},{role:'user',content:'Hi'}],{maxMessages:1})";
  const env = { ...process.env, NODE_DEBUG: "trimcheck" };
  assert.match(
    spawnSync(process.execPath, ["-e", script], { env }).stderr.toString(),
    /dropped message 0/,
  );
});

test("both kinds of module get the same functions, and the command works", () => {
  const { default: whole, ...named } = trimcheck;
  assert.deepEqual(named, createRequire(import.meta.url)("trimcheck"));
  assert.equal(whole.trim, trim);
  assert.match(
    execFileSync("node_modules/.bin/trimcheck", ["--version"]).toString(),
    /^trimcheck \d/,
  );
});

test("check, repair, count and cutoff", () => {
  const broken = [user(), call("c1", "c2"), result("c1"), user()];
  assert.deepEqual(
    check(broken).map((it) => [it.rule, it.level, it.index]),
    [["unanswered-call", "error", 1]],
  );
  const mended = repair(broken);
  assert.deepEqual(check(mended), []);
  assert.equal(mended[2].content[0], broken[2].content[0]);
  assert.equal(count(mended).atLeast, false);
  const messages = chat(3);
  assert.deepEqual(
    indices(cutoff(messages, { keepMessages: 2 }).keep, messages),
    [0, 9, 10, 11, 12],
  );
  assert.deepEqual(cutoff(messages, { keepMessages: 2, summary: "x" }).origins, [
    0,
    null,
    9,
    10,
    11,
    12,
  ]);
});

test("bytes, URLs and classes survive an edit", () => {
  class Turn {
    constructor(fields) {
      Object.assign(this, fields);
    }
  }
  const files = [
    Buffer.from([255, 0]),
    new Uint8Array([1]).buffer,
    new URL("https://example.com/a.png"),
  ];
  const parts = files.map((image) => Object.freeze({ type: "image", image }));
  const message = Object.freeze(new Turn(user([...parts, { type: "text", text: ROWS }])));
  const [kept] = trim([message], { maxTokens: 300, shorten: true, mediaTokens: 10 });
  assert.ok(kept instanceof Turn);
  assert.deepEqual(indices(kept.content, parts), [0, 1, 2, -1]);
  assert.match(kept.content[3].text, /characters cut/);
});

test("a key named __proto__ stays a key", () => {
  const message = JSON.parse(`{"role":"user","__proto__":{"a":1},"content":"${ROWS}"}`);
  const [kept] = trim([message], { maxTokens: 300, shorten: true });
  assert.deepEqual([Object.keys(kept), kept.a], [["role", "__proto__", "content"], undefined]);
});

test("the caller's own counter", () => {
  const messages = chat(40);
  const expected = trim(messages, { maxMessages: 30 });
  assert.deepEqual(trim(messages, { maxTokens: 30, counter: (some) => some.length }), expected);
  assert.deepEqual(trim(messages, { maxTokens: 60, count: () => 2 }), expected);
  assert.throws(
    () => trim(messages, { maxTokens: 9, counter: async () => 1 }),
    /returned a promise/,
  );
  assert.throws(() => trim(messages, { maxTokens: 9, count: () => JSON.parse("") }), SyntaxError);
});

test("failures are typed", () => {
  assert.throws(() => trim(chat(9), { maxMessages: 2 }), {
    name: "CannotFit",
    needed: 3,
    budget: 2,
  });
  assert.throws(() => trim(chat(9), { maxTokens: 2 }), CannotFit);
  assert.throws(() => trim([], { max_tokens: 2 }), /no option "max_tokens": choose from maxTokens/);
  assert.throws(() => trim([]), InvalidOption);
  assert.throws(() => check({ messages: [] }), Unreadable);
});

test("only the ends of a long history are written, and a compaction is still found", () => {
  const messages = chat(25_000);
  let reads = 0;
  const watched = messages.map(({ role, content }) => ({
    content,
    get role() {
      return ((reads += 1), role);
    },
  }));
  assert.equal(trim(watched, { maxMessages: 9 }).length, 9);
  assert.ok(reads < 200, `${reads}`);
  messages[404] = { role: "assistant", content: [{ type: "custom", kind: "openai.compaction" }] };
  assert.ok(trim(messages.slice(0, 1001), { maxMessages: 9 }).origins.includes(404));
});

test("no input crashes the process", () => {
  const cycle = user([]);
  cycle.content.push(cycle, cycle);
  const grown = (times, grow) => Array.from({ length: times }).reduce(grow, "x".repeat(1 << 20));
  const angry = {
    role: "user",
    get content() {
      throw new Error("no");
    },
  };
  for (const bad of [
    cycle,
    user(grown(1e5, (it) => [it])),
    user(grown(64, (it) => [it, it])),
    angry,
    undefined,
    Symbol(),
    () => {},
  ]) {
    assert.throws(() => check([user(), bad]), { name: "Unreadable", index: 1 });
  }
  const odd = { ...user("a\ud83d"), extra: [1n, NaN, undefined, new Map([[1, 2]]), new Date(0)] };
  assert.equal(trim([odd], { maxTokens: 999 })[0], odd);
  assert.ok(check([odd], { model: "claude-opus-5-5" }).some((it) => it.rule === "half-character"));
});

test("many threads at once", async () => {
  const script = `const { parentPort, workerData } = require("node:worker_threads");
    parentPort.postMessage(require("trimcheck").trim(workerData, { maxTokens: 500 }).origins);`;
  const start = () => once(new Worker(script, { eval: true, workerData: chat(99) }), "message");
  for (const [origins] of await Promise.all(Array.from({ length: 8 }, start))) {
    assert.deepEqual(origins, trim(chat(99), { maxTokens: 500 }).origins);
  }
});
