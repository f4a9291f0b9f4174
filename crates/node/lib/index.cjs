// The package for CommonJS. `index.d.cts` describes it.

const { call, editedArray } = require("./bridge.cjs");
const errors = require("./errors.cjs");
const { serve } = require("./provider.cjs");
const { conduct } = require("./verify.cjs");

/** @typedef {typeof import("./index.d.cts")} Api */

/** @type {Api["trim"]} */
const trim = (messages, options) => editedArray("trim", call("trim", messages, options ?? {}));

/** @type {Api["repair"]} */
const repair = (messages, options = {}) => editedArray("repair", call("repair", messages, options));

/** @type {Api["check"]} */
const check = (messages, options = {}) => call("check", messages, options).violations;

/** @type {Api["count"]} */
const count = (messages, options = {}) => /** @type {any} */ (call("count", messages, options));

/** @param {readonly any[]} messages @param {Record<string, any>} options */
function cutoff(messages, options = {}) {
  const reply = call("cutoff", messages, options);
  if (reply.origins) return editedArray("cutoff", reply);
  const own = (/** @type {number[]} */ indices) => indices.map((index) => messages[index]);
  return { ...reply, summarize: own(reply.summarize), keep: own(reply.keep) };
}

/** @param {Function} method @param {object} options */
const verify = (method, options = {}) => conduct("verify", [], method, options);

/** @param {Function} method @param {unknown} paths @param {object} options */
const replay = (method, paths, options = {}) => conduct("replay", [paths].flat(), method, options);

module.exports = { ...errors, check, count, cutoff, repair, replay, serve, trim, verify };
