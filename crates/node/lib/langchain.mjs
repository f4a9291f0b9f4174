// For LangChain JS, as an ES module.

import * as messages from "@langchain/core/messages";
import * as runnables from "@langchain/core/runnables";

import { trimMessagesOf } from "./trim-messages.cjs";

export const trimMessages = trimMessagesOf(messages, runnables);
