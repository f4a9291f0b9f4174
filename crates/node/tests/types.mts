// It is only type-checked, against the installed package.

import { HumanMessage, type BaseMessage } from "@langchain/core/messages";
import { generateText, type ModelMessage } from "ai";
import { CannotFit, cutoff, trim, verify } from "trimcheck";
import { prepareStep } from "trimcheck/ai";
import { trimMessages } from "trimcheck/langchain";

const messages: ModelMessage[] = [];
export const kept: ModelMessage[] = trim(messages, { maxTokens: 9, count: (it) => it.role.length });
export const index: number = cutoff(messages, { keepMessages: 2 }).index;
export const summarized: ModelMessage[] = cutoff(messages, { keepMessages: 2, summary: "x" });
export const theirs: BaseMessage[] = await trimMessages([new HumanMessage("Hi")], {
  maxTokens: 9,
  tokenCounter: () => 1,
});
await generateText({ model: "m", messages, prepareStep: prepareStep({ maxTokens: 9, tools: {} }) });
await verify((some: ModelMessage[], budget: number) => some.slice(-budget), {
  unit: "messages",
  refusal: CannotFit,
});
// @ts-expect-error A budget is needed.
trim(messages, { model: "gpt-4o" });
