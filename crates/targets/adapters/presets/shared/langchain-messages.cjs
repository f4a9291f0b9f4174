for (const name of Object.keys(process.env)) {
  if (/^LANG(SMITH|CHAIN)_TRACING/.test(name)) delete process.env[name];
}

const { coerceMessageLikeToMessage } = require("@langchain/core/messages");

/** @type {Record<string, string>} */
const ROLES = { human: "user", ai: "assistant" };

/** @param {any} message a LangChain message */
function asOpenAi({ type, content, tool_call_id, tool_calls }) {
  const calls = tool_calls?.map((/** @type {any} */ { id, name, args }) => ({
    id,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  const role = ROLES[type] ?? type;
  return { role, content, tool_call_id, tool_calls: calls?.length ? calls : undefined };
}

/** LangChain's messages, and the way back to the given ones. @param {any[]} messages */
function convert(messages) {
  const history = messages.map((message, index) =>
    coerceMessageLikeToMessage({ ...message, content: message.content ?? "", id: `${index}` }),
  );
  const before = history.map((message) => JSON.stringify(asOpenAi(message)));
  const restore = (/** @type {any} */ message) => {
    if (!message) return null;
    const after = asOpenAi(message);
    return JSON.stringify(after) === before[message.id] ? messages[message.id] : after;
  };
  return { history, restore };
}

exports.convert = convert;
