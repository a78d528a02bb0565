import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { type Model, RsaError } from "@rsa/schemas";
import type { Coverage, Witness } from "../3-check/check.ts";
import type { Grounds } from "../3-check/grounds/grounds.ts";
import { findStaleOutputs, OUTPUT_FILES, type Outputs, writeOutputs } from "../6-write/outputs.ts";
import { type CompileResult, compile } from "../compile.ts";
import type { Remarks } from "../diagnostics/report.ts";
import { displayPath } from "../diagnostics/source-text.ts";
import type { ReadResult } from "../read.ts";
import { type Options, outputDir } from "./options.ts";

/** What became of one skill. */
export interface Built extends Remarks {
  name: string;
  path: string;
  witnesses: Witness[];
  coverage: Coverage;
  restsOn: Grounds[];
  written: string[];
  /** Why its generated files could not be read or written. */
  failure?: string;
}

export async function build(dir: string, read: ReadResult, options: Options): Promise<Built> {
  const result = compile(read);
  const { diagnostics, notes, witnesses, coverage, restsOn } = result;
  const built = {
    name: basename(dir),
    path: displayPath(dir),
    diagnostics,
    notes,
    witnesses,
    coverage,
    restsOn,
    written: [],
  };
  const target = outputDir(dir, options);
  const outputs = await outputsOf(result, options.check ? existsSync(join(target, OUTPUT_FILES.svg)) : options.svg);
  try {
    if (options.check) return { ...built, diagnostics: [...diagnostics, ...findStaleOutputs(target, outputs)] };
    // A module that is there already is kept current, whatever the manifest says.
    const skipsModule = read.wantsModule === false && !options.out && !existsSync(join(target, OUTPUT_FILES.source));
    const wanted = skipsModule ? { diagram: outputs.diagram, svg: outputs.svg } : outputs;
    return { ...built, written: writeOutputs(target, wanted).map(displayPath) };
  } catch (error) {
    if (error instanceof RsaError) return { ...built, failure: error.message };
    throw error;
  }
}

async function outputsOf(result: CompileResult, withSvg = false): Promise<Outputs> {
  if (!withSvg || !result.model || result.diagram === undefined) return result;
  const { renderSvg } = await import("../5-draw/svg.ts");
  return { ...result, svg: await renderSvg(result.model) };
}

/** Whether a result rests on more than the skill's folders: `invoke` is looked up in the workspace, and a picture is drawn by Mermaid. */
export function looksOutside(dir: string, { states }: Model): boolean {
  const invokes = states.some(({ transitions }) => transitions.some(({ invoke }) => invoke));
  return invokes || existsSync(join(dir, OUTPUT_FILES.svg));
}
