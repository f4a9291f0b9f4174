// Answers the protocol's requests (docs/protocol.md) by calling one function, for the command and
// for the package alike.

const path = require("node:path");
const { inspect, types } = require("node:util");

const { JsonLoan, NeedsRestore, ObjectLoan, serialize } = require("./conversion.cjs");
const { CannotStart, adapt } = require("./signature.cjs");

/** @typedef {Record<string, any>} Json */
/** @typedef {import("./conversion.cjs").Conversion} Conversion */
/** @typedef {InstanceType<typeof JsonLoan> | InstanceType<typeof ObjectLoan>} Loan */
/**
 * A function, with the exports and the text of its module as far as they are known.
 * @typedef {{method: Function, owner?: unknown, exported: Json, source: string}} Subject
 * @typedef {object} Loader Finds what the settings name.
 * @property {(reference: string) => Promise<any>} function
 * @property {() => Promise<Json>} langChain its module of messages
 */

const OWN_REFUSAL = Symbol.for("trimcheck.CannotFit");
// Quoted words and properties, which tell what the function expects of its messages.
const WORD = /(?<=["'`.])[A-Za-z_][\w-]*|mapStoredMessagesToChatMessages/g;
const LANGCHAIN_CLASS = /instanceof [\w.]*(AI|Human|System|Tool)Message|Message\.isInstance|is\w+Message\(/;
const LANGCHAIN_LOADER = /coerceMessageLike|mapStoredMessage/;

/** The stack, without the frames of the shim and of Node itself. @param {unknown} error */
function describe(error) {
  if (!types.isNativeError(error) && !(error instanceof Error)) return `threw ${inspect(error)}`;
  const hidden = [__dirname, path.join(path.dirname(__dirname), "shim.mjs"), "node:internal"];
  const lines = (error.stack ?? String(error)).split("\n");
  return lines.filter((line) => !hidden.some((place) => line.includes(place))).join("\n");
}

/** @param {Json} settings @param {Loader} load @returns {Promise<Conversion | undefined>} */
async function loadConversion(settings, load) {
  if (settings.convert === "langchain") {
    if ((settings.format ??= "langchain") !== "langchain") {
      throw new CannotStart("LangChain's objects are made from the format `langchain` alone");
    }
    const { mapStoredMessageToChatMessage } = await load.langChain();
    return { convert: mapStoredMessageToChatMessage, restore: (message) => message.toDict() };
  }
  const [convert, restore] = await Promise.all(
    [settings.convert, settings.restore].map((it) =>
      typeof it === "string" ? load.function(it) : it,
    ),
  );
  if ([convert, restore].some((it) => it && typeof it !== "function") || (restore && !convert)) {
    throw new CannotStart("`convert` must be a function or `langchain`, and `restore` needs one");
  }
  return convert ? { convert, restore } : undefined;
}

/** Runs a promise or a generator to its end. @param {any} pending */
async function settle(pending) {
  const result = await pending;
  if (Array.isArray(result) || typeof result !== "object" || result === null) return result;
  if (!(Symbol.iterator in result || Symbol.asyncIterator in result)) return result;
  const items = [];
  for await (const item of result) items.push(item);
  return items;
}

/** The user's function, ready to answer requests. */
class Target {
  /** @param {Subject} subject @param {Json} flags @param {Loader} load */
  static async start({ exported, method, owner, source }, flags, load) {
    const { refusal = [], ...declared } = exported.TRIMCHECK ?? {};
    const given = Object.fromEntries(Object.entries(flags).filter(([, value]) => value !== null));
    const settings = { op: "trim", unit: "tokens", ...declared, ...given };
    settings.refusal = [...(given.refusal ?? []), ...refusal];
    let counter = exported.counter;
    if (given.counter) [settings.unit, counter] = ["counter", await load.function(given.counter)];
    if (settings.unit === "counter" && typeof counter !== "function") {
      const { no_counter: cure } = settings.advice;
      throw new CannotStart("the unit `counter` needs an export named `counter`" + cure);
    }
    const { argumentsFor, parameter } = adapt(method, settings);
    if (parameter) declared.about ??= `the number was passed as \`${parameter}\``;
    /** @type {(...values: Parameters<typeof argumentsFor>) => unknown} */
    const call = (...values) => method.apply(owner, argumentsFor(...values));
    const conversion = await loadConversion(settings, load);

    const sources = conversion ? [] : [Function.prototype.toString.call(method), source];
    const [own = "", whole = ""] = sources;
    const usesLangChain = whole.includes("@langchain/") && !LANGCHAIN_LOADER.test(own);
    Object.assign(declared, {
      format: settings.format,
      words: sources.map((source) => [...new Set(source.match(WORD))]),
      expects_objects: usesLangChain && LANGCHAIN_CLASS.test(own),
    });
    return new Target(declared, { call, counter, conversion }, settings);
  }

  /** @param {Json} declared
   * @param {{call: Function, counter: Function, conversion?: Conversion}} functions
   * @param {Json} settings */
  constructor(declared, { call, counter, conversion }, { refusal, advice, op, summarizes }) {
    this.declared = declared;
    this.call = call;
    this.counter = counter;
    this.conversion = conversion;
    /** @type {string[]} */
    this.refusals = refusal;
    this.advice = advice;
    this.summarizes = op === "cutoff" || Boolean(summarizes);
  }

  greeting() {
    return JSON.stringify({ protocol: 1, ...this.declared });
  }

  /** @param {string} line */
  async answer(line) {
    const request = JSON.parse(line);
    const { id, op, messages } = request;
    const reply = await (op === "count" ? this.measure(messages) : this.trim(request, line));
    const malformed = "returned a message that is not JSON";
    return serialize({ id, ...reply }) ?? JSON.stringify({ id, nanos: reply.nanos, malformed });
  }

  /** @param {Json[]} messages @returns {Promise<Json>} */
  async measure(messages) {
    try {
      const total = await this.counter(messages.map((it) => this.conversion?.convert(it) ?? it));
      if (Number.isFinite(total) && total >= 0) return { count: Math.ceil(total) };
      return { error: `the counter returned ${inspect(total)}, not a count for the whole list` };
    } catch (error) {
      return { error: describe(error) };
    }
  }

  /** @param {Json} request @param {string} line @returns {Promise<Json>} */
  async trim({ op, messages, budget, keep, weight = 1 }, line) {
    let loan;
    try {
      const { conversion, summarizes } = this;
      loan = conversion ? new ObjectLoan(line, conversion, summarizes) : new JsonLoan(messages, line);
    } catch (error) {
      return { unusable: `${this.culprit(messages)}\n${describe(error)}` };
    }
    const { count: unweighted } = loan;
    const count = (/** @type {any} */ message) => weight * unweighted(message);
    const start = process.hrtime.bigint();
    const elapsed = () => Number(process.hrtime.bigint() - start);
    let result;
    try {
      result = await settle(this.call(loan.given, op === "cutoff" ? keep : budget, count));
    } catch (error) {
      return { nanos: elapsed(), ...explain(error, this.refusals) };
    }
    /** @type {Json} */
    const reply = { nanos: elapsed() };

    if (result === undefined || result === null || Array.isArray(result)) {
      return { ...reply, ...this.trace(loan, result) };
    }
    if (typeof result !== "number") {
      return { ...reply, malformed: `returned a value of type ${typeof result}` };
    }
    const isIndex = op === "cutoff" && Number.isSafeInteger(result) && result >= 0;
    const malformed = `returned ${result}${op === "cutoff" ? "" : this.advice.index_for_trim}`;
    return { ...reply, ...(isIndex ? { cutoff: result } : { malformed }) };
  }

  /** Names the first message that `convert` fails on. @param {Json[]} messages */
  culprit(messages) {
    for (const message of messages) {
      const shown = JSON.stringify(message).slice(0, 300).replace(/[\uD800-\uDBFF]$/, "");
      try {
        this.conversion?.convert(message);
      } catch {
        return `this message could not be converted${this.advice.unconverted}: ${shown}`;
      }
    }
    return "a converted message could not be restored:";
  }

  /** @param {Loan} loan @param {any[] | null | undefined} result */
  trace(loan, result) {
    try {
      const { reply, isChanged } = loan.trace(result ?? loan.given);
      if (!result && !isChanged) reply.silent = true;
      else if (result && result !== loan.given && isChanged) reply.mutated = true;
      return reply;
    } catch (error) {
      if (error instanceof NeedsRestore) return { unusable: error.message + this.advice.no_restore };
      return { malformed: `returned what cannot be restored: ${error}` };
    }
  }
}

/** The part of a reply that says what was thrown.
 * @param {any} error @param {string[]} refusals @returns {Json} */
function explain(error, refusals) {
  if (error?.[OWN_REFUSAL]) return { refused: `${error.name}: ${error.message}` };
  for (let kind = Object(error); kind !== null; kind = Object.getPrototypeOf(kind)) {
    const name = [kind.constructor?.name, kind.name].find((it) => refusals.includes(it));
    if (name) return { refused: `${error.constructor?.name ?? name}: ${error.message}` };
  }
  return { error: describe(error), ...(refusals.length > 0 && { refused: false }) };
}

/** The greeting that says why there is no target. @param {unknown} error */
function refusalToStart(error) {
  const why = error instanceof CannotStart ? error.message : describe(error);
  return JSON.stringify({ protocol: 1, error: why });
}

module.exports = { Target, describe, explain, refusalToStart, settle };
