export type Format =
  | "openai-chat"
  | "openai-responses"
  | "anthropic"
  | "gemini"
  | "bedrock"
  | "langchain"
  | "ai-sdk"
  | "pydantic-ai";
export type Role = "system" | "human" | "user" | "ai" | "assistant" | "tool" | "summary";
type Some<T> = T | readonly T[];

export interface RequestOptions {
  /** The model, whose tokens are counted and whose rules apply. */
  model?: string;
  /** Whose rules apply, if the model does not tell. */
  provider?: string;
  /** The messages' format, if it is not to be recognized. */
  format?: Format;
  /** A system prompt that is sent outside the list. */
  system?: unknown;
  /** The tools that are sent. */
  tools?: unknown;
  /** The other arguments of the request, such as `previous_response_id`. */
  request?: object;
}

export interface CountingOptions {
  /** How text is counted. By default, as the model does. */
  tokenizer?: "o200k_base" | "cl100k_base" | "approx";
  /** A flat cost for each image and attachment. */
  mediaTokens?: number;
}

export interface LevelOptions {
  /** Rules that are not reported, and whose faults are left alone. */
  allow?: Some<string>;
  /** Warnings that are taken for errors. */
  deny?: Some<string>;
}

interface CutOptions<Message> extends RequestOptions, CountingOptions, LevelOptions {
  /** Keep the latest human message. It is kept by default. */
  keepTask?: boolean;
  /** Keep these messages, counted from 0, and whatever belongs with them. */
  pin?: Some<number>;
  /** Your own counter of a whole list. It is given only lists that could be sent. */
  counter?: (messages: Message[]) => number;
  /** Your own counter of one message. */
  count?: (message: Message) => number;
}

export type TrimOptions<Message = unknown> = CutOptions<Message> & {
  /** Also cut text: oversized results first, then the message at the cut. */
  shorten?: boolean;
  /** Keep the system messages at the start. They are kept by default. */
  keepSystem?: boolean;
  /** Which end of the history is kept. */
  strategy?: "last" | "first";
  /** Start on one of these roles, after the system prompt. */
  startOn?: Some<Role>;
  /** First drop from the end until the last message has one of these roles. */
  endOn?: Some<Role>;
  /** Drop in batches of this many tokens or messages, to keep the prompt cache working. */
  step?: number;
} & (
    | {
        /** The budget for the whole request, with `system` and `tools`. */
        maxTokens: number;
      }
    | {
        /** The budget as a number of messages. */
        maxMessages: number;
      }
  );

export type CutoffOptions<Message = unknown> = CutOptions<Message> & {
  /** A hard limit on the whole request, with its summary. */
  maxTokens?: number;
  /** How much of that is left for the summary: a quarter, and at most 4,096. */
  reserve?: number;
} & ({ keepMessages: number } | { keepTokens: number });

export interface Violation {
  /** Its name, such as `orphan-result`. */
  rule: string;
  /** An error is what the provider would refuse. */
  level: "error" | "warning";
  index: number | null;
  /** What is wrong, and how to mend it. */
  message: string;
}

/** What was done to the input's messages from `first` to `last`, and why. */
export interface Change {
  action: "dropped" | "edited" | "moved" | "added";
  first: number;
  last: number;
  reason: string;
  /** All of that in a sentence. */
  message: string;
}

/** An array of the caller's own messages, which also tells how it came about. */
export type Edited<Message> = Message[] & {
  readonly changes: Change[];
  /** For each message, its index in the input, or null for a new one. */
  readonly origins: (number | null)[];
  /** The errors that came with the input and are still there. `repair` cures most. */
  readonly violations: Violation[];
};

export interface Cutoff<Message> {
  /** Where the tail begins. It is 0 if there is nothing to summarize. */
  index: number;
  /** What to give the summarizer. */
  summarize: Message[];
  /** What stays: the system prompt, the task, the pins and the tail. */
  keep: Message[];
  /** The indices of what goes because no provider would take it. */
  debris: number[];
  /** The indices of what needs mending first, which `cutoff` does when it is given the summary. */
  flawed: number[];
}

