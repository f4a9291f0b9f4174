// Mastra's `TokenLimiter`, on the prompt of a request. It needs Node 22.13 or later.
//
// Install: npm install @mastra/core

process.env.MASTRA_TELEMETRY_DISABLED = "1";

const { TokenLimiter } = require("@mastra/core/processors");

exports.TRIMCHECK = {
  package: "@mastra/core",
  about: "The budget is `limit`, less its fixed overhead: a hard limit.",
  format: "ai-sdk",
  refusal: ["TripWire"],
  // The type of its prompt has no place for these.
  without: ["approvals", "denied-results"],
};

/** @type {any} */
const Limiter = TokenLimiter;
if (!Limiter.prototype.countPromptMessageTokens) {
  throw new Error("this release of TokenLimiter does not count the messages of a prompt");
}

/** @param {object[]} prompt @param {number} budget @param {(message: object) => number} count */
exports.trim = async (prompt, budget, count) => {
  const limiter = new Limiter(budget + Limiter.TOKENS_PER_CONVERSATION);
  // Its own estimate takes 12 tokens off for each call, so a message can cost less than nothing.
  limiter.countPromptMessageTokens = count;
  return (await limiter.processLLMRequest({ prompt }))?.prompt ?? prompt;
};
