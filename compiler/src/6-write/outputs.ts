import { isUtf8 } from "node:buffer";
import { lstatSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Diagnostic, messageOf, RsaError } from "@rsa/schemas";

import { isStatechartStale, mergeStatechart } from "../5-draw/document.ts";
import { displayPath, SourceText, withoutBomOrCr } from "../diagnostics/source-text.ts";
import { isInside, writeAtomically } from "../node/disk.ts";

export const OUTPUT_FILES = { source: "skill.machine.ts", diagram: "STATECHART.md", svg: "STATECHART.svg" } as const;

type Kind = keyof typeof OUTPUT_FILES;
const KINDS = Object.keys(OUTPUT_FILES) as Kind[];

/** What is absent is left alone, so a compile result with errors writes nothing. */
export type Outputs = Partial<Record<Kind, string>>;

interface Existing {
  realPath: string;
  bytes: Buffer;
  mode: number;
}

/** Writes the generated files that differ, each whole or not at all, and returns their paths. Throws an `RsaError`. */
export function writeOutputs(dir: string, outputs: Outputs): string[] {
  return KINDS.flatMap((kind) => {
    const [text, path] = [outputs[kind], join(dir, OUTPUT_FILES[kind])];
    if (text === undefined) return [];
    const existing = readExisting(path);
    if (kind === "diagram" && existing && !isUtf8(existing.bytes)) {
      throw unusable(path, "is not UTF-8 text, so its prose could not be kept. Save it as UTF-8.");
    }
    const before = existing?.bytes.toString();
    const after = kind === "diagram" ? mergeStatechart(before, text) : text;
    if (before !== undefined && isSameText(before, after)) return [];
    replaceFile(existing?.realPath ?? path, after, existing?.mode);
    return [path];
  });
}

/** A diagnostic for each generated file that exists and is not current. Throws an `RsaError`. */
export function findStaleOutputs(dir: string, outputs: Outputs): Diagnostic[] {
  return KINDS.flatMap((kind) => {
    const path = join(dir, OUTPUT_FILES[kind]);
    const before = readExisting(path)?.bytes.toString();
    const text = before === undefined ? undefined : outputs[kind];
    if (before === undefined || text === undefined) return [];
    if (kind === "diagram" ? !isStatechartStale(before, text) : isSameText(before, text)) return [];

    const message = `${OUTPUT_FILES[kind]} is not what the manifest compiles to.`;
    const help = kind === "svg" ? "Run rsa-compile with --svg and without --check, and commit the result." : undefined;
    const stale = new SourceText(displayPath(path), "").diagnose({ code: "stale-output", message, help });
    return { ...stale, severity: "error" };
  });
}

/** Git may check a file out with CRLF. */
const isSameText = (a: string, b: string): boolean => withoutBomOrCr(a) === withoutBomOrCr(b);

function readExisting(path: string): Existing | undefined {
  try {
    if (!lstatSync(path, { throwIfNoEntry: false })) return undefined;
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile()) throw unusable(path, "is in the way, and is not a file. Remove it.");
    const realPath = realpathSync(path);
    if (!isInside(realpathSync(dirname(path)), realPath)) {
      throw unusable(path, "is a link that leads out of its folder. Remove the link.");
    }
    return { realPath, bytes: readFileSync(realPath), mode: stats.mode };
  } catch (error) {
    throw error instanceof RsaError ? error : unusable(path, `cannot be read: ${messageOf(error)}`);
  }
}

function replaceFile(path: string, text: string, mode?: number): void {
  try {
    writeAtomically(path, text, mode);
  } catch (error) {
    const reason = (error as NodeJS.ErrnoException).code ?? messageOf(error);
    throw unusable(path, `cannot be written (${reason}). Check the folder's permissions and the free space.`);
  }
}

function unusable(path: string, reason: string): RsaError {
  return new RsaError("bad-output", `${displayPath(path)} ${reason}`);
}
