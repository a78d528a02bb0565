import { LIMITS, type Pointer } from "@rsa/schemas";
import type { Document } from "../1-parse/document.ts";
import type { Layer } from "../1-parse/extends.ts";
import type { SkillFiles } from "../1-parse/files.ts";
import { fencedStart, holdsSettings } from "../1-parse/front-matter.ts";
import { inspectTemplate } from "../1-parse/template.ts";
import { readsVariable } from "../1-parse/template-paths.ts";
import { SourceText, type Span } from "../diagnostics/source-text.ts";
import { quote } from "../machine/model/wording.ts";
import type { Declared } from "./outline.ts";
import { skillPath } from "./paths.ts";

/** The model holds a file once for each use, and every run stores the model. */
const MOST_CHARACTERS = 16 * LIMITS.manifestBytes;

/** A place where a template reads a variable. */
export interface VariableRead {
  kind: "prompt" | "deliverable";
  path: string[];
  source: SourceText;
  span: Span;
}

/** The files in `states/` that are a state's prompt by convention. */
export function promptNamesOf({ name, path }: { name: string; path: string }): string[] {
  return [name, path.replaceAll(".", "_")].map((stem) => `${stem.toLowerCase()}.md`);
}

/** Reads and checks a skill's prompts and deliverable templates, each file once. */
export class Templates {
  /** Whether any prompt so far uses the variable `manifest`. */
  readsManifest = false;
  readonly reads: VariableRead[] = [];
  readonly #document: Document;
  readonly #files: SkillFiles;
  /** For the skill and each that it extends: its manifest, and the names in its `states/`. */
  readonly #layers: { source: SourceText; names: Set<string> }[];
  readonly #texts = { prompt: new Map<string, string>(), deliverable: new Map<string, string>() };
  #characters = 0;

  constructor(document: Document, files: SkillFiles, layers: Layer[]) {
    this.#document = document;
    this.#files = files;
    this.#layers = layers.map(({ source, folder }) => ({ source, names: new Set(folder.files.list("states")) }));
  }

  /** The nearest skill that gives the state a prompt file or a description decides. */
  prompt({ name, path, body, at }: Declared): string | undefined {
    for (const { source, names } of this.#layers) {
      const gives = (key: "prompt_template" | "description"): boolean =>
        !!body[key] && this.#document.slot(body, key)?.source === source;
      if (gives("prompt_template")) return this.read("prompt", body.prompt_template ?? "", `${at}/prompt_template`);
      const file = promptNamesOf({ name, path }).find((candidate) => names.has(candidate));
      if (file !== undefined) return this.read("prompt", `states/${file}`, at);
      if (gives("description")) break;
    }
    return undefined;
  }

  read(kind: "prompt" | "deliverable", written: string, at: Pointer): string | undefined {
    const path = skillPath(this.#document, written, at);
    if (path === undefined || this.#characters > MOST_CHARACTERS) return undefined;
    const text = this.#texts[kind].get(path) ?? this.#load(kind, path, at);
    this.#characters += text?.length ?? 0;
    if (this.#characters > MOST_CHARACTERS) {
      const message = `Prompts and templates come to more than ${MOST_CHARACTERS / 2 ** 20} MiB.`;
      this.#document.complain({ code: "limit-exceeded", message, at });
    }
    return text;
  }

  isPrompt(path: string): boolean {
    return this.#texts.prompt.has(path);
  }

  /** Prose between two `---` lines is part of the prompt. If it is no valid template, it is reported and left out. */
  #withoutFrontMatter(source: SourceText): string {
    const { inner, end } = fencedStart(source.text) ?? { inner: "", end: 0 };
    if (holdsSettings(inner)) return source.text.slice(end);
    if (inspectTemplate(inner).faults.length === 0) return source.text;
    const message = "The text between these rules is left out of the prompt, since it is not valid Handlebars.";
    this.#document.report.add(source.diagnose({ code: "foreign-braces", message }, [0, 3]));
    return source.text.slice(end);
  }

  #load(kind: "prompt" | "deliverable", path: string, at: Pointer): string | undefined {
    const source = this.#files.read(path);
    if (!(source instanceof SourceText)) return void this.#document.complain({ ...source, at });

    if (source.text.trim() === "")
      this.#document.complain({ code: "empty-template", message: `${quote(path)} is empty.`, at });
    const text = kind === "prompt" ? this.#withoutFrontMatter(source) : source.text;
    const { faults, paths, reads, comments } = inspectTemplate(text);
    const { report } = this.#document;
    const firstLine = source.place(source.text.length - text.length).line;
    const offsetOf = ({ line, column }: { line: number; column: number }): number =>
      source.lineStart(firstLine + line - 1) + column;
    const spans = comments.map(({ start, end }): Span => [offsetOf(start), offsetOf(end)]);
    report.ignores.add(
      source,
      spans.sort(([a], [b]) => a - b),
    );
    for (const fault of faults) {
      const start = Math.min(offsetOf(fault), source.text.trimEnd().length);
      report.add(source.diagnose(fault, [start, start + 2]));
    }
    for (const read of reads) {
      this.reads.push({ kind, path: read.path, source, span: [offsetOf(read), offsetOf(read) + read.length] });
    }
    this.readsManifest ||= kind === "prompt" && readsVariable(paths, "manifest");
    this.#texts[kind].set(path, text);
    return text;
  }
}
