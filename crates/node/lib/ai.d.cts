import type { TrimOptions } from "./index.cjs";

type WithTools<Options> = Options extends unknown
  ? Omit<Options, "tools"> & { tools?: Record<string, unknown> }
  : never;

/**
 * Makes a `prepareStep` that trims before each request, with the options of `trim`.
 *
 *     generateText({ model, tools, prompt, prepareStep: prepareStep({ maxTokens: 8000, tools }) });
 *
 * The model is the step's own, and from version 7 on so are the instructions. Pass `tools`, and in
 * version 6 `system`, to have them count.
 */
export function prepareStep(
  options: WithTools<TrimOptions<any>>,
): <Message>(step: {
  messages: Message[];
  model?: string | { modelId: string };
  instructions?: unknown;
}) => Promise<{ messages: Message[] }>;
