// Shows the caller's objects as plain values, and makes others like them.

const { types } = require("node:util");

const { native } = require("./native.cjs");

/** @typedef {Record<string, any>} Json */

// LangChain's own records, and the application's data. Neither is sent to a model.
const UNSENT = new Set([
  "artifact",
  "metadata",
  "response_metadata",
  "usage_metadata",
  "__proto__",
]);
const isSent = (/** @type {string} */ key) => !key.startsWith("lc_") && !UNSENT.has(key);
// Values that share their parts can stand for far more than memory holds.
const MOST_VALUES = 1 << 24;

/** @param {any} value */
function isLangChain(value) {
  return value?.lc_serializable === true && typeof value._getType === "function";
}

/** @param {any} value */
function isPlain(value) {
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** An object, an array or a scalar that stands for `value`. What is inside it is left as it is.
 * @param {any} value @returns {any} */
function view(value) {
  if (typeof value === "bigint") return Number(value);
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  if (value["~standard"]?.jsonSchema)
    return value["~standard"].jsonSchema.input({ target: "draft-07" });
  if (isPlain(value) && typeof value.toJSON !== "function") return value;
  if (isLangChain(value)) {
    /** @type {Json} */
    const fields = {};
    for (const key of Object.keys(value)) if (isSent(key)) fields[key] = value[key];
    fields.type = value._getType();
    return fields;
  }
  if (value.lc_namespace?.includes("tools")) {
    return { name: value.name, description: value.description, parameters: value.schema };
  }
  if (types.isAnyArrayBuffer(value)) return Buffer.from(value).toString("base64");
  if (ArrayBuffer.isView(value)) {
    return Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString("base64");
  }
  if (types.isMap(value)) return Object.fromEntries(value);
  if (types.isSet(value)) return [...value];
  return typeof value.toJSON === "function" ? value.toJSON() : value;
}

/** Returns a function that writes values as JSON, up to the limit of size for all of them together. */
function encoder() {
  let [bytes, values] = [0, 0];
  /** Each key as JSON. Every message has the same few. @type {Map<string, string>} */
  const names = new Map();
  /** @param {unknown} value @param {number} depth @returns {string | undefined} */
  function write(value, depth) {
    if (depth > native.MAX_DEPTH) {
      throw new RangeError(`it holds itself, or is nested over ${native.MAX_DEPTH} deep`);
    }
    if (bytes > native.MAX_BYTES || ++values > MOST_VALUES)
      throw new RangeError("the history is too large");
    const shown = typeof value === "string" ? value : view(value);
    if (typeof shown !== "object" || shown === null) {
      const json = JSON.stringify(shown);
      bytes += json?.length ?? 0;
      return json;
    }
    let inside = "";
    if (Array.isArray(shown)) {
      for (const item of shown) inside += `${inside && ","}${write(item, depth + 1) ?? "null"}`;
      return `[${inside}]`;
    }
    for (const key of Object.keys(shown)) {
      const json = write(shown[key], depth + 1);
      if (json === undefined) continue;
      let name = names.get(key);
      if (name === undefined) names.set(key, (name = `${JSON.stringify(key)}:`));
      bytes += name.length;
      inside += `${inside && ","}${name}${json}`;
    }
    return `{${inside}}`;
  }
  // The list around a message is a level too.
  return (/** @type {unknown} */ value) => write(value, 2) ?? "null";
}

/** A copy of `original` with these members set, and those removed.
 * @param {any} original @param {Json} changes @param {string[]} [removed] */
function edited(original, changes, removed = []) {
  const entries = types.isMap(original) ? [...original] : Object.entries(original);
  const kept = entries.filter(([key]) => !removed.includes(String(key)));
  const members = { ...Object.fromEntries(kept), ...changes };
  if (types.isMap(original)) return new Map(Object.entries(members));
  if (isLangChain(original)) {
    const fields = Object.entries(members).filter(([key]) => !/^(lc_|type$)/.test(key));
    // Its constructor may add to the content.
    const content = Array.isArray(members.content) ? [...members.content] : members.content;
    return new original.constructor({ ...Object.fromEntries(fields), content });
  }
  // What has a JSON form of its own was edited in that form.
  if (typeof original.toJSON === "function") {
    return edited({ ...view(original), toJSON: undefined }, changes, [...removed, "toJSON"]);
  }
  return ofClass(original, members);
}

/** Only a constructor can set private fields, but it may want other arguments.
 * @param {any} peer @param {Json} members */
function ofClass(peer, members) {
  if (!isPlain(peer)) {
    try {
      const made = new peer.constructor(members);
      if (Object.entries(members).every(([key, it]) => made[key] === it)) return made;
    } catch {
      // The members alone will have to do.
    }
  }
  return Object.setPrototypeOf(members, Object.getPrototypeOf(peer));
}

/** Returns a function that makes a new message of the same kind as its neighbour in `all`.
 * @param {readonly any[]} all */
function maker(all) {
  /** @type {Map<string, any> | undefined} */
  let classes;
  return (/** @type {any} */ neighbour, /** @type {Json} */ members) => {
    if (!isLangChain(neighbour)) {
      return typeof neighbour?.toJSON === "function" || types.isMap(neighbour)
        ? members
        : ofClass(neighbour ?? {}, members);
    }
    // LangChain has two builds, so a class that the caller uses is better than the one found here.
    classes ??= new Map(
      all
        .filter((it) => isLangChain(it) && !("concat" in it))
        .map((it) => [it._getType(), it.constructor]),
    );
    const { type, ...fields } = members;
    if (classes.has(type)) return new (classes.get(type))(fields);
    return require("@langchain/core/messages").coerceMessageLikeToMessage(
      /** @type {any} */ (members),
    );
  };
}

module.exports = { edited, encoder, maker, view };
