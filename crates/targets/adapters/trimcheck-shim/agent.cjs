// Answers the protocol's requests by giving a whole agent its prompts.

const dns = require("node:dns");

const { explain, settle } = require("./target.cjs");

/** @typedef {Record<string, any>} Json */

/**
 * A client that was made earlier, or given its URL, would reach the real provider.
 * @param {string[]} hosts @returns {() => void} what lifts the bar
 */
function bar(hosts) {
  const { lookup } = dns;
  /** @param {string} host @param {any[]} rest */
  function guarded(host, ...rest) {
    if (!hosts.includes(host)) return Reflect.apply(lookup, dns, [host, ...rest]);
    const error = new Error(`trimcheck keeps the agent from ${host}`);
    return process.nextTick(rest.at(-1), Object.assign(error, { code: "ENOTFOUND" }));
  }
  Object.assign(dns, { lookup: Object.setPrototypeOf(guarded, lookup) });
  return () => void Object.assign(dns, { lookup });
}

/** The user's function of a list of prompts, ready to answer requests. */
class AgentTarget {
  /** @param {Function} method @param {Json} settings */
  constructor(method, { refusal }) {
    this.method = method;
    /** @type {string[]} */
    this.refusals = refusal ?? [];
  }

  greeting() {
    return JSON.stringify({ protocol: 1 });
  }

  /** @param {string} line */
  async answer(line) {
    const { id, prompts } = JSON.parse(line);
    // How many prompts a loop has taken tells the turn that an error came in.
    let taken = 0;
    function* counting() {
      for (const [nth, prompt] of prompts.entries()) {
        taken = Math.max(taken, nth + 1);
        yield prompt;
      }
    }
    Object.defineProperty(prompts, Symbol.iterator, { value: counting });
    const ended = await settle((async () => this.method(prompts))()).then(
      () => ({}),
      (error) => explain(error, this.refusals),
    );
    return JSON.stringify({ id, ...ended, taken: taken || null });
  }
}

module.exports = { AgentTarget, bar };
