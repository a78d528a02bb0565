import { getOrMake, LIMITS, type Model, memoized, type Remark } from "@rsa/schemas";
import { layeredFiles, readLayers } from "./1-parse/extends.ts";
import type { SkillFiles } from "./1-parse/files.ts";
import { folderInMemory, folderNamed, folderOnDisk, type SkillFolder } from "./1-parse/folders.ts";
import { validate } from "./1-parse/validate.ts";
import type { RuleList } from "./2-resolve/original.ts";
import { readOriginal } from "./2-resolve/original.ts";
import { resolve } from "./2-resolve/resolve.ts";
import type { Scope } from "./2-resolve/scope.ts";
import { Templates } from "./2-resolve/templates.ts";
import type { Finding } from "./diagnostics/catalogue.ts";
import type { Ignores } from "./diagnostics/ignores.ts";
import { failing, hasError, type Remarks, Report } from "./diagnostics/report.ts";
import { type Fault, SourceText } from "./diagnostics/source-text.ts";
import { storeModel } from "./machine/model/stored.ts";
import { changedAt, MANIFEST_FILE } from "./node/disk.ts";
import { NOTE_RULES } from "./notes/index.ts";

export interface ReadResult extends Remarks {
  /** Only where there is no error. */
  model?: Model;
  /** Where the manifest enforces a plain skill. */
  rules?: RuleList;
  /** The manifest's `module`. */
  wantsModule?: boolean;
  ignores: Ignores;
  /** Finds a pointer's line, or that of its nearest ancestor that exists. */
  locate(finding: Finding): Remark;
  /** The absolute paths of the files that the model rests on. */
  inputs: string[];
  /** The skills that it calls. */
  children: ReadResult[];
  folder: SkillFolder;
  /** Its own files, and those of the skills that it extends. */
  files: SkillFiles;
}

export interface ManifestOptions {
  /** What diagnostics call the manifest. */
  file?: string;
  /** The texts of prompts, templates, guard modules and called skills, by their paths from the skill folder. */
  files?: Record<string, string>;
}

/** Reads a skill folder into a model. None of the skill's code is run. */
export function readSkill(dir: string): ReadResult {
  return read(folderOnDisk(dir));
}

/** Reads a skill from any kind of folder. */
export const readFolder = (folder: SkillFolder): ReadResult => read(folder);

/** Reads a manifest's text into a model, without touching the disk. */
export function readManifest(text: string, { file = MANIFEST_FILE, files = {} }: ManifestOptions = {}): ReadResult {
  return read(folderInMemory(file, { ...files, [MANIFEST_FILE]: text }));
}

/** Differs once the skill has to be compiled again. */
export function fingerprintOf({ model, diagnostics, notes, inputs }: ReadResult): string {
  return JSON.stringify([model && storeModel(model), diagnostics, notes, inputs.map(changedAt)]);
}

/** Returns how deep the calls below a skill are nested. */
const callDepthOf = memoized(({ children }: ReadResult): number =>
  Math.max(0, ...children.map((child) => 1 + callDepthOf(child))),
);

/** `callers` are the skills whose calls led here, and `known` those that have been read already. */
function read(folder: SkillFolder, callers: string[] = [], known = new Map<string, ReadResult>()): ReadResult {
  const { id, file, source, dir } = folder;
  const report = new Report();
  const { ignores } = report;
  if (!(source instanceof SourceText)) {
    const locate = (fault: Fault): Remark => new SourceText(file, "").diagnose(fault);
    report.add(locate(source));
    return {
      ...report.remarks,
      ignores,
      locate,
      inputs: [...folder.files.inputs],
      children: [],
      folder,
      files: folder.files,
    };
  }
  const children = new Set<ReadResult>();
  const readChild: Scope["readChild"] = (name) => {
    const other = folderNamed(folder, name);
    if (!(other.source instanceof SourceText) && other.source.code === "missing-file") return "missing";
    if ([...callers, id].includes(other.id)) return "circle";
    if (callers.length >= LIMITS.callDepth) return "too deep";
    const child = getOrMake(known, other.id, () => read(other, [...callers, id], known));
    // A child that was first read nearer the root has not been held to the limit at this depth.
    if (child.model && callers.length + callDepthOf(child) >= LIMITS.callDepth) return "too deep";
    children.add(child);
    for (const diagnostic of failing(child.diagnostics)) report.add(diagnostic);
    return child.model;
  };
  const { document, layers } = readLayers(folder, source, report);
  const files = layeredFiles(layers);
  const manifest = validate(document);
  const templates = new Templates(document, files, layers);
  const original = manifest?.original && readOriginal(manifest.original, document, layers);
  const resolved = manifest && resolve(manifest, document, { files, layers, original, templates, readChild });
  const model = hasError(report.remarks.diagnostics) ? undefined : resolved?.model;
  if (model) for (const rule of NOTE_RULES) rule({ model, document, files, templates, dir });
  return {
    ...(model && { model }),
    rules: resolved?.rules,
    wantsModule: manifest?.module,
    ...report.remarks,
    ignores,
    locate: (finding) => document.locate(finding),
    inputs: [
      ...new Set([
        ...files.inputs,
        ...(original?.files.inputs ?? []),
        ...[...children].flatMap(({ inputs }) => inputs),
      ]),
    ],
    children: [...children],
    folder,
    files,
  };
}
