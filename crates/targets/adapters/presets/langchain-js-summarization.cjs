// LangChain JS's `summarizationMiddleware`, with a canned summary.
//
// Install: npm install langchain @langchain/core

const { convert } = require("./shared/langchain-messages.cjs");
const { RemoveMessage } = require("@langchain/core/messages");
const { summarizationMiddleware } = require("langchain");

exports.TRIMCHECK = {
  package: "langchain",
  about: "The number is `keep`, in messages: a wish, which moves to a safe place.",
  op: "cutoff",
  // `createAgent` keeps its system prompt out of the state that middleware sees.
  without: ["system"],
};

/** @type {any} */
const MODEL = { invoke: async () => ({ content: "What was said so far." }) };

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
