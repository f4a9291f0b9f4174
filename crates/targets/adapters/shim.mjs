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

import { JsonLoan, NeedsRestore, ObjectLoan, serialize } from "./shim-conversion.mjs";
import { CannotStart, adapt } from "./shim-signature.mjs";

/** @typedef {Record<string, any>} Json */
/** @typedef {import("./shim-conversion.mjs").Conversion} Conversion */

// Quoted words and properties, which tell what the function expects of its messages.
const WORD = /(?<=["'`.])[A-Za-z_][\w-]*|mapStoredMessagesToChatMessages/g;
const LANGCHAIN_CLASS = /instanceof [\w.]*(AI|Human|System|Tool)Message|Message\.isInstance|is\w+Message\(/;
const LANGCHAIN_LOADER = /coerceMessageLike|mapStoredMessage/;

// Packages resolve as they would from a file in the working directory.
const projectFile = path.resolve("[trimcheck].cjs");
const projectRequire = createRequire(projectFile);

/** The stack, without the frames of the shim and of Node itself. @param {unknown} error */
function describe(error) {
  if (!(error instanceof Error)) return `threw ${inspect(error)}`;
  const hidden = [import.meta.url, fileURLToPath(import.meta.url), "node:internal"].map((place) =>
    place.replace(/\.mjs$/, ""),
  );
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

/** @param {string} reference @param {Json} settings @returns {Promise<any>} */
async function loadFunction(reference, settings) {
  const { method, owner } = await load(reference, settings);
  return method.bind(owner);
}

/** LangChain's classes differ between its two builds, so this takes the one that is in use. */
async function loadLangChain() {
  for (const name of Object.keys(process.env)) {
    if (/^LANG(SMITH|CHAIN)_TRACING/.test(name)) delete process.env[name];
  }
  const name = "@langchain/core/messages";
  const isRequired = Object.keys(projectRequire.cache).some((it) => /@langchain.core.*cjs$/.test(it));
  try {
    return isRequired ? projectRequire(name) : await importFrom(projectFile, name);
  } catch (/** @type {any} */ error) {
    throw new CannotStart(`${error.message}\nInstall it with: npm install @langchain/core`);
  }
}

/** @param {Json} settings @returns {Promise<Conversion | undefined>} */
async function loadConversion(settings) {
  if (settings.convert === "langchain") {
    if ((settings.format ??= "langchain") !== "langchain") {
      throw new CannotStart("LangChain's objects are made from the format `langchain` alone");
    }
    const { mapStoredMessageToChatMessage } = await loadLangChain();
    return { convert: mapStoredMessageToChatMessage, restore: (message) => message.toDict() };
  }
  const [convert, restore] = await Promise.all(
    [settings.convert, settings.restore].map((it) =>
      typeof it === "string" ? loadFunction(it, settings) : it,
    ),
  );
  if ([convert, restore].some((it) => it && typeof it !== "function") || (restore && !convert)) {
    throw new CannotStart("`convert` must be a function or `langchain`, and `restore` needs one");
  }
  return convert ? { convert, restore } : undefined;
}

/** The source of a function, and that of the file that `reference` names.
 * @param {Function} method @param {string} reference */
function sourcesOf(method, reference) {
  const file = reference.replace(/:[^:/\\]+$/, "");
  const isFile = fs.statSync(file, { throwIfNoEntry: false })?.isFile();
  return [Function.prototype.toString.call(method), isFile ? fs.readFileSync(file, "utf8") : ""];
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

/** The user's function, ready to answer requests. */
class Target {
  /** @param {Json} flags */
  static async start(flags) {
    const { exported, method, owner } = await load(flags.target, flags);
    const { package: name, refusal = [], ...declared } = exported.TRIMCHECK ?? {};
    if (name) declared.name = `${name} ${installedVersion(name)}`;
    const given = Object.fromEntries(Object.entries(flags).filter(([, value]) => value !== null));
    const settings = { op: "trim", unit: "tokens", ...declared, ...given };
    settings.refusal = [...(given.refusal ?? []), ...refusal];
    let counter = exported.counter;
    if (given.counter) [settings.unit, counter] = ["counter", await loadFunction(given.counter, flags)];
    if (settings.unit === "counter" && typeof counter !== "function") {
      const { no_counter: cure } = settings.advice;
      throw new CannotStart("the unit `counter` needs an export named `counter`" + cure);
    }
    const { argumentsFor, parameter } = adapt(method, settings);
    if (parameter) declared.about ??= `the number was passed as \`${parameter}\``;
    /** @type {(...values: Parameters<typeof argumentsFor>) => unknown} */
    const call = (...values) => method.apply(owner, argumentsFor(...values));
    const conversion = await loadConversion(settings);

    const sources = conversion ? [] : sourcesOf(method, flags.target);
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
      return { nanos: elapsed(), ...this.explain(error) };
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

  /** @param {JsonLoan | ObjectLoan} loan @param {any[] | null | undefined} result */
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

  /** @param {any} error @returns {Json} */
  explain(error) {
    for (let kind = Object(error); kind !== null; kind = Object.getPrototypeOf(kind)) {
      const name = [kind.constructor?.name, kind.name].find((it) => this.refusals.includes(it));
      if (name) return { refused: `${error.constructor?.name ?? name}: ${error.message}` };
    }
    return { error: describe(error), ...(this.refusals.length > 0 && { refused: false }) };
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
