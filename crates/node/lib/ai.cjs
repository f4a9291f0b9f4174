// For the Vercel AI SDK. `ai.d.cts` describes it.

const { call } = require("./bridge.cjs");
const { trim } = require("./index.cjs");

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

/** @type {typeof import("./ai.d.cts").prepareStep} */
function prepareStep({ tools, ...options }) {
  call("trim_options", [], options); // A wrong option shows now, and not in the middle of a run.
  /** @type {Promise<unknown> | undefined} */
  let defined;
  return async ({ messages, model, instructions }) => {
    defined ??= tools && definitions(tools);
    const name = typeof model === "string" ? model : model?.modelId;
    const known = { model: name, system: instructions, tools: await defined };
    return { messages: trim(messages, { format: "ai-sdk", ...known, ...options }) };
  };
}

module.exports = { prepareStep };
