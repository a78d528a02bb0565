import { join, posix } from "node:path";
import type { Model, Remark } from "@rsa/schemas";
import { Document } from "./1-parse/document.ts";
import { filesInMemory, filesOnDisk, type SkillFiles, sizeFault } from "./1-parse/files.ts";
import { validate } from "./1-parse/validate.ts";
import { resolve } from "./2-resolve/resolve.ts";
import { Templates } from "./2-resolve/templates.ts";
import type { Finding } from "./diagnostics/catalogue.ts";
import type { Ignores } from "./diagnostics/ignores.ts";
import { hasError, type Remarks, Report } from "./diagnostics/report.ts";
import { displayPath, type Fault, SourceText } from "./diagnostics/source-text.ts";
import { changedAt, MANIFEST_FILE } from "./disk.ts";
import { NOTE_RULES } from "./notes/index.ts";

export interface ReadResult extends Remarks {
  /** Only where there is no error. */
  model?: Model;
  ignores: Ignores;
  /** Finds a pointer's line, or that of its nearest ancestor that exists. */
  locate(finding: Finding): Remark;
  /** The absolute paths of the files that the model rests on. */
  inputs: string[];
}

export interface ManifestOptions {
  /** What diagnostics call the manifest. */
  file?: string;
  /** The texts of prompts, templates and guard modules, by their paths in the skill folder. */
  files?: Record<string, string>;
}

/** Reads a skill folder into a model. None of the skill's code is run. */
export function readSkill(dir: string): ReadResult {
  const files = filesOnDisk(dir);
  return read(displayPath(join(dir, MANIFEST_FILE)), files.read(MANIFEST_FILE), files, dir);
}

/** Reads a manifest's text into a model, without touching the disk. */
export function readManifest(text: string, { file = MANIFEST_FILE, files = {} }: ManifestOptions = {}): ReadResult {
  const source = sizeFault(file, Buffer.byteLength(text)) ?? new SourceText(file, text);
  return read(file, source, filesInMemory(posix.dirname(file), files));
}

/** Differs once the skill has to be compiled again. */
export function fingerprintOf({ model, diagnostics, notes, inputs }: ReadResult): string {
  return JSON.stringify([model, diagnostics, notes, inputs.map(changedAt)]);
}

function read(file: string, source: SourceText | Fault, files: SkillFiles, dir?: string): ReadResult {
  const report = new Report();
  const { ignores } = report;
  if (!(source instanceof SourceText)) {
    const locate = (fault: Fault): Remark => new SourceText(file, "").diagnose(fault);
    report.add(locate(source));
    return { ...report.remarks, ignores, locate, inputs: [...files.inputs] };
  }
  const document = new Document(source, report);
  const manifest = validate(document);
  const templates = new Templates(document, files);
  const resolved = manifest && resolve(manifest, document, files, templates);
  const model = hasError(report.remarks.diagnostics) ? undefined : resolved;
  if (model) for (const rule of NOTE_RULES) rule({ model, document, files, templates, dir });
  return {
    ...(model && { model }),
    ...report.remarks,
    ignores,
    locate: (finding) => document.locate(finding),
    inputs: [...files.inputs],
  };
}
