// Compiling and checking a skill, and finding payloads that pass its gates.

export type { Witness } from "../3-check/check.ts";
export { describeGrounds, footingOf } from "../3-check/grounds/grounds.ts";
export { suggestPayload } from "../3-check/suggest.ts";
export { exampleInput, exampleOf } from "../3-check/witness/examples.ts";
export { compile } from "../compile.ts";
