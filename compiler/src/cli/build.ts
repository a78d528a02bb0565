import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { RsaError } from "@rsa/schemas";
import type { Coverage, Witness } from "../4-check/check.ts";
import { findStaleOutputs, OUTPUT_FILES, type Outputs, writeOutputs } from "../7-write/outputs.ts";
import { type CompileResult, compile } from "../compile.ts";
import { failing, type Remarks } from "../diagnostics/report.ts";
import { displayPath } from "../diagnostics/source-text.ts";
import type { ReadResult } from "../read.ts";

export const FORMATS = ["pretty", "json", "github", "sarif"] as const;

export interface Options {
  out?: string;
  check?: boolean;
  strict?: boolean;
  format: (typeof FORMATS)[number];
  witnesses?: boolean;
  svg?: boolean;
  watch?: boolean;
}

/** What became of one skill. */
export interface Built extends Remarks {
  name: string;
  path: string;
  witnesses: Witness[];
  coverage: Coverage;
  written: string[];
  /** Why its generated files could not be read or written. */
  failure?: string;
}

export function outputDir(dir: string, { out }: Options): string {
  return out === undefined ? dir : join(out, basename(dir));
}

/** Names that differ only in case collide too, as they would on many disks. */
export function refuseCollisions(dirs: string[], options: Options): void {
  if (options.out === undefined) return;
  const owners = new Map<string, string>();
  for (const dir of dirs) {
    const target = outputDir(dir, options);
    const owner = owners.get(target.toLowerCase());
    if (owner !== undefined) {
      const clash = `${displayPath(owner)} and ${displayPath(dir)} would both be written to ${displayPath(target)}.`;
      throw new RsaError("out-collision", `${clash} Rename one, or compile them to different folders.`);
    }
    owners.set(target.toLowerCase(), dir);
  }
}

export async function build(dir: string, read: ReadResult, options: Options): Promise<Built> {
  const result = compile(read);
  const { diagnostics, notes, witnesses, coverage } = result;
  const built = { name: basename(dir), path: displayPath(dir), diagnostics, notes, witnesses, coverage, written: [] };
  const target = outputDir(dir, options);
  const outputs = await outputsOf(result, options.check ? existsSync(join(target, OUTPUT_FILES.svg)) : options.svg);
  try {
    if (options.check) return { ...built, diagnostics: [...diagnostics, ...findStaleOutputs(target, outputs)] };
    return { ...built, written: writeOutputs(target, outputs).map(displayPath) };
  } catch (error) {
    if (error instanceof RsaError) return { ...built, failure: error.message };
    throw error;
  }
}

async function outputsOf(result: CompileResult, withSvg = false): Promise<Outputs> {
  if (!withSvg || !result.model || result.diagram === undefined) return result;
  const { renderSvg } = await import("../6-draw/svg.ts");
  return { ...result, svg: await renderSvg(result.model) };
}

export function exitCodeOf(skills: Built[], { strict }: Options): number {
  if (skills.some(({ failure }) => failure !== undefined)) return 2;
  return skills.some(({ diagnostics }) => failing(diagnostics, strict).length > 0) ? 1 : 0;
}