export interface Count {
  /** `overhead` and the sum of `messages`. */
  tokens: number;
  messages: number[];
  /** The system prompt outside the list, the tools and the request's framing. */
  overhead: number;
  /** Whether it is an estimate, which errs high. */
  estimate: boolean;
  /** Whether the model will read more than can be seen here, such as a file given by its URL. */
  atLeast: boolean;
  tokenizer: string;
  format: Format;
}

/**
 * Keeps as much of `messages` as fits, with every call beside its results. The input is never changed.
 * @throws {CannotFit} if the system prompt, the task and the newest exchange do not fit.
 */
export function trim<Message>(
  messages: readonly Message[],
  options: TrimOptions<Message>,
): Edited<Message>;

/** Every rule that `messages` break. `before` is the history as it was before a trim. */
export function check(
  messages: readonly unknown[],
  options?: RequestOptions &
    CountingOptions &
    LevelOptions & { maxTokens?: number; before?: readonly unknown[] },
): Violation[];

/** Makes a broken history acceptable with the least loss. Pass `allow: "pending-call"` while tools still run. */
export function repair<Message>(
  messages: readonly Message[],
  options?: RequestOptions & LevelOptions & { endOn?: Some<Role> },
): Edited<Message>;

/** Counts the tokens of `messages`, `system` and `tools`, offline. */
export function count(
  messages: readonly unknown[],
  options?: RequestOptions & CountingOptions,
): Count;

/** Puts `summary` in the place of what was to be summarized. Give the same options as before. */
export function cutoff<Message>(
  messages: readonly Message[],
  options: CutoffOptions<Message> & { summary: string },
): Edited<Message>;
/** Finds where to split `messages` for a summary. */
export function cutoff<Message>(
  messages: readonly Message[],
  options: CutoffOptions<Message>,
): Cutoff<Message>;

