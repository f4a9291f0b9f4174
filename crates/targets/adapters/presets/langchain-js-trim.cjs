// LangChain JS's `trimMessages`, with its default options.
//
// Install: npm install @langchain/core
// Fix: trimMessages from "trimcheck/langchain", with includeSystem: true, startOn: "human"

const { convert } = require("./shared/langchain-messages.cjs");
const { trimMessages } = require("@langchain/core/messages");

exports.TRIMCHECK = {
  package: "@langchain/core",
  about: "The budget is `maxTokens`, a hard limit.",
};

/** @param {object[]} messages @param {number} budget @param {(message: object) => number} count */
exports.trim = async (messages, budget, count) => {
  const { history, restore } = convert(messages);
  const costs = messages.map(count);
  const kept = await trimMessages(history, {
    maxTokens: budget,
    tokenCounter: (/** @type {any[]} */ some) => some.reduce((sum, m) => sum + costs[m.id], 0),
  });
  return kept.map(restore);
};
