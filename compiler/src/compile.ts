import type { Diagnostic, Model, Note } from "@rsa/schemas";
import { type Coverage, checkModel, type Witness } from "./3-check/check.ts";
import type { Grounds } from "./3-check/grounds/grounds.ts";
import { footingOf } from "./3-check/grounds/grounds.ts";
import { printMachine } from "./4-print/machine.ts";
import { drawStatechart } from "./5-draw/document.ts";
import type { Code } from "./diagnostics/catalogue.ts";
import { failing, hasError, sortRemarks } from "./diagnostics/report.ts";
import type { ReadResult } from "./read.ts";

export interface CompileResult {
  /** Present where the skill can be built, whatever the checker finds in it. */
  model?: Model;
  diagnostics: Diagnostic[];
  /** Advice, which fails nothing. */
  notes: Note[];
  /** The text of `skill.machine.ts`. Only where there is no error. */
  readonly source?: string;
  /** The generated section of `STATECHART.md`. Only where there is no error. */
  readonly diagram?: string;
  witnesses: Witness[];
  coverage: Coverage;
  /** What every way to each successful end must pass. */
  restsOn: Grounds[];
  /** The absolute paths of the files that were read. */
  inputs: string[];
}

/** What a child that cannot succeed causes in its caller. It is reported once the child has no error. */
const AFTER_A_BROKEN_CHILD: Code[] = ["dead-transition", "unreachable-state", "trap-state"];

/** Reading has parsed (1) and resolved (2). The checker and the printer work on the same lowering (3). */
export function compile(read: ReadResult): CompileResult {
  const { model, ignores, inputs } = read;
  if (!model) {
    const { diagnostics, notes } = read;
    return {
      diagnostics,
      notes,
      witnesses: [],
      coverage: { witnessed: 0, assumed: 0, unproven: 0 },
      restsOn: [],
      inputs,
    };
  }

  const { findings, witnesses, coverage } = checkModel(model);
  const { grounds: restsOn, notes: claims } = footingOf(model);
  const below = errorsBelow(read);
  const own = findings.filter(({ code }) => below.length === 0 || !AFTER_A_BROKEN_CHILD.includes(code));
  const found = [...own, ...claims].map(read.locate).filter((remark) => !ignores.silence(remark));
  const { diagnostics, notes } = sortRemarks([
    ...read.diagnostics,
    ...read.notes,
    ...found,
    ...below,
    ...ignores.unused(),
  ]);
  const checked = { model, diagnostics, notes, witnesses, coverage, restsOn, inputs };
  if (hasError(diagnostics)) return checked;

  // Made on first use, since a check often needs neither.
  let source: string | undefined;
  let diagram: string | undefined;
  return {
    ...checked,
    get source(): string {
      source ??= printMachine(model);
      return source;
    },
    get diagram(): string {
      diagram ??= drawStatechart(model);
      return diagram;
    },
  };
}

/** What the checker finds wrong in the skills that this one calls, and in those that they call. */
function errorsBelow({ children }: ReadResult): Diagnostic[] {
  const below = new Set(children);
  for (const child of below) for (const next of child.children) below.add(next);
  const remarks = [...below].flatMap(({ model, locate }) =>
    model ? checkModel(model).findings.map(({ run: _ofTheChild, ...finding }) => locate(finding)) : [],
  );
  return failing(sortRemarks(remarks).diagnostics);
}
