// Makes and loads histories with LangChain JS and the AI SDK, for test_sdk_types.py. No model is called.
const { readFileSync } = require("node:fs");

const input = () => JSON.parse(readFileSync(0, "utf8"));

const commands = {
  "dump-langchain"(form) {
    const lc = require("@langchain/core/messages");
    const call = (id) => ({ id, name: "look", args: { q: "x" } });
    const invalid = { id: "c3", name: "look", args: '{"q', error: "not JSON" };
    const history = [
      new lc.SystemMessage("Be brief."),
      new lc.HumanMessage("First"),
      new lc.AIMessage({ content: "", tool_calls: [call("c1"), call("c2")], invalid_tool_calls: [invalid] }),
      new lc.ToolMessage("row ".repeat(300), "c1"),
      new lc.HumanMessage("Second"),
      new lc.ToolMessage("late", "c2"),
      new lc.ToolMessage("stray", "c0"),
      new lc.AIMessage("Done"),
      new lc.HumanMessage("Third"),
    ];
    return form === "stored" ? lc.mapChatMessagesToStoredMessages(history) : history;
  },

  async "load-langchain"(form) {
    const { mapStoredMessagesToChatMessages } = require("@langchain/core/messages");
    const { load } = require("@langchain/core/load");
    const messages = form === "stored" ? mapStoredMessagesToChatMessages(input()) : await load(JSON.stringify(input()));
    return messages.map((message) => message.type);
  },

  "dump-ai-sdk"() {
    const user = (text) => ({ role: "user", parts: [{ type: "text", text }] });
    const look = (toolCallId, more) => ({ type: "tool-look", toolCallId, input: { q: "x" }, ...more });
    const step = { type: "step-start" };
    const approved = { state: "output-available", output: { rows: "row ".repeat(300) }, approval: { id: "a1", approved: true } };
    const searched = { state: "output-available", output: "none", providerExecuted: true };
    return require("ai").convertToModelMessages([
      user("First"),
      { role: "assistant", parts: [step, { type: "reasoning", text: "Hm" }, look("c1", approved), look("s1", searched)] },
      user("Second"),
      { role: "assistant", parts: [step, look("c2", { state: "input-available" })] },
      user("Third"),
    ]);
  },

  async "validate-ai-sdk"() {
    const { standardizePrompt, convertToLanguageModelPrompt } = require("ai/internal");
    const prompt = await standardizePrompt({ messages: input() });
    const download = async (files) => files.map(() => null);
    return (await convertToLanguageModelPrompt({ prompt, supportedUrls: {}, download })).length;
  },
};

async function main([command, ...rest]) {
  process.stdout.write(JSON.stringify(await commands[command](...rest)));
}

main(process.argv.slice(2));
