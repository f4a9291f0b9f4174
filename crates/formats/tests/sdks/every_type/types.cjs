// Prints the types that the AI SDK and LangChain JS know, as JSON. No model is called.
const commands = {
  // Buffers and URL objects have no JSON form, and a string may stand for each.
  "ai-sdk": () => require("zod").toJSONSchema(require("ai").modelMessageSchema, { unrepresentable: "any" }),
  langchain: () => require("@langchain/core/messages").KNOWN_BLOCK_TYPES,
};

process.stdout.write(JSON.stringify(commands[process.argv[2]]()));
