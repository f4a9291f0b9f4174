// Times LangChain JS on one history, with half of it for a budget, and prints its answer.

const fs = require("node:fs");
const { coerceMessageLikeToMessage, trimMessages } = require("@langchain/core/messages");
const { countTokensApproximately } = require("langchain");

async function main() {
  /** @type {any[]} */
  const messages = JSON.parse(fs.readFileSync(process.argv[2], "utf8")).map(
    coerceMessageLikeToMessage,
  );
  // Its counter rounds once for a whole list, so the oracle is given costs in quarter tokens.
  const costs = messages.map((message) => countTokensApproximately(Array(4).fill(message)));
  const maxTokens = Math.floor(countTokensApproximately(messages) / 2);

  const times = [];
  let output;
  do {
    const start = performance.now();
    output = await trimMessages(messages, { maxTokens, tokenCounter: countTokensApproximately });
    times.push((performance.now() - start) / 1000);
  } while (times.reduce((sum, time) => sum + time) < 2);

  const kept = output.map((message) => parseInt(message.text.slice(1)));
  const answer = { name: "langchain-js-trim", seconds: Math.min(...times), is_cutoff: false };
  console.log(JSON.stringify([{ ...answer, costs, budget: maxTokens * 4, kept }]));
}

main();
