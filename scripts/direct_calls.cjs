// The JavaScript twin of direct_calls.py: LangChain JS on one finding, with nothing in between.

const fs = require("node:fs");

for (const name of Object.keys(process.env)) {
  if (/^LANG(SMITH|CHAIN)_TRACING/.test(name)) delete process.env[name];
}

const { coerceMessageLikeToMessage, trimMessages } = require("@langchain/core/messages");
const { summarizationMiddleware } = require("langchain");

/** @type {Record<string, string>} */
const LETTERS = { system: "S", human: "H", ai: "A", tool: "T" };

/** @param {any} message */
function word(message) {
  if (!message) return String(message);
  if (message.additional_kwargs.lc_source === "summarization") return "Sum";
  const calls = message.tool_calls?.map((/** @type {any} */ call) => call.id).join();
  const ids = message.tool_call_id ?? calls;
  return LETTERS[message.type] + (ids ? `(${ids})` : "");
}

/** @param {{preset: string, messages: any[], costs: number[], budget: number}} finding */
async function call({ preset, messages, costs, budget }) {
  const history = messages.map((message, index) =>
    coerceMessageLikeToMessage({ ...message, content: message.content ?? "", id: `${index}` }),
  );
  if (preset === "langchain-js-summarization") {
    /** @type {any} */
    const model = { invoke: async () => ({ content: "summary" }) };
    const options = { model, trigger: { messages: 1 }, keep: { messages: budget } };
    /** @type {any} */
    const middleware = summarizationMiddleware(options);
    const update = await middleware.beforeModel({ messages: history }, { context: {} });
    return { output: (update?.messages.slice(1) ?? history).map(word).join(" "), cost: null };
  }
  /** @param {any[]} some */
  const tokenCounter = (some) => some.reduce((sum, it) => sum + (it ? costs[it.id] : 0), 0);
  /** @type {object} */
  const options = preset.endsWith("advised") ? { startOn: "human", includeSystem: true } : {};
  const kept = await trimMessages(history, { maxTokens: budget, tokenCounter, ...options });
  return { output: kept.map(word).join(" "), cost: tokenCounter(kept) };
}

call(JSON.parse(fs.readFileSync(0, "utf8")))
  .catch((error) => ({ raised: String(error) }))
  .then((result) => console.log(JSON.stringify(result)));
