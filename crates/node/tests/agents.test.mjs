// The AI SDK against the mock provider, and as a whole agent.

import assert from "node:assert/strict";
import dns from "node:dns";
import { test } from "node:test";

import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { APICallError, generateText, stepCountIs, streamText, tool } from "ai";
import { CannotRun, RequestRefused, VerifyFailed, serve, verify } from "trimcheck";
import { prepareStep } from "trimcheck/ai";
import { z } from "zod";

const MODELS = {
  chat: () => createOpenAI().chat("gpt-4o"),
  responses: () => createOpenAI().responses("gpt-5"),
  anthropic: () => createAnthropic()("claude-opus-4-8"),
  gemini: () => createGoogleGenerativeAI({ baseURL: process.env.TRIMCHECK_URL })("gemini-3-flash"),
};
const providerOptions = {
  anthropic: { thinking: { type: "adaptive" } },
  google: { thinkingConfig: { includeThoughts: true } },
};
const inputSchema = z.object({ city: z.string() });
const tools = { get_weather: tool({ inputSchema, execute: ({ city }) => `Sunny in ${city}.` }) };

/** What `generateText` gives, also from a stream. */
async function ask(options, isStreamed) {
  if (!isStreamed) return generateText(options);
  let failure;
  const result = streamText({ ...options, onError: ({ error }) => void (failure = error) });
  await result.consumeStream({ onError: (error) => (failure ??= error) });
  if (failure) throw failure;
  const keys = ["text", "toolCalls", "finishReason", "usage", "reasoning", "responseMessages"];
  return Object.fromEntries(await Promise.all(keys.map(async (key) => [key, await result[key]])));
}

for (const [api, model] of Object.entries(MODELS)) {
  for (const isStreamed of [false, true]) {
    const once = (more) =>
      ask(
        { model: model(), prompt: "Hello", tools, maxRetries: 0, providerOptions, ...more },
        isStreamed,
      );
    const name = `${api}${isStreamed ? ", streamed" : ""}`;

    test(`every kind of reply is read: ${name}`, async () => {
      const [call, withheld] = ["get_weather", api === "gemini"];
      const expected = {
        A: ["[m0] sample.", [], "stop"],
        "A(c1,c2)!call-text!thinking": ["[m1] sample.", [call, call], "tool-calls"],
        "A(c1)!invalid-call": withheld ? ["", [], "error"] : ["", [call], "tool-calls"],
        "A(c1)!cut-off-call": ["", withheld ? [] : [call], "length"],
        "A(c1)!unknown-tool": ["", ["zzz_undeclared_qqq"], "tool-calls"],
        "A!empty-reply": ["", [], "stop"],
      };
      async function readEach() {
        for (const [word, [text, calls, reason]] of Object.entries(expected)) {
          const reply = await once();
          assert.deepEqual(
            [reply.text, reply.toolCalls.map((it) => it.toolName)],
            [text, calls],
            word,
          );
          assert.equal(reply.finishReason, reason, word);
          assert.ok(reply.usage.inputTokens > 0);
          if (word.includes("thinking")) assert.equal(reply.reasoning.length > 0, api !== "chat");
        }
      }
      await serve(readEach, { tool: "get_weather", script: Object.keys(expected).join(" ") });
    });

    test(`each refusal is the SDK's own error: ${name}`, async () => {
      const fails = (status, words, more) =>
        assert.rejects(
          once(more),
          (it) => APICallError.isInstance(it) && it.statusCode === status && words.test(it.message),
        );
      const output = { type: "text", value: "18 C" };
      const orphan = {
        role: "tool",
        content: [{ type: "tool-result", toolCallId: "c1", toolName: "f", output }],
      };
      async function meetEach({ requests }) {
        assert.deepEqual(requests, []);
        for (const status of [429, 500]) await fails(status, /./).then(() => once());
        await fails(400, /orphan-result/, { prompt: [{ role: "user", content: "Hello" }, orphan] });
        await fails(400, /context|too long|maximum number/, { prompt: "word ".repeat(3000) });
        if (isStreamed) await assert.rejects(once());
      }
      const script = "A!rate-limit A!server-error A!broken-stream";
      await assert.rejects(
        serve(meetEach, { tool: "get_weather", script, window: 2000 }),
        (error) => {
          assert.ok(error instanceof RequestRefused, error);
          return /refused 2 of/.test(error.message);
        },
      );
    });
  }
}

const agent = (model, isStreamed, step) =>
  async function chat(prompts) {
    const messages = [];
    for (const content of prompts) {
      messages.push({ role: "user", content });
      const options = {
        model: model(),
        tools,
        messages,
        providerOptions,
        stopWhen: stepCountIs(30),
      };
      const result = await ask(
        { ...options, instructions: "You tell the weather.", prepareStep: step },
        isStreamed,
      );
      messages.push(...result.responseMessages);
    }
  };
const AS_AGENT = { agent: true, tool: "get_weather", seed: 1, cases: 30 };

for (const [api, model] of Object.entries(MODELS)) {
  test(`an agent with our line has no error: ${api}`, async () => {
    const step = prepareStep({ maxTokens: 2000, shorten: true, tools });
    const report = await verify(agent(model, api !== "chat", step), { ...AS_AGENT, window: 2400 });
    assert.ok(report.cut > 3, report.text);
  });
}

test("an agent that slices its history is caught", async () => {
  const slice = ({ messages }) => ({ messages: messages.slice(-5) });
  await assert.rejects(verify(agent(MODELS.chat, false, slice), AS_AGENT), (error) => {
    assert.ok(error instanceof VerifyFailed, error);
    const [{ rule, script, replay }] = error.report.findings;
    assert.deepEqual([rule, script], ["orphan-result", "H A(c1) T(c1) A H A(c2) T(c2)"]);
    return /^await trimcheck.verify\(chat, \{ .*agent: true, tool: \["get_weather"\] \}\)$/.test(
      replay,
    );
  });
});

test("the process is left as it was, and kept from the real providers meanwhile", async () => {
  const [before, { lookup }] = [{ ...process.env }, dns];
  const resolve = (host) => new Promise((done) => dns.lookup(host, done));
  async function idle() {
    assert.equal(process.env.OPENAI_API_KEY, "trimcheck-dummy-key");
    assert.equal(await resolve("localhost"), null);
    assert.notEqual(dns.lookup, lookup);
    assert.match((await resolve("api.openai.com")).message, /trimcheck keeps/);
  }
  await assert.rejects(serve(idle), CannotRun);
  await assert.rejects(
    verify(idle, AS_AGENT),
    (it) =>
      it instanceof CannotRun && /OPENAI_BASE_URL/.test(it.message) && !/raised/.test(it.message),
  );
  assert.deepEqual([{ ...process.env }, dns.lookup], [before, lookup]);
});
