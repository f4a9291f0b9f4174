// Keeps the system prompt and as many whole turns as fit, and refuses if the last one does not.

/** @typedef {{role: string, tool_call_id?: string, tool_calls?: {id: string}[]}} Message */

export class CannotFit extends Error {}

export const TRIMCHECK = { refusal: ["CannotFit"] };

/** @param {Message[]} messages @param {number} budget @param {(m: Message) => number} count */
export function trim(messages, budget, count) {
  let promptEnd = 0;
  while (["system", "developer"].includes(messages[promptEnd]?.role)) promptEnd += 1;
  const system = messages.slice(0, promptEnd);
  let room = budget - system.reduce((sum, message) => sum + count(message), 0);

  // A human message between a call and its result does not open a turn.
  const awaitingCall = new Set();
  let start = messages.length;
  for (let index = messages.length - 1; index >= promptEnd; index -= 1) {
    const message = messages[index];
    room -= count(message);
    if (room < 0) break;
    if (message.role === "tool") awaitingCall.add(message.tool_call_id);
    for (const call of message.tool_calls ?? []) awaitingCall.delete(call.id);
    if (index === promptEnd || (message.role === "user" && awaitingCall.size === 0)) start = index;
  }
  if (room < 0 && start === messages.length) throw new CannotFit("the last turn does not fit");
  return [...system, ...messages.slice(start)];
}
