// LangChain's `trimMessages`, with trimcheck's answer wherever its own cannot be sent.

const { isDeepStrictEqual } = require("node:util");

const { editedArray, steps } = require("./bridge.cjs");
const { edited } = require("./objects.cjs");

/** @typedef {Record<string, any>} Json */

/** @param {any} types names or classes */
function typeNames(types) {
  const name = (/** @type {any} */ it) =>
    typeof it === "string" ? it : it.lc_name().replace(/Message(Chunk)?$/, "");
  return [types ?? []].flat().map(name);
}

/**
 * LangChain's answer. It edits what it is given and returns copies, so it gets copies, each known
 * again by its own `additional_kwargs`.
 * @param {Function} theirs @param {any[]} messages @param {Json} options
 */
async function theirAnswer(theirs, messages, options) {
  const lent = messages.map((it) => edited(it, { additional_kwargs: { ...it.additional_kwargs } }));
  const originals = new Map(
    lent.map((it, index) => [it.additional_kwargs, { index, content: it.content }]),
  );
  /** @type {any[]} */
  const output = await theirs(lent, options);
  // Where no human message is left to start on, it has a hole in the place of the system prompt.
  return output.filter(Boolean).map((it) => {
    const original = originals.get(it.additional_kwargs);
    return original && isDeepStrictEqual(original.content, it.content)
      ? messages[original.index]
      : it;
  });
}

/** @param {any} tokenCounter @returns {(messages: any[]) => unknown} */
function counterOf(tokenCounter) {
  if (!("getNumTokens" in tokenCounter)) return tokenCounter;
  return async (messages) => {
    const counts = await Promise.all(messages.map((it) => tokenCounter.getNumTokens(it.content)));
    return counts.reduce((sum, count) => sum + count, 0);
  };
}

/**
 * LangChain has a build for each kind of module, and the caller's is passed in.
 * @param {{trimMessages: Function}} messagesModule @param {{RunnableLambda: any}} runnablesModule
 * @returns {any}
 */
function trimMessagesOf({ trimMessages: theirs }, { RunnableLambda }) {
  /** @param {any[]} messages @param {Json} options */
  async function trimmed(messages, options) {
    const output = await theirAnswer(theirs, messages, options);
    const { maxTokens, strategy, allowPartial, includeSystem, tokenCounter } = options;
    const [startOn, endOn] = [options.startOn, options.endOn].map(typeNames);
    const given = { output, maxTokens, strategy, allowPartial, includeSystem, startOn, endOn };
    const run = steps("trim_messages", messages, given);
    let step = run.next();
    while (!step.done) step = run.next(await counterOf(tokenCounter)(step.value));
    return step.value.sendable ? output : editedArray("trimMessages", step.value);
  }

  /** @param {any} first @param {Json} options */
  return function trimMessages(first, options) {
    if (!Array.isArray(first)) {
      const runnable = RunnableLambda.from((/** @type {any[]} */ input) => trimmed(input, first));
      return runnable.withConfig({ runName: "trim_messages" });
    }
    return options ? trimmed(first, options) : theirs(first, options);
  };
}

module.exports = { trimMessagesOf };
