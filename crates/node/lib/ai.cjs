// For the Vercel AI SDK. `ai.d.cts` describes it.

const { call } = require("./bridge.cjs");
const { check, trim } = require("./index.cjs");

/** The tools in the longest form that a provider is sent. @param {Record<string, any>} tools */
async function definitions(tools) {
  const { asSchema } = await import("ai");
  /** @param {[string, any]} entry */
  async function define([name, { type, id, description, inputSchema }]) {
    if (id) return { type, id, name }; // It is built into the provider.
    const parameters = await asSchema(inputSchema).jsonSchema;
    return { type: "function", function: { name, description, parameters, strict: true } };
  }
  return Promise.all(Object.entries(tools).map(define));
}

/**
 * A step is not told that the server keeps the history. With Responses, which can, that shows in a
 * start on results whose calls are missing.
 * @param {any} model @param {any[]} messages
 */
function storedTurns(model, messages) {
  if (!model?.provider?.endsWith(".responses")) return undefined;
  const first = messages.slice(0, 1 + messages.findIndex((it) => it?.role !== "system"));
  const isOrphan = check(first, { format: "ai-sdk" }).some((it) => it.rule === "orphan-result");
  return isOrphan ? { previousResponseId: "unknown" } : undefined;
}

/** @type {typeof import("./ai.d.cts").prepareStep} */
function prepareStep({ tools, ...options }) {
  call("trim_options", [], options); // A wrong option shows now, and not in the middle of a run.
  /** @type {Promise<unknown> | undefined} */
  let defined;
  return async ({ messages, model, instructions }) => {
    defined ??= tools && definitions(tools);
    const name = typeof model === "string" ? model : model?.modelId;
    const known = {
      model: name,
      system: instructions,
      tools: await defined,
      request: storedTurns(model, messages),
    };
    return { messages: trim(messages, { format: "ai-sdk", ...known, ...options }) };
  };
}

module.exports = { prepareStep };
