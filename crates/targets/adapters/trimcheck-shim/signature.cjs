// Finds which of a JavaScript function's parameters take the messages, the budget and `count`.

const COUNTER_NAME = /^count($|[A-Z_])|[cC]ounter|[cC]ost|measure|estimat|Fn$/;
const OPTIONS_NAME = /^[{[]|^_?(opt|conf|cfg|setting|param|model)/i;

/** The target cannot be called as asked; the message says what to change. */
class CannotStart extends Error {}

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

const nameOf = (/** @type {string} */ text) => text.split("=")[0].trim();
const isOptional = (/** @type {string} */ text) => text.includes("=");
const isCounter = (/** @type {string} */ text) =>
  COUNTER_NAME.test(nameOf(text)) || text.includes("=>");

/**
 * The places that could take the budget: the second if it is required, or else each optional one
 * whose default may be a number. A name says too little: `keepFirst` is no budget.
 * @param {string[]} parameters
 */
function budgetPlaces(parameters) {
  const [, second] = parameters;
  if (second === undefined) return [];
  if (!isOptional(second)) return OPTIONS_NAME.test(second) ? [] : [1];
  const takesNumber = (/** @type {string} */ text) =>
    /=\s*[\d.]/.test(text) ? !/^[{[]|=>/.test(text) : !isCounter(text) && !isOtherSetting(text);
  const isOtherSetting = (/** @type {string} */ text) =>
    /^[{[]|=\s*(["'`{[]|true\b|false\b|function\b|new\b)/.test(text);
  return [...parameters.keys()].filter((place) => place > 0 && takesNumber(parameters[place]));
}

/**
 * Whether the first `arity` of (messages, budget, count) suit these parameters.
 * @param {string[]} parameters @param {number | undefined} place the budget's @param {number} arity
 */
function fits(parameters, place, arity) {
  const third = parameters[2] ?? "";
  if (arity === 1) return parameters.length > 0 && (!place || isOptional(parameters[place] ?? ""));
  if (place !== 1) return place !== undefined && arity === 2;
  // TypeScript's `extra?` compiles to a plain parameter, so only a counter is missed if left out.
  if (arity === 2) return !isCounter(third) || isOptional(third);
  const isPlain = third !== "" && !isOptional(third) && !OPTIONS_NAME.test(third);
  return isPlain || (isCounter(third) && !/=\s*[\d"'{]/.test(third));
}

/**
 * Returns what makes the function's arguments, or explains which setting suits its signature.
 * @param {Function} method @param {Record<string, any>} settings
 * Where there was a choice, `parameter` is the one that takes the number.
 * @returns {{argumentsFor: (messages: unknown[], number: number, count: Function) => unknown[], parameter?: string}}
 */
function adapt(method, { target, op, unit, advice, budget, budget_parameter: chosen }) {
  const arities = [{ tokens: 3, none: 1 }[String(unit)] ?? 2];
  // `keep` is in messages, so a cutoff can do without `count`.
  if (op === "cutoff" && unit === "tokens") arities.push(2);
  // A function with a fixed budget may know it.
  if (budget && !chosen && (op === "cutoff" || unit !== "tokens")) arities.push(1);
  const parameters = parametersOf(method);
  // A name that no parameter has is a key of the options that follow the messages.
  const named = parameters?.map(nameOf).indexOf(chosen) ?? -1;
  const isKey = chosen && named < 1;
  const places = chosen || !parameters ? [Math.max(named, 1)] : budgetPlaces(parameters);

  const fitting = method.length > 3 && unit === "tokens" ? [] : [3, 2, 1];
  const suitable = parameters ? fitting.filter((n) => fits(parameters, places[0], n)) : arities;
  const arity = arities.find((wanted) => suitable.includes(wanted));
  const name = method.name || target.split(":").pop();
  const called = `${name}(${parameters?.join(", ")})`;
  const roles = ["messages", op === "cutoff" ? "keep" : "budget", "count"];
  if (arity === undefined) {
    const most = suitable[0] ?? 0;
    const cure = budget && most === 1 ? advice.fixed_in_tokens : advice.by_arity[most];
    const wanted = roles.slice(0, arities[0]).join(", ");
    throw new CannotStart(`${called} cannot be called as ${name}(${wanted}).${cure}`);
  }
  if (arity > 1 && places.length > 1) {
    const names = places.map((place) => nameOf(parameters?.[place] ?? "")).join(" or ");
    throw new CannotStart(`in ${called}, the ${roles[1]} could be ${names}${advice.which_parameter}`);
  }
  if (isKey && parameters && !/^\{|=\s*\{|^[\w$]+$/.test(parameters[1] ?? "")) {
    throw new CannotStart(`${called} has no parameter ${chosen}, and takes no options`);
  }
  /** @type {(messages: unknown[], number: number, count: Function) => unknown[]} */
  const argumentsFor = (messages, number, count) => {
    /** @type {unknown[]} */
    const values = [messages];
    if (arity > 1) values[places[0]] = isKey ? { [chosen]: number } : number;
    if (arity > 2) values[2] = count;
    return values;
  };
  const hasChoice = arity > 1 && !isKey && parameters?.some(isOptional);
  return { argumentsFor, parameter: hasChoice ? nameOf(parameters?.[places[0]] ?? "") : undefined };
}

module.exports = { CannotStart, adapt };
