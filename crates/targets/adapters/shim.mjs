// Serves one JavaScript or TypeScript function over trimcheck's JSON-lines protocol
// (docs/protocol.md). Run as `node shim.mjs SETTINGS_JSON`. No packages; Node 18 or later.

import fs from "node:fs";
import Module, { createRequire } from "node:module";
import path from "node:path";
import { Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { inspect } from "node:util";
import vm from "node:vm";

/** @typedef {Record<string, any>} Json */

const COUNTER_NAME = /^count($|[A-Z_])|[cC]ounter|[cC]ost|measure|estimat|Fn$/;
const OPTIONS_NAME = /^[{[]|^_?(opt|conf|cfg|setting|param|model)/i;
const SURROGATE_PAIR = /[\uD800-\uDBFF][\uDC00-\uDFFF]/g;

// Packages resolve as they would from a file in the working directory.
const projectFile = path.resolve("[trimcheck].cjs");
const projectRequire = createRequire(projectFile);

/** The target cannot be called as asked; the message says what to change. */
class CannotStart extends Error {}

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

/** The stack, without the frames of this file and of Node itself. @param {unknown} error */
function describe(error) {
  if (!(error instanceof Error)) return `threw ${inspect(error)}`;
  const hidden = [import.meta.url, fileURLToPath(import.meta.url), "node:internal"];
  const lines = (error.stack ?? String(error)).split("\n");
  return lines.filter((line) => !hidden.some((place) => line.includes(place))).join("\n");
}

/**
 * `import(name)` as if written in another file. Node has no public way to do that.
 * @param {string} file @param {string} name @returns {Promise<Json>}
 */
function importFrom(file, name) {
  const importer = /** @type {any} */ (new Module(file));
  importer._compile("module.exports = (name) => import(name);", file);
  return importer.exports(name);
}

/** Lets both module systems load TypeScript. @param {string} file */
async function enableTypeScript(file) {
  for (const from of [file, projectFile]) {
    const require = createRequire(from);
    try {
      require.resolve("tsx/esm/api");
    } catch {
      continue;
    }
    require("tsx/cjs/api").register();
    (await importFrom(from, "tsx/esm/api")).register();
    return;
  }
  throw new CannotStart(`${file} is TypeScript, which needs tsx: npm install --save-dev tsx`);
}

/** Imports a file or a package. @param {string} where @returns {Promise<Json>} */
async function importModule(where) {
  let file = path.resolve(where);
  if (!fs.statSync(file, { throwIfNoEntry: false })?.isFile()) {
    try {
      file = projectRequire.resolve(where);
    } catch {
      if (/^[./]|\.[cm]?[jt]sx?$/.test(where)) throw new CannotStart(`no such file: ${where}`);
      return importFrom(projectFile, where); // a package that only `import` can see
    }
  }
  if (/\.[cm]?tsx?$/.test(file)) await enableTypeScript(file);
  return import(pathToFileURL(file).href);
}

/** A preset lies in a temporary folder, yet needs the project's packages. @param {string} file */
function runPreset(file) {
  const module = { exports: {} };
  const names = ["require", "module", "exports"];
  const body = vm.compileFunction(fs.readFileSync(file, "utf8"), names, { filename: file });
  body(projectRequire, module, module.exports);
  return module.exports;
}

/** @param {unknown} value */
function isClass(value) {
  return typeof value === "function" && /^class\b/.test(Function.prototype.toString.call(value));
}

/**
 * Resolves `WHERE:EXPORT`, where EXPORT may be dotted or `default`.
 * @param {string} reference @param {Json} settings
 * @returns {Promise<{exported: Json, method: Function, owner: unknown}>}
 */
async function load(reference, settings) {
  const [, where = reference, dotted = "default"] = /^(.+):([^:/\\]+)$/.exec(reference) ?? [];
  /** @type {Json} */
  let namespace;
  try {
    const isPreset = settings.preset && reference === settings.target;
    namespace = isPreset ? runPreset(where) : await importModule(where);
  } catch (/** @type {any} */ error) {
    if (error instanceof CannotStart) throw error;
    if (settings.install && /NOT_FOUND|NOT_EXPORTED/.test(error?.code)) {
      const cause = error.message.split("\n")[0];
      throw new CannotStart(`${cause}\nInstall it with: ${settings.install}`);
    }
    throw new CannotStart(`importing ${where} failed:\n${describe(error)}`);
  }
  // CommonJS exports arrive under `default`, and a compiled default export one level deeper.
  const inner = namespace.default;
  /** @type {Json} */
  const exported = { ...inner, ...namespace, default: inner?.__esModule ? inner.default : inner };

  /** @type {any} */
  let owner;
  /** @type {any} */
  let method = exported;
  for (const name of dotted.split(".")) {
    owner = method;
    if (owner === exported && inner?.[name] !== undefined && name !== "default") owner = inner;
    if (isClass(owner) && owner[name] === undefined) owner = new owner();
    method = owner?.[name] ?? (owner === exported && inner?.name === name ? inner : undefined);
  }
  if (typeof method !== "function" || isClass(method)) {
    const known = Object.keys(exported).filter((key) => typeof exported[key] === "function");
    const listing = known.join(", ") || "none";
    throw new CannotStart(`${where} exports no function ${dotted}; it exports: ${listing}`);
  }
  return { exported, method, owner };
}

/**
 * The declared parameters as source text, or null if the function takes any number.
 * `length` alone won't do: it stops at the first default value.
 * @param {Function} method @returns {string[] | null}
 */
function parametersOf(method) {
  const source = Function.prototype.toString.call(method);
  const bare = /^(?:async\s+)?([\w$]+)\s*=>/.exec(source);
  if (bare) return [bare[1]];
  if (source.includes("[native code]")) return null;
  const tokens = /\/\/.*|\/\*[^]*?\*\/|(["'`])(?:\\[^]|(?!\1)[^\\])*\1|[^]/g;
  const parameters = [""];
  let depth = 0;
  for (const [token] of source.slice(source.indexOf("(") + 1).matchAll(tokens)) {
    if (/^\/[/*]/.test(token)) continue;
    if ("([{".includes(token)) depth += 1;
    if (")]}".includes(token) && --depth < 0) break;
    if (token === "," && depth === 0) parameters.push("");
    else parameters[parameters.length - 1] += token;
  }
  const declared = parameters.map((text) => text.trim()).filter(Boolean);
  const forwards = declared.length === 0 && /\barguments\b/.test(source);
  return forwards || declared.some((text) => text.startsWith("...")) ? null : declared;
}

/** Whether the first `arity` of (messages, budget, count) suit these parameters.
 * @param {string[]} parameters @param {number} arity */
function fits(parameters, arity) {
  const [, budget = "", third = ""] = parameters;
  const isOptional = (/** @type {string} */ text) => text.includes("=");
  const isCounter = COUNTER_NAME.test(third.split("=")[0].trim()) || third.includes("=>");
  const takesBudget = budget !== "" && !OPTIONS_NAME.test(budget);
  if (arity === 1) return parameters.length > 0 && (!takesBudget || isOptional(budget));
  // TypeScript's `extra?` compiles to a plain parameter, so only a counter is missed if left out.
  if (arity === 2) return takesBudget && (!isCounter || isOptional(third));
  const isPlain = third !== "" && !isOptional(third) && !OPTIONS_NAME.test(third);
  return takesBudget && (isPlain || (isCounter && !/=\s*[\d"'{]/.test(third)));
}

/**
 * How many of (messages, budget, count) to pass; explains which setting suits another signature.
 * @param {Function} method @param {string} name @param {string} op @param {string} unit
 * @param {string[]} byArity
 */
function arityFor(method, name, op, unit, byArity) {
  const arities = [{ tokens: 3, none: 1 }[unit] ?? 2];
  // `keep` is in messages, so a cutoff can do without `count`.
  if (op === "cutoff" && unit === "tokens") arities.push(2);
  const parameters = parametersOf(method);
  if (parameters === null) return arities[0];
  const fitting = method.length > 3 && unit === "tokens" ? [] : [3, 2, 1];
  const suitable = fitting.filter((arity) => fits(parameters, arity));
  const arity = arities.find((wanted) => suitable.includes(wanted));
  if (arity !== undefined) return arity;
  const advice = byArity[suitable[0] ?? 0];
  const wanted = ["messages", op === "cutoff" ? "keep" : "budget", "count"].slice(0, arities[0]);
  throw new CannotStart(
    `${name}(${parameters.join(", ")}) cannot be called as ${name}(${wanted.join(", ")}).${advice}`,
  );
}

/** Reads package.json by path, as a package's `exports` may hide it. @param {string} name */
function installedVersion(name) {
  const folders = projectRequire.resolve.paths(name) ?? [];
  const file = folders.map((at) => path.join(at, name, "package.json")).find(fs.existsSync);
  return file ? JSON.parse(fs.readFileSync(file, "utf8")).version : "(unknown version)";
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

/** @param {unknown} value @returns {string | undefined} undefined if it is not JSON */
function serialize(value) {
  try {
    return JSON.stringify(value);
  } catch {
    return undefined;
  }
}

/** The user's function, ready to answer requests. */
class Target {
  /** @param {Json} settings */
  static async start(settings) {
    const { advice } = settings;
    const { exported, method, owner } = await load(settings.target, settings);
    const { package: name, refusal = [], ...declared } = exported.TRIMCHECK ?? {};
    if (name) declared.name = `${name} ${installedVersion(name)}`;
    let unit = settings.unit ?? declared.unit ?? "tokens";
    let counter = exported.counter;
    if (settings.counter) {
      const found = await load(settings.counter, settings);
      [unit, counter] = ["counter", found.method.bind(found.owner)];
    }
    if (unit === "counter" && typeof counter !== "function") {
      throw new CannotStart("the unit `counter` needs an export named `counter`" + advice.no_counter);
    }
    const op = settings.op ?? declared.op ?? "trim";
    const arity = arityFor(method, method.name || "default", op, unit, advice.by_arity);
    /** @type {(messages: Json[], number: number) => unknown} */
    const call = (messages, number) =>
      method.apply(owner, [messages, number, count].slice(0, arity));
    return new Target(declared, call, counter, [...(settings.refusal ?? []), ...refusal], advice);
  }

  /** @param {Json} declared @param {Function} call @param {Function} counter
   * @param {string[]} refusals @param {Json} advice */
  constructor(declared, call, counter, refusals, advice) {
    this.declared = declared;
    this.call = call;
    this.counter = counter;
    this.refusals = refusals;
    this.advice = advice;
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
      const total = await this.counter(messages);
      if (Number.isFinite(total) && total >= 0) return { count: Math.ceil(total) };
      return { error: `the counter returned ${inspect(total)}, not a count for the whole list` };
    } catch (error) {
      return { error: describe(error) };
    }
  }

  /** @param {Json} request @param {string} line @returns {Promise<Json>} */
  async trim({ op, messages: given, budget, keep }, line) {
    /** @type {Json[]} */
    const originals = [...given];
    const start = process.hrtime.bigint();
    const elapsed = () => Number(process.hrtime.bigint() - start);
    let result;
    try {
      result = await settle(this.call(given, op === "cutoff" ? keep : budget));
    } catch (error) {
      return { nanos: elapsed(), ...this.explain(error) };
    }
    /** @type {Json} */
    const reply = { nanos: elapsed() };

    // If the list still reads as it did in the request, there is no need to parse that again.
    const after = serialize(given);
    const untouched = line.endsWith(`:${after}}`) && originals.every((m, i) => m === given[i]);
    const pristine = untouched ? originals : JSON.parse(line).messages;
    if (result === undefined || result === null) result = given;
    else if (result !== given && !untouched && after !== serialize(pristine)) reply.mutated = true;

    if (Array.isArray(result)) {
      const indexOf = new Map();
      originals.forEach((message, i) => {
        if (untouched || serialize(message) === serialize(pristine[i])) indexOf.set(message, i);
      });
      const kept = Array.from(result, (message) => indexOf.get(message));
      return { ...reply, ...(kept.includes(undefined) ? { messages: result } : { keep: kept }) };
    }
    if (typeof result !== "number") {
      return { ...reply, malformed: `returned a value of type ${typeof result}` };
    }
    const isIndex = op === "cutoff" && Number.isSafeInteger(result) && result >= 0;
    const malformed = `returned ${result}${op === "cutoff" ? "" : this.advice.index_for_trim}`;
    return { ...reply, ...(isIndex ? { cutoff: result } : { malformed }) };
  }

  /** @param {any} error @returns {Json} */
  explain(error) {
    for (let kind = Object(error); kind !== null; kind = Object.getPrototypeOf(kind)) {
      const name = [kind.constructor?.name, kind.name].find((it) => this.refusals.includes(it));
      if (name) return { refused: `${error.constructor?.name ?? name}: ${error.message}` };
    }
    return { error: describe(error) };
  }
}

/**
 * Moves the protocol off a descriptor that the target may use, and puts `filler` in its place.
 * Node has no `dup`: this reopens the pipe by name, and a new file takes the lowest free number.
 * @param {number} descriptor @param {string} flags @param {string} filler
 */
function takePipe(descriptor, flags, filler) {
  let pipe;
  try {
    fs.closeSync(fs.openSync(filler, flags));
    pipe = fs.openSync(`/dev/fd/${descriptor}`, flags);
  } catch {
    // Without /dev/fd, replacing the stream covers all but direct use of the descriptor.
    const value = descriptor === 0 ? Readable.from([]) : process.stderr;
    Object.defineProperty(process, descriptor === 0 ? "stdin" : "stdout", { value });
    return descriptor;
  }
  fs.closeSync(descriptor);
  fs.openSync(filler, flags);
  return pipe;
}

/** Blocking reads answer sooner than a stream does. @param {number} descriptor */
function* readLines(descriptor) {
  const chunk = Buffer.allocUnsafe(1 << 16);
  /** @type {Buffer[]} */
  let partial = [];
  for (let size; (size = fs.readSync(descriptor, chunk)) > 0; ) {
    let rest = chunk.subarray(0, size);
    for (let end; (end = rest.indexOf("\n")) >= 0; rest = rest.subarray(end + 1)) {
      yield Buffer.concat([...partial, rest.subarray(0, end)]).toString();
      partial = [];
    }
    if (rest.length > 0) partial.push(Buffer.from(rest));
  }
}

const requests = readLines(takePipe(0, "r", "/dev/null"));
const replies = takePipe(1, "a", "/dev/fd/2");
const send = (/** @type {string} */ text) => fs.writeFileSync(replies, `${text}\n`);
const settings = JSON.parse(process.argv.splice(2)[0]);
// A promise that never settles is a hang; without a timer Node would just exit.
setInterval(() => {}, 1 << 30);

requests.next();
const target = await Target.start(settings).catch((error) => {
  const why = error instanceof CannotStart ? error.message : describe(error);
  send(JSON.stringify({ protocol: 1, error: why }));
  return process.exit(2);
});
send(JSON.stringify({ protocol: 1, ...target.declared }));
for (const line of requests) {
  const reply = await target.answer(line);
  // An error that the call left behind surfaces now, and is blamed on the right case.
  await nextTurn();
  send(reply);
}
process.exit(0);