/** The flags of `trimcheck replay`. */
export interface ReplayOptions
  extends LevelOptions, Pick<RequestOptions, "model" | "provider" | "format"> {
  /** A `cutoff` is called with `keep`, and returns an index or a summarized history. */
  op?: "trim" | "cutoff";
  /** What the budget counts. Other than for tokens, the call has no `count`. */
  unit?: "tokens" | "messages" | "turns" | "chars" | "fraction" | "none";
  /** Your own counter, by which budgets are chosen and judged. */
  counter?: (messages: any[]) => number | Promise<number>;
  /** The one budget to try. */
  budget?: number;
  /** The parameter that takes the budget, or the key of the options that follow the messages. */
  budgetParameter?: string;
  wish?: boolean;
  freeSystem?: boolean;
  summarizes?: boolean;
  /** What the function promises. */
  options?: {
    keepSystem?: boolean;
    keepTask?: boolean;
    strategy?: "last" | "first";
    startOn?: Role[];
    endOn?: Role[];
  };
  /** The errors by which it declines. */
  refusal?: Some<string | (abstract new (...values: any[]) => unknown)>;
  /** Gives it objects: LangChain's, or what this makes of each message. */
  convert?: "langchain" | ((message: any) => unknown);
  restore?: (item: any) => unknown;
  /** Features that your agent never produces, or "unusual". */
  without?: Some<string>;
  /** How long one call may take, in seconds or as in "500ms". */
  timeout?: number | string;
  junit?: string;
  /** Ends the run, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}

/** The flags of `trimcheck verify`. */
export interface VerifyOptions extends ReplayOptions {
  cases?: number;
  /** How long to run, in seconds or as in "2m". By default, 3 seconds. */
  time?: number | string;
  seed?: number;
  shard?: string | [number, number];
  messages?: string | [number, number];
  turns?: number;
  from?: string;
  pointer?: string;
  /** A folder in which to save each finding. */
  save?: string;
  /** A folder of saved findings, which do not fail the run. */
  baseline?: string;
  jobs?: number;
}

/** Names, or an object from names to arguments. Without those, harmless ones are made from the schema. */
export type Tools = Some<string> | Record<string, Record<string, unknown> | null>;

/** What the mock provider's model may do. */
export interface ModelOptions extends LevelOptions {
  /** The only tools that it calls. The agent really runs them. */
  tool?: Tools;
  /** The tools through which it gives its answer, for an agent that takes no text. */
  answerTool?: Tools;
  /** The most tokens that it takes. */
  window?: number;
  /** Features to leave out, such as "bad-day". */
  without?: Some<string>;
}

/** The flags of `trimcheck verify --agent`. By default it runs 200 cases. */
export interface AgentOptions
  extends
    ModelOptions,
    Pick<VerifyOptions, "refusal" | "timeout" | "junit" | "signal" | "save" | "baseline">,
    Pick<VerifyOptions, "cases" | "time" | "seed" | "shard" | "messages"> {
  agent: true;
}

/** The flags of `trimcheck serve`. */
export interface ServeOptions extends ModelOptions {
  seed?: number;
  /** Replies to play over and over, in place of random ones: "A(c1,c2) A". */
  script?: string;
  port?: number;
}

/** A mock provider on loopback. */
export interface Provider {
  /** With no path. OpenAI's clients take it with `/v1`. */
  url: string;
  /** The base URLs and dummy keys that are set while it runs. */
  environment: Record<string, string>;
  /** The verdict on each request so far, as `trimcheck serve --json` prints it. */
  readonly requests: Record<string, any>[];
}

/**
 * Runs a mock provider while `test` runs. Clients that are made inside it talk to that.
 * Rejects with `RequestRefused` if it refused a request, or with `CannotRun` if none arrived.
 */
export function serve<Result>(
  test: (provider: Provider) => Result | Promise<Result>,
  options?: ServeOptions,
): Promise<Result>;

/** The command's JSON report, and the one for people as `text`. */
export interface Report {
  text: string;
  passed: boolean;
  seed: number | null;
  cases: number;
  findings: Record<string, any>[];
  [key: string]: unknown;
}

/** By default it is called with OpenAI chat messages, and what it returns should cost at most `budget`. */
export type Trimmer = (messages: any[], budget: any, count: (message: any) => number) => unknown;

/**
 * Hunts for a history on which `trimmer` goes wrong, and shrinks it to a few messages.
 * Rejects with `VerifyFailed`, an `AssertionError` with the report, or with `CannotRun`.
 */
export function verify(trimmer: Trimmer, options?: VerifyOptions): Promise<Report>;
/** Tests a whole agent, whose provider is then trimcheck. It makes its client inside the call. */
export function verify(
  agent: (prompts: string[]) => unknown,
  options: AgentOptions,
): Promise<Report>;

/** Runs saved cases on `trimmer`: files, or folders of them. It rejects as `verify` does. */
export function replay(
  trimmer: Trimmer,
  paths: Some<string>,
  options?: ReplayOptions,
): Promise<Report>;
export function replay(
  agent: (prompts: string[]) => unknown,
  paths: Some<string>,
  options: AgentOptions,
): Promise<Report>;

/** The base of all that trimcheck throws, but for `VerifyFailed`. */
export class TrimcheckError extends Error {}
/** Not even the system prompt, the task and the newest exchange fit in the budget. */
export class CannotFit extends TrimcheckError {
  /** The least budget that would do. */
  needed: number;
  budget: number;
}
/** No cut starts and ends on the roles that were asked for, or that the provider demands. */
export class NoSuchEdge extends TrimcheckError {}
/** The summary does not fit beside what was to be kept. */
export class SummaryTooLong extends TrimcheckError {
  /** The `reserve` with which to find the cutoff, and to summarize, again. */
  reserve: number;
}
/** The messages are in no format that trimcheck reads. */
export class Unreadable extends TrimcheckError {
  index?: number | null;
}
/** A message is too malformed for the edit that it needs. */
export class Uneditable extends TrimcheckError {
  index: number;
}
/** An option is unknown, its value is wrong, or two contradict each other. */
export class InvalidOption extends TrimcheckError {}
/** `verify` could not test the function as asked. The message says what to change. */
export class CannotRun extends TrimcheckError {}
/** The provider of `serve` refused a request. The message says which, and why. */
export class RequestRefused extends TrimcheckError {}
/** `verify` found an error. It is an `AssertionError`, whose message is the report. */
export class VerifyFailed extends Error {
  readonly report: Report;
}
/** `verify` found no error, but made the function cut too seldom to tell. */
export class Inconclusive extends VerifyFailed {}
