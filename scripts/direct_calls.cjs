// The JavaScript twin of direct_calls.py: a framework on one finding, with nothing in between.

const fs = require("node:fs");

for (const name of Object.keys(process.env)) {
  if (/^LANG(SMITH|CHAIN)_TRACING/.test(name)) delete process.env[name];
}

process.env.MASTRA_TELEMETRY_DISABLED = "1";

/** @typedef {{preset: string, messages: any[], costs: number[], budget: number}} Finding */

/** @type {Record<string, string>} */
const LETTERS = { system: "S", human: "H", user: "H", ai: "A", tool: "T" };

/** @param {any} message */
function word(message) {
  if (!message) return String(message);
  if (message.additional_kwargs.lc_source === "summarization") return "Sum";
  const calls = message.tool_calls?.map((/** @type {any} */ call) => call.id).join();
  const ids = message.tool_call_id ?? calls;
  return LETTERS[message.type] + (ids ? `(${ids})` : "");
}

/** An AI SDK message. Approvals are left out. @param {any} message */
function sdkWord({ role, content }) {
  /** @type {any[]} */
  const parts = typeof content === "string" ? [] : content;
  const isOwn = (/** @type {any} */ part) =>
    role === "tool" ? part.type === "tool-result" : part.type === "tool-call" && !part.providerExecuted;
  const ids = parts.filter(isOwn).map((part) => part.toolCallId);
  return (LETTERS[role] ?? "A") + (ids.length > 0 ? `(${ids})` : "");
}

/** @param {Finding} finding */
async function callOnModelMessages({ preset, messages, costs, budget }) {
  const cost = (/** @type {unknown} */ message) => costs[messages.indexOf(message)];
  if (preset === "ai-sdk-prune") {
    const [reasoning, toolCalls] = /** @type {const} */ (["before-last-message", "before-last-2-messages"]);
    const kept = require("ai").pruneMessages({ messages, reasoning, toolCalls });
    return { output: kept.map(sdkWord).join(" "), cost: null };
  }
  /** @type {any} */
  const limiter = new (require("@mastra/core/processors").TokenLimiter)(budget + 24);
  limiter.countPromptMessageTokens = cost;
  /** @type {any[]} */
  const kept = (await limiter.processLLMRequest({ prompt: messages }))?.prompt ?? messages;
  return { output: kept.map(sdkWord).join(" "), cost: kept.reduce((sum, it) => sum + cost(it), 0) };
}

/** @param {Finding} finding */
async function callLangChain({ preset, messages, costs, budget }) {
  const { coerceMessageLikeToMessage, trimMessages } = require("@langchain/core/messages");
  const { summarizationMiddleware } = require("langchain");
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

const finding = JSON.parse(fs.readFileSync(0, "utf8"));
(finding.preset.startsWith("langchain") ? callLangChain : callOnModelMessages)(finding)
  .catch((error) => ({ raised: String(error) }))
  .then((result) => console.log(JSON.stringify(result)));
