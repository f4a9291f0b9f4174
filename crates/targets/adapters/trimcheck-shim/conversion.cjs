// Lends a function its messages, as JSON or in its own type, and traces what it returns.

/** @typedef {Record<string, any>} Json */
/** @typedef {{convert: (message: Json) => any, restore?: (item: any) => Json}} Conversion */
/** @typedef {{reply: Json, isChanged: boolean}} Traced */

const SURROGATE_PAIR = /[\uD800-\uDBFF][\uDC00-\uDFFF]/g;

/** The function returned an object that only the user can turn into JSON. */
class NeedsRestore extends Error {}

/** @param {unknown} value @returns {number} */
function codePoints(value) {
  if (typeof value === "string") return value.length - (value.match(SURROGATE_PAIR)?.length ?? 0);
  if (value === null || typeof value !== "object") return 0;
  return Object.values(value).reduce((sum, item) => sum + codePoints(item), 0);
}

/** The cost of one message, by the same formula as the harness. @param {unknown} message */
function count(message) {
  return 1 + Math.floor(codePoints(message) / 100);
}

/** @param {unknown} value @returns {string | undefined} undefined if it is not JSON */
function serialize(value) {
  try {
    return JSON.stringify(value);
  } catch {
    return undefined;
  }
}

/** The messages of one request, lent as they were parsed. */
class JsonLoan {
  count = count;

  /** @param {Json[]} messages @param {string} line */
  constructor(messages, line) {
    this.given = messages;
    this.originals = [...messages];
    this.line = line;
  }

  /** @param {any[]} result @returns {Traced} */
  trace(result) {
    const { given, originals, line } = this;
    // If the list still reads as it did in the request, there is no need to parse that again.
    const after = serialize(given);
    const untouched = line.endsWith(`:${after}}`) && originals.every((m, i) => m === given[i]);
    const pristine = untouched ? originals : JSON.parse(line).messages;
    const indexOf = new Map(originals.map((message, index) => [message, index]));
    const sources = Array.from(result, (message) => indexOf.get(message) ?? null);
    const isSelection = sources.every(
      (i) => i !== null && (untouched || serialize(originals[i]) === serialize(pristine[i])),
    );
    const reply = isSelection ? { keep: sources } : { messages: result, sources };
    return { reply, isChanged: !untouched && after !== serialize(pristine) };
  }
}

/** Every text that an object holds, with the way to it.
 * @param {unknown} value @returns {[string, string][]} */
function textsIn(value, path = "", seen = new Set()) {
  if (typeof value === "string") return [[path, value]];
  if (value === null || typeof value !== "object" || seen.has(value)) return [];
  seen.add(value);
  const inner = value instanceof Map ? [...value] : Object.entries(value);
  return inner.flatMap(([key, item]) => textsIn(item, `${path}.${key}`, seen));
}

/** The messages of one request, lent as the user's own objects. */
class ObjectLoan {
  /** @param {string} line @param {Conversion} conversion @param {boolean} summarizes */
  constructor(line, { convert, restore }, summarizes) {
    this.restore = restore;
    this.summarizes = summarizes;
    /** @type {Json[]} */
    this.messages = JSON.parse(line).messages;
    /** @type {any[]} */
    this.given = JSON.parse(line).messages.map((/** @type {Json} */ message) => convert(message));
    this.originals = [...this.given];
    this.indexOf = new Map(this.originals.map((item, index) => [item, index]));
    this.before = this.originals.map((item) => this.state(item));
    // A copy is known again only if no other message looks the same as an object.
    /** @type {Map<string, number | null>} */
    this.equalTo = new Map();
    for (const [index, state] of this.before.entries()) {
      const key = JSON.stringify(state);
      const other = this.equalTo.has(key) ? this.equalTo.get(key) : index;
      const isSame = serialize(this.messages[other ?? -1]) === serialize(this.messages[index]);
      this.equalTo.set(key, isSame ? index : null);
    }
  }

  /** @param {unknown} item @returns {[string, string][]} */
  state(item) {
    return this.restore ? [["", JSON.stringify(this.restore(item))]] : textsIn(item);
  }

  /** The message that it still is, or is a copy of. A framework may have added notes to it.
   * @param {unknown} item @returns {number | null} */
  unchanged(item) {
    const [index, state] = [this.indexOf.get(item), this.state(item)];
    if (index === undefined) return this.equalTo.get(JSON.stringify(state)) ?? null;
    const now = new Map(state);
    return this.before[index].every(([path, text]) => now.get(path) === text) ? index : null;
  }

  count = (/** @type {unknown} */ item) => {
    const index = this.unchanged(item);
    if (index !== null) return count(this.messages[index]);
    return count(this.restore?.(item) ?? this.state(item).map(([, text]) => text));
  };

  /** @param {any[]} result @returns {Traced} */
  trace(result) {
    const { given, originals, restore } = this;
    const isChanged =
      given.length !== originals.length ||
      originals.some((item, index) => item !== given[index] || this.unchanged(item) === null);
    const sources = Array.from(result, (item) => this.indexOf.get(item) ?? null);
    const equals = Array.from(result, (item) => this.unchanged(item));
    if (sources.every((source, at) => source !== null && source === equals[at])) {
      return { reply: { keep: sources }, isChanged };
    }
    const unknown = result.filter((_, at) => equals[at] === null);
    if (restore || unknown.length === 0) {
      const messages = equals.map((i, at) => (i === null ? restore?.(result[at]) : this.messages[i]));
      return { reply: { messages, sources }, isChanged };
    }
    if (this.summarizes && unknown.length === 1 && this.isSummary(unknown[0])) {
      return { reply: { keep: equals }, isChanged };
    }
    const kind = unknown[0]?.constructor?.name ?? String(unknown[0]);
    const how = this.isCopy(unknown[0]) ? "copied" : "new or edited";
    throw new NeedsRestore(`the function returned a ${how} ${kind}`);
  }

  /** @param {unknown} item */
  isCopy(item) {
    return this.equalTo.has(JSON.stringify(this.state(item)));
  }

  /** An edited copy would begin with a marker, or hold a call's id. @param {unknown} item */
  isSummary(item) {
    const ids = new Set(this.before.flat().flatMap(([, text]) => (/\d/.test(text) ? [text] : [])));
    const isOld = this.state(item).some(([, text]) => /^\[m\d+\]/.test(text) || ids.has(text));
    return !this.indexOf.has(item) && !this.isCopy(item) && !isOld;
  }
}

module.exports = { JsonLoan, NeedsRestore, ObjectLoan, serialize };
