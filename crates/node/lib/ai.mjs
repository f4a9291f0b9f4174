// For the Vercel AI SDK, as an ES module.

export { prepareStep } from "./ai.cjs";
