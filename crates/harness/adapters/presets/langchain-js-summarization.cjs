// LangChain JS's `summarizationMiddleware`, with a canned summary.
//
// Install: npm install langchain @langchain/core

for (const name of Object.keys(process.env)) {
  if (/^LANG(SMITH|CHAIN)_TRACING/.test(name)) delete process.env[name];
}

const { coerceMessageLikeToMessage, RemoveMessage } = require("@langchain/core/messages");
const { summarizationMiddleware } = require("langchain");

exports.TRIMCHECK = {
  package: "langchain",
  about: "The number is `keep`, in messages: a wish, which moves to a safe place.",
  op: "cutoff",
};

/** @type {any} */
const MODEL = { invoke: async () => ({ content: "What was said so far." }) };
/** @type {Record<string, string>} */
const ROLES = { human: "user", ai: "assistant" };

/** @param {any} message a LangChain message */
function asOpenAi({ type, content, tool_call_id, tool_calls }) {
  const calls = tool_calls?.map((/** @type {any} */ { id, name, args }) => ({
    id,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  const role = ROLES[type] ?? type;
  return { role, content, tool_call_id, tool_calls: calls?.length ? calls : undefined };
}

/** LangChain's messages, and the way back to the given ones. @param {any[]} messages */
function convert(messages) {
  const history = messages.map((message, index) =>
    coerceMessageLikeToMessage({ ...message, content: message.content ?? "", id: `${index}` }),
  );
  const before = history.map((message) => JSON.stringify(asOpenAi(message)));
  const restore = (/** @type {any} */ message) => {
    if (!message) return null;
    const after = asOpenAi(message);
    return JSON.stringify(after) === before[message.id] ? messages[message.id] : after;
  };
  return { history, restore };
}

/** @param {object[]} messages @param {number} keep */
exports.trim = async (messages, keep) => {
  const { history, restore } = convert(messages);
  /** @type {any} */
  const middleware = summarizationMiddleware({
    model: MODEL,
    trigger: { messages: 1 },
    keep: { messages: keep },
  });
  const update = await middleware.beforeModel({ messages: history }, { context: {} });
  // An update opens with a marker that removes all earlier messages.
  const kept = update ? update.messages : history;
  return kept.filter((/** @type {unknown} */ m) => !(m instanceof RemoveMessage)).map(restore);
};
