// `serve`: the mock provider, in the caller's own test.

const { bar } = require("#shim/agent");
const { CannotRun, InvalidOption, RequestRefused } = require("./errors.cjs");
const { native } = require("./native.cjs");
const { encoder } = require("./objects.cjs");

/**
 * Points this process at a mock provider, and keeps it from the real ones.
 * @param {Record<string, string>} variables @returns {() => void} what undoes that
 */
function redirect(variables) {
  const before = Object.keys(variables).map((name) => ({ name, value: process.env[name] }));
  const lift = bar(native.providerHosts());
  Object.assign(process.env, variables);
  return () => {
    lift();
    for (const { name, value } of before) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
  };
}

/** @type {typeof import("./index.d.cts").serve} */
async function serve(test, options = {}) {
  if (typeof test !== "function") throw new CannotRun(`expected a function, not ${typeof test}`);
  let running;
  try {
    running = new native.Provider(encoder()(options));
  } catch (/** @type {any} */ error) {
    throw new InvalidOption(error.message);
  }
  const provider = {
    ...JSON.parse(running.about()),
    get requests() {
      return JSON.parse(running.requests());
    },
  };
  const restore = redirect(provider.environment);
  let result, status, text;
  try {
    result = await test(provider);
  } finally {
    restore();
    [status, text] = running.finish();
  }
  if (status !== 0) throw new (status === 1 ? RequestRefused : CannotRun)(text);
  return result;
}

module.exports = { redirect, serve };
