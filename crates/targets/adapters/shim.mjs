// Serves one JavaScript or TypeScript function over trimcheck's JSON-lines protocol
// (docs/protocol.md). Run as `node shim.mjs SETTINGS_JSON`. No packages; Node 18 or later.

import fs from "node:fs";
import Module, { createRequire } from "node:module";
import path from "node:path";
import { Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import vm from "node:vm";

import { AgentTarget, bar } from "./trimcheck-shim/agent.cjs";
import { CannotStart } from "./trimcheck-shim/signature.cjs";
import { Target, describe, refusalToStart } from "./trimcheck-shim/target.cjs";

/** @typedef {Record<string, any>} Json */

// Packages resolve as they would from a file in the working directory.
const projectFile = path.resolve("[trimcheck].cjs");
const projectRequire = createRequire(projectFile);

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

/** Reads package.json by path, as a package's `exports` may hide it. @param {string} name */
function installedVersion(name) {
  const folders = projectRequire.resolve.paths(name) ?? [];
  const file = folders.map((at) => path.join(at, name, "package.json")).find(fs.existsSync);
  return file ? JSON.parse(fs.readFileSync(file, "utf8")).version : "(unknown version)";
}

/** @param {Json} settings */
async function start(settings) {
  if (settings.op === "agent") {
    bar(settings.barred_hosts);
    return new AgentTarget(await loadFunction(settings.target, settings), settings);
  }
  const { exported, method, owner } = await load(settings.target, settings);
  const { package: name, ...declared } = exported.TRIMCHECK ?? {};
  if (name) declared.name = `${name} ${installedVersion(name)}`;
  const file = settings.target.replace(/:[^:/\\]+$/, "");
  const isFile = fs.statSync(file, { throwIfNoEntry: false })?.isFile();
  const source = isFile ? fs.readFileSync(file, "utf8") : "";
  const subject = { exported: { ...exported, TRIMCHECK: declared }, method, owner, source };
  return Target.start(subject, settings, {
    function: (reference) => loadFunction(reference, settings),
    langChain: loadLangChain,
  });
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
const target = await start(settings).catch((error) => {
  send(refusalToStart(error));
  return process.exit(2);
});
send(target.greeting());
for (const line of requests) {
  const reply = await target.answer(line);
  // An error that the call left behind surfaces now, and is blamed on the right case.
  await nextTurn();
  send(reply);
}
process.exit(0);
