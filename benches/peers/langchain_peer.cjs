// Times LangChain JS and the npm package on one history, each with half of it for a budget, and
// prints their answers.

const fs = require("node:fs");
const { coerceMessageLikeToMessage, trimMessages } = require("@langchain/core/messages");
const { countTokensApproximately } = require("langchain");

const trimcheck = require("../../crates/node/lib/index.cjs");

/** @param {string} name @param {number[]} costs @param {number} budget @param {() => any} trim */
async function answer(name, costs, budget, trim) {
  const times = [];
  let output;
  do {
    const start = performance.now();
    output = await trim();
    times.push((performance.now() - start) / 1000);
  } while (times.reduce((sum, time) => sum + time) < 1);
  const kept = output.map((/** @type {any} */ message) => parseInt(message.text.slice(1)));
  return { name, seconds: Math.min(...times), is_cutoff: false, costs, budget, kept };
}

async function main() {
  /** @type {any[]} */
  const messages = JSON.parse(fs.readFileSync(process.argv[2], "utf8")).map(
    coerceMessageLikeToMessage,
  );
  // Its counter rounds once for a whole list, so the oracle is given costs in quarter tokens.
  const costs = messages.map((message) => countTokensApproximately(Array(4).fill(message)));
  const maxTokens = Math.floor(countTokensApproximately(messages) / 2);
  const theirs = await answer("langchain-js-trim", costs, maxTokens * 4, () =>
    trimMessages(messages, { maxTokens, tokenCounter: countTokensApproximately }),
  );

  const options = /** @type {const} */ ({ model: "gpt-4o", tokenizer: "approx" });
  const counted = trimcheck.count(messages, options);
  const half = Math.floor((counted.tokens - counted.overhead) / 2);
  const ours = await answer("js-trim", counted.messages, half, () =>
    trimcheck.trim(messages, { ...options, maxTokens: half + counted.overhead }),
  );
  console.log(JSON.stringify([theirs, ours]));
}

main();
