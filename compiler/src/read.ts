import { join, posix } from "node:path";
import type { Diagnostic, Model } from "@rsa/schemas";
import { Document } from "./1-parse/document.ts";
import { filesInMemory, filesOnDisk, type SkillFiles, sizeFault } from "./1-parse/files.ts";
import { validate } from "./1-parse/validate.ts";
import { resolve } from "./2-resolve/resolve.ts";
import type { Finding } from "./diagnostics/catalogue.ts";
import { hasError, Report } from "./diagnostics/report.ts";
import { displayPath, type Fault, SourceText } from "./diagnostics/source-text.ts";
import { changedAt, MANIFEST_FILE } from "./disk.ts";

export interface ReadResult {
  /** Only where there is no error. */
  model?: Model;
  diagnostics: Diagnostic[];
  /** Finds a pointer's line, or that of its nearest ancestor that exists. */
  locate(finding: Finding): Diagnostic;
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
  return read(displayPath(join(dir, MANIFEST_FILE)), files.read(MANIFEST_FILE), files);
}

/** Reads a manifest's text into a model, without touching the disk. */
export function readManifest(text: string, { file = MANIFEST_FILE, files = {} }: ManifestOptions = {}): ReadResult {
  const source = sizeFault(file, Buffer.byteLength(text)) ?? new SourceText(file, text);
  return read(file, source, filesInMemory(posix.dirname(file), files));
}

/** Differs once the skill has to be compiled again. */
export function fingerprintOf({ model, diagnostics, inputs }: ReadResult): string {
  return JSON.stringify([model, diagnostics, inputs.map(changedAt)]);
}

function read(file: string, source: SourceText | Fault, files: SkillFiles): ReadResult {
  if (!(source instanceof SourceText)) {
    const locate = (fault: Fault): Diagnostic => new SourceText(file, "").diagnose(fault);
    return { diagnostics: [locate(source)], locate, inputs: [...files.inputs] };
  }
  const report = new Report();
  const document = new Document(source, report);
  const manifest = validate(document);
  const model = manifest && resolve(manifest, document, files);
  const { diagnostics } = report;
  return {
    ...(model && !hasError(diagnostics) && { model }),
    diagnostics,
    locate: (finding) => document.locate(finding),
    inputs: [...files.inputs],
  };
}
