// The package for ES modules.

import trimcheck from "./index.cjs";

export const { check, count, cutoff, repair, replay, serve, trim, verify } = trimcheck;
export const { CannotFit, CannotRun, Inconclusive, InvalidOption, NoSuchEdge, RequestRefused } =
  trimcheck;
export const { SummaryTooLong, TrimcheckError, Uneditable, Unreadable, VerifyFailed } = trimcheck;
export default trimcheck;
