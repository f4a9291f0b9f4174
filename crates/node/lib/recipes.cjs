// Makes the output of the caller's objects, by the recipes that the native code gives.

const { edited, maker, view } = require("./objects.cjs");

/** @param {any[]} recipes @param {readonly any[]} messages @returns {any[]} */
function follow(recipes, messages) {
  /** @param {Record<string, any>} members */
  const makeEach = (members) =>
    Object.fromEntries(Object.entries(members).map(([key, it]) => [key, make(it)]));

  /** @param {any} recipe @returns {any} */
  function make(recipe) {
    if (typeof recipe === "number") return messages[recipe];
    if ("value" in recipe) return recipe.value;
    if ("members" in recipe) return makeEach(recipe.members);
    if ("items" in recipe) return recipe.items.map(make);
    /** @type {(string | number)[]} */
    const path = recipe.at;
    const original = path.reduce((value, step) => view(value)[step], /** @type {any} */ (messages));
    return "set" in recipe ? edited(original, makeEach(recipe.set), recipe.remove) : original;
  }

  const [made, like] = [recipes.map(make), maker(messages)];
  const isNew = (/** @type {number} */ at) => recipes[at].members !== undefined;
  let neighbour = made.find((_, at) => !isNew(at)) ?? messages[0];
  return made.map((it, at) => (isNew(at) ? like(neighbour, it) : (neighbour = it)));
}

module.exports = { follow };
