import * as trimcheck from "./index.cjs";

export * from "./index.cjs";
export default trimcheck;
