// Histories that the tests share, in the AI SDK's format.

export const ROWS = "row ".repeat(2000);
export const user = (content = "Go on.") => ({ role: "user", content });

export function call(...ids) {
  const part = (toolCallId) => ({ type: "tool-call", toolCallId, toolName: "look", input: {} });
  return { role: "assistant", content: ids.map(part) };
}

export function result(toolCallId, value = "found") {
  const output = { type: "text", value };
  return { role: "tool", content: [{ type: "tool-result", toolCallId, toolName: "look", output }] };
}

export function chat(turns) {
  const turn = (_, nth) => [
    user(),
    call(`c${nth}`),
    result(`c${nth}`),
    { role: "assistant", content: "Done." },
  ];
  return [{ role: "system", content: "Be brief." }, ...Array.from({ length: turns }, turn).flat()];
}

export const indices = (some, among) => Array.from(some, (it) => among.indexOf(it));
