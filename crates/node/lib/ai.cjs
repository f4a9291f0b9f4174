// For the Vercel AI SDK. `ai.d.cts` describes it.

const { trim } = require("./index.cjs");

/** The tools as the model is shown them. @param {Record<string, any>} tools */
async function definitions(tools) {
  const { asSchema } = await import("ai");
  const define = async (/** @type {[string, any]} */ [name, { type, id, description, inputSchema }]) =>
    id ? { type, id, name } : { name, description, inputSchema: await asSchema(inputSchema).jsonSchema };
  return Promise.all(Object.entries(tools).map(define));
}

/** @type {typeof import("./ai.d.cts").prepareStep} */
function prepareStep({ tools, ...options }) {
  trim([], options); // A wrong option shows now, and not in the middle of a run.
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
