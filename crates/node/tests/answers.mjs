// The package's answers to the requests and calls on standard input, for `test_recordings.py`.

import { text } from "node:stream/consumers";

import trimcheck from "trimcheck";

const camel = (key) => key.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

function answer([key, request], [command, options]) {
  const given = Object.fromEntries(Object.entries(options).map(([name, it]) => [camel(name), it]));
  try {
    const it = trimcheck[command](request[key], { request, ...given });
    if (it.origins) return [it, it.origins, it.violations];
    if (command === "check") return [it];
    return command === "count" ? [it.tokens, it.messages] : [it.index, it.debris, it.flawed];
  } catch (error) {
    if (error instanceof trimcheck.TrimcheckError) return "refused";
    throw error;
  }
}

const [requests, calls] = JSON.parse(await text(process.stdin));
console.log(JSON.stringify(calls.map((call) => requests.map((request) => answer(request, call)))));
