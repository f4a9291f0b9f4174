// A real agent runs a long tool loop on a small budget. The model is a script behind the SDK's own
// OpenAI provider, so what is judged is the request on the wire.

import assert from "node:assert/strict";
import { test } from "node:test";

import { createOpenAI } from "@ai-sdk/openai";
import { generateText, stepCountIs, tool } from "ai";
import { CannotFit, check, verify } from "trimcheck";
import { prepareStep } from "trimcheck/ai";
import { z } from "zod";

import { result, user } from "./histories.mjs";

const [maxTokens, ROUNDS] = [1500, 25];
const [system, prompt] = ["Answer in rhyme.", "Find the needle."];
const execute = ({ place }) => `Nothing in ${place}. ${"hay ".repeat(90)}`;
const tools = {
  look: tool({ description: "Looks.", inputSchema: z.object({ place: z.string() }), execute }),
};

async function faultsOf(options) {
  const requests = [];
  async function fetch(_, { body }) {
    const nth = requests.push(JSON.parse(body));
    const call = (_, at) => ({
      id: `call_${nth}_${at}`,
      type: "function",
      function: { name: "look", arguments: `{"place":"p${nth}x${at}"}` },
    });
    const calls = nth <= ROUNDS ? Array.from({ length: 1 + (nth % 3) }, call) : undefined;
    const message = { role: "assistant", content: calls ? null : "Done", tool_calls: calls };
    return Response.json({
      choices: [{ index: 0, message, finish_reason: calls ? "tool_calls" : "stop" }],
    });
  }
  const model = createOpenAI({ apiKey: "none", fetch }).chat("gpt-4o");
  await generateText({ model, system, prompt, tools, stopWhen: stepCountIs(99), ...options });
  assert.equal(requests.length, ROUNDS + 1);
  const faults = requests.flatMap((request, nth) => [
    ...check(request.messages, { request, maxTokens }).map((it) => it.rule),
    ...[system, prompt, nth ? `Nothing in p${nth}x0` : ""].filter(
      (it) => !JSON.stringify(request).includes(it),
    ),
  ]);
  return [...new Set(faults)];
}

test("every request passes check", async () => {
  assert.deepEqual(await faultsOf({ prepareStep: prepareStep({ maxTokens, system, tools }) }), []);
  assert.deepEqual(await faultsOf({}), ["over-budget"]);
});

test("verify passes it", async () => {
  const trimmer = async (messages, maxMessages) =>
    (await prepareStep({ maxMessages })({ messages })).messages;
  await verify(trimmer, {
    seed: 1,
    cases: 1000,
    unit: "messages",
    format: "ai-sdk",
    refusal: CannotFit,
  });
});

test("a result stays if the server may have its call", async () => {
  const messages = [result("c1"), user()];
  const provider = createOpenAI({ apiKey: "none" });
  const kept = async (model, options) =>
    (await prepareStep({ maxTokens, ...options })({ messages, model })).messages.length;
  assert.equal(await kept(provider.responses("gpt-5")), 2);
  assert.equal(await kept(provider.chat("gpt-4o")), 1);
  assert.equal(
    await kept("openai/gpt-5", {
      request: { providerOptions: { openai: { previousResponseId: "resp_1" } } },
    }),
    2,
  );
});
