import { HELPERS_NAME } from "../machine/guards/print/printer.ts";
import type { MemoryRules } from "../machine/lower/memory-runtime.ts";
import { DECLARATIONS } from "./declarations.generated.js";
import { indent } from "./literals.ts";

type Declaration = (typeof DECLARATIONS)[number];

/** Declarations of one line stand together, and longer ones apart. */
function inParagraphs(texts: string[]): string {
  const isApart = (at: number): boolean => [texts[at - 1], texts[at]].some((text) => text?.endsWith("\n}"));
  return texts.map((text, at) => (at > 0 && isApart(at) ? `\n${text}` : text)).join("\n");
}

/** What a module copies from our own source: the declarations with these names, and all that they use. */
export function declarationsFor(
  wanted: Iterable<string>,
  rules: Partial<MemoryRules> = {},
): Record<"xstate" | "config" | "guards" | "actions", string[]> & Record<"machine" | "language", string> {
  const partsOf = ({ parts }: Declaration): Declaration["parts"] =>
    parts.filter(({ rule }) => rule === undefined || rules[rule as keyof MemoryRules]);
  const called = new Set(wanted);
  const names = new Set(called);
  for (const name of names) {
    const declaration = DECLARATIONS.find((one) => one.name === name);
    for (const used of declaration ? partsOf(declaration).flatMap(({ uses }) => uses) : []) names.add(used);
  }
  const at = (place: Declaration["place"]): Declaration[] =>
    DECLARATIONS.filter((one) => one.place === place && names.has(one.name));
  const textsAt = (place: Declaration["place"]): string[] =>
    at(place).map((one) =>
      partsOf(one)
        .reduce((text, part) => text + part.text, "")
        .trim(),
    );

  // The guard language's helpers get a scope of their own, since a guard's parameter may have any name.
  const exported = at("language").flatMap(({ name }) => (called.has(name) ? name : []));
  const body = indent(inParagraphs([...textsAt("language"), `return { ${exported.join(", ")} };`]));
  const comment = "/** Keeps guards to their data, and within bounds of time and memory. */";
  return {
    xstate: at("xstate").map(({ name }) => name),
    config: textsAt("config"),
    guards: textsAt("guards"),
    actions: textsAt("actions"),
    machine: inParagraphs(textsAt("machine")),
    language: exported.length > 0 ? `${comment}\nconst ${HELPERS_NAME} = (() => {\n${body}\n})();` : "",
  };
}
