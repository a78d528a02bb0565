import type { Model } from "@rsa/schemas";
import { machineId } from "../machine/lower/targets.ts";
import { packModel } from "../machine/model/packed.ts";
import { piecesOf, quote } from "./literals.ts";

/** JSON is full of double quotes, and reads better without their escapes. */
function singleQuoted(literal: string): string {
  return `'${literal.slice(1, -1).replace(/\\.|'/g, (found) => (found === '\\"' ? '"' : found === "'" ? "\\'" : found))}'`;
}

export function printDefinition(model: Model): string {
  const lines = piecesOf(JSON.stringify(packModel(model)), 117, (piece) => singleQuoted(quote(piece)));
  return `type SkillTypes = { event: SkillEvent; context: SkillContext; input: SkillInput; state: SkillState };
/** For durable runs: \`createInterpreter().start(skill)\`. A bundler drops it from an app that uses only the machine. */
export const skill: { name: string; definition: string; types?: SkillTypes } = {
  name: ${quote(machineId(model.name))}, definition: /* @__PURE__ */ [
  ${lines.join(",\n  ")},
].join("") };`;
}
