// The errors. `index.d.cts` describes them.

const { AssertionError } = require("node:assert");

class TrimcheckError extends Error {
  get name() {
    return this.constructor.name;
  }
}

class CannotFit extends TrimcheckError {
  // By this, `verify` knows it for a refusal.
  get [Symbol.for("trimcheck.CannotFit")]() {
    return true;
  }
}
class NoSuchEdge extends TrimcheckError {}
class SummaryTooLong extends TrimcheckError {}
class Unreadable extends TrimcheckError {}
class Uneditable extends TrimcheckError {}
class InvalidOption extends TrimcheckError {}
class CannotRun extends TrimcheckError {}
class RequestRefused extends TrimcheckError {}

class VerifyFailed extends AssertionError {
  /** @param {import("./index.d.cts").Report} report */
  constructor(report) {
    super({ message: report.text });
    // A test runner prints every enumerable member, and a diff if it finds these two.
    for (const key of Object.keys(this)) Object.defineProperty(this, key, { enumerable: false });
    for (const key of ["actual", "expected"]) Reflect.deleteProperty(this, key);
    Object.defineProperty(this, "report", { value: report });
  }
}

class Inconclusive extends VerifyFailed {}

module.exports = {
  CannotFit,
  CannotRun,
  Inconclusive,
  InvalidOption,
  NoSuchEdge,
  RequestRefused,
  SummaryTooLong,
  TrimcheckError,
  Uneditable,
  Unreadable,
  VerifyFailed,
};
