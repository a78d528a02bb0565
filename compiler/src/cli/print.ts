import { once } from "node:events";
import type { Remark } from "@rsa/schemas";
import packageJson from "../../../package.json" with { type: "json" };
import type { Coverage, Witness } from "../3-check/check.ts";
import { formatGithub } from "../diagnostics/github.ts";
import { formatPretty, printable } from "../diagnostics/pretty.ts";
import { toSarif } from "../diagnostics/sarif.ts";
import { countOf } from "../machine/model/wording.ts";
import type { Built } from "./build.ts";
import { fromRepositoryRoot } from "./from-root.ts";
import type { Options } from "./options.ts";

/** Results go to stdout; what was written, and what could not be, to stderr. */
export async function print(skills: Built[], options: Options): Promise<void> {
  for (const { written, failure } of skills) {
    for (const path of written) printProgress(`Wrote ${path}`);
    if (failure !== undefined) printError(failure);
  }
  // Piece by piece, since the witnesses of a long skill come to more than a string can hold.
  for (const piece of FORMATTERS[options.format](skills, options)) {
    if (!process.stdout.write(piece)) await once(process.stdout, "drain");
  }
}

export function printProgress(message: string): void {
  process.stderr.write(`${printable(message)}\n`);
}

export function printError(message: string): void {
  printProgress(`error: ${message}`);
}

const FORMATTERS: Record<Options["format"], (skills: Built[], options: Options) => Iterable<string>> = {
  pretty: asText,
  github: asText,
  json: asJson,
  sarif(skills) {
    const remarks = skills.flatMap(({ diagnostics, notes }) => [...diagnostics, ...notes]);
    return [`${JSON.stringify(toSarif(remarks.map(fromRepositoryRoot), packageJson.version), null, 2)}\n`];
  },
};

function* asText(skills: Built[], options: Options): Iterable<string> {
  const color = process.stdout.isTTY && process.stdout.hasColors();
  for (const { name, diagnostics, notes, witnesses } of skills) {
    for (const one of [...diagnostics, ...notes]) {
      yield options.format === "github"
        ? `${formatGithub(fromRepositoryRoot(one))}\n`
        : `${formatPretty([one], { color })}\n\n`;
    }
    if (options.witnesses) for (const witness of witnesses) yield `${formatWitness(name, witness)}\n\n`;
  }
  yield `${summarize(skills, options)}\n`;
}

function* asJson(skills: Built[], options: Options): Iterable<string> {
  const separator = (index: number): string => (index === 0 ? "\n" : ",\n");
  const bare = ({ excerpt: _forTerminals, run, ...remark }: Remark): Remark =>
    run ? { ...remark, run: { input: run.input, steps: run.steps } } : remark;
  yield '{"skills":[';
  for (const [index, { name, path, diagnostics, notes, coverage, restsOn, witnesses }] of skills.entries()) {
    const listed = {
      name,
      path,
      diagnostics: diagnostics.map(bare),
      notes: notes.map(bare),
      coverage,
      rests_on: restsOn,
    };
    const withoutClosingBrace = JSON.stringify(listed).slice(0, -1);
    yield separator(index) + withoutClosingBrace;
    if (options.witnesses) {
      yield ',"witnesses":[';
      for (const [count, witness] of witnesses.entries()) yield separator(count) + JSON.stringify(witness);
      yield "]";
    }
    yield "}";
  }
  yield "\n]}\n";
}

function formatWitness(skill: string, { from, signal, to, input, steps }: Witness): string {
  const lines = steps.map(
    (step, index) =>
      `  ${index + 1}. ${step.signal} ${JSON.stringify(step.payload)}${step.assumes ? ` (assumes: ${step.assumes})` : ""}`,
  );
  return [`Witness in ${skill}: ${from} --${signal}--> ${to}`, `  invoke ${JSON.stringify(input)}`, ...lines]
    .map(printable)
    .join("\n");
}

function summarize(skills: Built[], { strict }: Options): string {
  const severities = skills.flatMap(({ diagnostics }) => diagnostics.map(({ severity }) => severity));
  const errors = severities.filter((severity) => severity === "error").length;
  const warnings = severities.length - errors;
  const total = (key: keyof Coverage): number => skills.reduce((sum, { coverage }) => sum + coverage[key], 0);
  const [witnessed, assumed, unproven] = [total("witnessed"), total("assumed"), total("unproven")];
  const findings = `${countOf(errors, "error")}, ${countOf(warnings, "warning")}${strict && warnings > 0 ? " (fatal with --strict)" : ""}`;
  const notes = skills.flatMap((skill) => skill.notes).length;
  const coverage =
    witnessed + assumed + unproven > 0
      ? ` Transitions: ${witnessed} witnessed, ${assumed} assumed, ${unproven} unproven.`
      : "";
  return `Checked ${countOf(skills.length, "skill")}: ${findings}${notes > 0 ? `, ${countOf(notes, "note")}` : ""}.${coverage}`;
}
