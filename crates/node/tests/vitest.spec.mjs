import { trim, verify } from "trimcheck";
import { expect, test, vi } from "vitest";

test("a green run, with fake timers", async () => {
  vi.useFakeTimers();
  const report = await verify(
    (messages, budget, count) => trim(messages, { maxTokens: budget, count }),
    { cases: 1000 },
  );
  vi.useRealTimers();
  expect(report.passed).toBe(true);
}, 120_000);

test("a red run", async () => {
  const run = verify((messages, budget) => messages.slice(-budget), {
    unit: "messages",
    cases: 1000,
  });
  await expect(run).rejects.toThrow("error[orphan-result]");
}, 120_000);
