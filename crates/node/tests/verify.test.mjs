import assert, { AssertionError } from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { test } from "node:test";

import trimcheck, { CannotFit, Inconclusive, VerifyFailed, replay, trim, verify } from "trimcheck";

const QUICK = { seed: 1, cases: 600 };
const naive = (messages, budget) => messages.slice(-budget);
const safe = async (messages, budget, count) => trim(messages, { maxTokens: budget, count });
const failure = (fn, options) =>
  verify(fn, { ...QUICK, ...options }).then(assert.fail, (error) => error);

test("a red run rejects with the report, whose replay and fix lines work", async () => {
  const error = await failure(naive, { unit: "messages" });
  assert.ok(error instanceof AssertionError && error instanceof VerifyFailed);
  assert.match(error.message, / {2}input {3}H A\(c1\) T\(c1\)\n/);
  assert.doesNotMatch(error.message, /--/);
  const again = new Function(
    "trimcheck",
    "naive",
    `return (async () => ${error.report.findings[0].replay})()`,
  );
  await assert.rejects(again(trimcheck, naive), /orphan-result/);
  const fixed = new Function("trimcheck", `return (messages, budget) => { ${error.report.fix} }`);
  assert.ok((await verify(fixed(trimcheck), { ...QUICK, unit: "messages" })).passed);
});

test("baselines and saved cases", async () => {
  const known = mkdtempSync("known-");
  await failure(naive, { unit: "messages", save: known });
  assert.match(
    (await verify(naive, { ...QUICK, unit: "messages", baseline: known })).text,
    /no new errors/,
  );
  await assert.rejects(replay(naive, known, { unit: "messages" }), VerifyFailed);
  assert.ok((await replay(safe, [known], { refusal: CannotFit })).passed);
});

test("a counter, and what the function promises", async () => {
  const counter = async (messages) => messages.length;
  const forgetful = (messages, budget) => trim(messages, { maxMessages: budget, keepTask: false });
  assert.match((await failure(forgetful, { counter })).message, /task-lost.*counter: counter/s);
  await verify(forgetful, { ...QUICK, counter, options: { keepTask: false } });
});

test("a loop and a promise that never settles are hangs", async () => {
  for (const stall of [
    () => {
      for (;;);
    },
    () => new Promise(() => {}),
  ]) {
    const stalls = (messages, budget) => (messages.length > 2 ? stall(budget) : messages);
    const options = { unit: "messages", timeout: "100ms", cases: 60, allow: "over-budget" };
    assert.match((await failure(stalls, options)).message, /error\[hang\]/);
  }
});

test("too little is no pass, and bad usage is told in options", async () => {
  assert.ok((await failure(safe, { cases: 5 })) instanceof Inconclusive);
  await assert.rejects(verify(naive), { name: "CannotRun", message: /unit: "messages"/ });
  await assert.rejects(verify(safe, { free_system: true }), /choose from .*freeSystem/);
});

test("a signal and Ctrl-C stop it", async () => {
  await assert.rejects(verify(safe, { time: "10m", signal: AbortSignal.timeout(200) }), {
    name: "TimeoutError",
  });
  const script = `require("trimcheck").verify((m, b, c) => (console.log(1), m), { time: "10m" })`;
  const child = spawn(process.execPath, ["-e", script]);
  await once(child.stdout, "data");
  child.kill("SIGINT");
  assert.deepEqual(await once(child, "exit"), [null, "SIGINT"]);
});

test("our own refusal is no crash, but is judged", async () => {
  await verify((messages) => trim(messages, { maxTokens: 8000 }), { ...QUICK, unit: "none" });
  assert.match(
    (await failure((messages, _, count) => safe(messages, 0, count))).message,
    /error\[refused\]/,
  );
});
