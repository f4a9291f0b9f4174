// For LangChain JS. `langchain.d.cts` describes it.

const { trimMessagesOf } = require("./trim-messages.cjs");

exports.trimMessages = trimMessagesOf(
  require("@langchain/core/messages"),
  require("@langchain/core/runnables"),
);
