import type { trimMessages as theirs } from "@langchain/core/messages";

/**
 * Takes the arguments of LangChain's function, and gives its answer if that is a valid history.
 * Where it would split a call from its result, or leave nothing to send, `trim` answers with the
 * same budget and counter, or throws `CannotFit`. Pass `includeSystem: true, startOn: "human"` to
 * keep the system prompt and the task too.
 */
export const trimMessages: typeof theirs;
