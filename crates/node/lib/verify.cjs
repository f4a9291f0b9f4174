// Answers a run's requests with the shim that the command uses, in the caller's own event loop.

// A test may fake the global timers, but not these.
const { clearTimeout, setImmediate, setTimeout } = require("node:timers");
const { inspect } = require("node:util");
const vm = require("node:vm");

const { AgentTarget } = require("#shim/agent");
const { Target, refusalToStart } = require("#shim/target");
const { CannotRun, Inconclusive, VerifyFailed } = require("./errors.cjs");
const { native } = require("./native.cjs");
const { encoder } = require("./objects.cjs");
const { redirect } = require("./provider.cjs");

/** @typedef {Record<string, any>} Json */

const LONGEST_TIMER = 2 ** 31 - 1;
const CALL = new vm.Script("work()");

/** @param {Function} method */
function nameOf(method) {
  const name = method.name.replace(/^bound /, "");
  return /^[\w$]+$/.test(name) ? name : "fn";
}

/**
 * What `work` resolves to, or null if it takes too long. Only a script can be stopped in a loop.
 * @param {number} seconds @param {() => Promise<string>} work @param {vm.Context} context
 * @returns {Promise<string | null>}
 */
async function within(seconds, work, context) {
  const timeout = Math.min(Math.ceil(seconds * 1000), LONGEST_TIMER);
  let timer;
  try {
    const late = new Promise((resolve) => (timer = setTimeout(resolve, timeout, null)));
    return await Promise.race([
      CALL.runInContext(Object.assign(context, { work }), { timeout }),
      late,
    ]);
  } catch (/** @type {any} */ error) {
    if (error?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return null;
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** @param {import("./native.cjs").Run} run @param {AbortSignal} [signal] */
async function* requestsOf(run, signal) {
  for (let request; (request = run.fetch());) {
    if (request[0]) yield request;
    await new Promise((resolve) => setImmediate(resolve));
    signal?.throwIfAborted();
  }
}

/** @param {string} command @param {unknown[]} paths @param {Function} method @param {Json} given
 * @returns {Promise<import("./index.d.cts").Report>} */
async function conduct(command, paths, method, { options: promises, signal, ...options }) {
  if (typeof method !== "function")
    throw new CannotRun(`expected a function, not ${typeof method}`);
  // The run knows each function by a name alone.
  /** @type {Map<string, Function>} */
  const named = new Map();
  for (const key of ["counter", "convert", "restore"].filter(
    (it) => typeof options[it] === "function",
  )) {
    const name = nameOf(options[key]);
    named.set(named.has(name) || name === "langchain" ? key : name, options[key]);
    options[key] = [...named.keys()].at(-1);
  }
  options.refusal &&= [options.refusal].flat().map((it) => it.name ?? it);
  const code = promises && inspect(promises, { breakLength: Infinity });
  const run = new native.Run(
    encoder()({ command, name: nameOf(method), paths, options, promises: code }),
  );

  const snakeCased = Object.entries(promises ?? {}).map(([key, it]) => [
    key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
    it,
  ]);
  const subject = {
    method,
    exported: { TRIMCHECK: { options: Object.fromEntries(snakeCased) } },
    source: "",
  };
  const loader = {
    function: async (/** @type {string} */ name) => named.get(name) ?? name,
    langChain: async () => require("@langchain/core/messages"),
  };
  const context = vm.createContext();
  let target, restore;
  try {
    for await (const [line, seconds] of requestsOf(run, signal)) {
      if (target) {
        run.reply(await within(seconds, target.answer.bind(target, line), context));
        continue;
      }
      try {
        const settings = JSON.parse(line);
        restore = settings.environment && redirect(settings.environment);
        target = restore
          ? new AgentTarget(method, settings)
          : await Target.start(subject, settings, loader);
        run.reply(target.greeting());
      } catch (error) {
        run.reply(refusalToStart(error));
      }
    }
  } catch (error) {
    run.finish();
    throw error;
  } finally {
    restore?.();
  }
  const [status, text, details] = run.finish();
  if (status === 2 || details === null) throw new CannotRun(text);
  const report = { ...JSON.parse(details), text };
  if (status !== 0) throw new (status === 1 ? VerifyFailed : Inconclusive)(report);
  return report;
}

module.exports = { conduct };
