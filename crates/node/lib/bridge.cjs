// Puts a call to the native code, and turns its answer into objects or an error.

const { debuglog, inspect } = require("node:util");

const errors = require("./errors.cjs");
const { native } = require("./native.cjs");
const { encoder, view } = require("./objects.cjs");
const { follow } = require("./recipes.cjs");

/** @typedef {Record<string, any>} Json */

const { InvalidOption, Unreadable } = errors;
const log = debuglog("trimcheck");

/** @param {readonly unknown[]} messages @param {number} index @param {(message: any) => T} read @template T */
function withMessage(messages, index, read) {
  try {
    return read(messages[index]);
  } catch (/** @type {any} */ cause) {
    const error = new Unreadable(`message ${index} cannot be read: ${cause?.message}`, { cause });
    throw Object.assign(error, { index });
  }
}

/** @param {readonly unknown[]} messages @returns {import("./native.cjs").Find} */
function finder(messages) {
  return (start, end, keys, words, longest, deepest) => {
    const clue = new RegExp(`(?:${words.join("|")})$`);
    /** @param {unknown} value @param {number} depth @returns {boolean} */
    const hasClue = (value, depth) => {
      if (typeof value === "string") return value.length <= longest && clue.test(value);
      if (typeof value !== "object" || value === null || depth > deepest) return false;
      if (ArrayBuffer.isView(value)) return false;
      const shown = Object(view(value));
      return (
        !(shown instanceof String) && Object.keys(shown).some((key) => isIn(shown, key, depth + 1))
      );
    };
    /** @param {Json} holder @param {string} key @param {number} depth */
    const isIn = (holder, key, depth) =>
      (holder[key] ?? null) !== null && (clue.test(key) || hasClue(holder[key], depth));
    const glance = (/** @type {any} */ message) => {
      const members = message?.content === undefined ? Object(view(message)) : message;
      // Before version 1, LangChain's messages tell their type only when asked.
      const type = keys.includes("type") && message?._getType?.();
      return hasClue(type, 0) || keys.some((key) => isIn(members, key, 0));
    };
    for (let index = end - 1; index >= start; index -= 1) {
      if (withMessage(messages, index, glance)) return index;
    }
    return null;
  };
}

/** @param {Json} options @param {readonly unknown[]} messages */
function encodeOptions(options, messages) {
  if (typeof options !== "object" || options === null)
    throw new InvalidOption("the options must be an object");
  const given = { ...options };
  for (const name of ["counter", "count"].filter((it) => (given[it] ?? null) !== null)) {
    if (typeof given[name] !== "function") throw new InvalidOption(`${name}: expected a function`);
    given[name] = true;
  }
  if (given.request?.constructor?.name === "Object") {
    const members = Object.entries(given.request).map(([key, it]) => [
      key,
      it === messages ? [] : it,
    ]);
    given.request = Object.fromEntries(members);
  }
  try {
    return encoder()(given);
  } catch (/** @type {any} */ cause) {
    throw new InvalidOption(`an option cannot be read: ${cause?.message}`, { cause });
  }
}

/** @param {unknown} value @param {string} name */
function amount(value, name) {
  if (typeof value === "number" && value >= 0 && value < Infinity) return value;
  const what = value instanceof Promise ? "a promise" : inspect(value).slice(0, 80);
  throw new InvalidOption(`${name}: it returned ${what}, not a number of tokens`);
}

/**
 * Yields each list that the caller's counter is to weigh, so that the counter may be awaited.
 * @param {string} command @param {readonly any[]} messages @param {Json} options
 * @returns {Generator<any[], Json, unknown>}
 */
function* steps(command, messages, options) {
  if (!Array.isArray(messages))
    throw new Unreadable(
      `expected an array of messages, not ${inspect(messages, { depth: -1 }).slice(0, 80)}`,
    );
  const [text, find] = [encodeOptions(options, messages), finder(messages)];
  /** @type {unknown[]} */
  const weighed = [];
  for (;;) {
    const encode = encoder();
    /** @type {import("./native.cjs").Write} */
    const write = (start, end) =>
      Array.from({ length: end - start }, (_, nth) => withMessage(messages, start + nth, encode));
    const reply = JSON.parse(
      native.answer(command, text, JSON.stringify(weighed), messages.length, write, find),
    );
    if (reply.error) {
      const kind = /** @type {Json} */ (errors)[reply.error];
      throw Object.assign(new kind(reply.message), reply.attributes);
    }
    if (reply.runs) {
      reply.origins = [];
      for (const [start, end] of reply.runs)
        for (let index = start; index < end; index += 1) reply.origins.push(index);
      reply.messages = reply.origins.map((/** @type {number} */ index) => messages[index]);
    } else if (reply.weigh || reply.origins) reply.messages = follow(reply.messages, messages);
    if (!reply.weigh) return reply;
    weighed.push([reply.weigh, amount(yield reply.messages, "counter")]);
  }
}

/** @param {string} command @param {readonly any[]} messages @param {Json} options */
function call(command, messages, options) {
  /** @type {Map<unknown, number>} */
  const known = new Map();
  const cost = (/** @type {unknown} */ message) => {
    if (!known.has(message)) known.set(message, amount(options.count(message), "count"));
    return known.get(message) ?? 0;
  };
  const weigh =
    options?.counter ??
    ((/** @type {unknown[]} */ some) => some.map(cost).reduce((a, b) => a + b, 0));
  const run = steps(command, messages, options);
  let step = run.next();
  while (!step.done) step = run.next(weigh(step.value));
  return step.value;
}

/** The array, with how it came about in members that no comparison or loop sees.
 * @param {string} command @param {Json} reply @returns {any} */
function editedArray(command, { messages, origins, changes, violations }) {
  for (const { message } of changes) log("%s: %j", command, message);
  for (const { message } of violations)
    log("%s: the output still has an error: %j", command, message);
  const members = Object.entries({ origins, changes, violations });
  return Object.defineProperties(
    messages,
    Object.fromEntries(members.map(([key, value]) => [key, { value }])),
  );
}

module.exports = { call, editedArray, steps };
