// The Vercel AI SDK's `pruneMessages`, with the options of its documentation's example.
//
// Install: npm install ai
// Fix: prepareStep({ maxTokens: 8000 }) from "trimcheck/ai"

const { pruneMessages } = require("ai");

exports.TRIMCHECK = {
  package: "ai",
  about: "It takes no budget: it removes old reasoning, and calls before the last two messages.",
  format: "ai-sdk",
  unit: "none",
};

/** @param {any[]} messages */
exports.trim = (messages) =>
  pruneMessages({
    messages,
    reasoning: "before-last-message",
    toolCalls: "before-last-2-messages",
    emptyMessages: "remove",
  });
