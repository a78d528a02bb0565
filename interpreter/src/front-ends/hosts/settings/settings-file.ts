import { isUtf8 } from "node:buffer";
import { existsSync, lstatSync, readFileSync, rmSync, statSync } from "node:fs";
import { realPath, writeAtomically } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";
import type { Edit, Format, Path } from "./format.ts";
import { jsonFormat } from "./json.ts";
import { tomlFormat } from "./toml.ts";

const BOM = "\uFEFF";

const isEmpty = (value: unknown): boolean =>
  typeof value === "object" && value !== null && Object.keys(value).length === 0;

/** A host's settings, edited in memory. Every byte that an edit does not concern stays as it was. */
export class SettingsFile {
  /** How messages name it. */
  readonly name: string;
  /** Set for a file that means something by being there, and so stays when nothing is left in it. */
  isKept = false;
  readonly #file: string;
  readonly #format: Format;
  readonly #before: string;
  readonly #bom: string;
  #text: string;

  /** `indent` is for a JSON file that has none of its own yet. */
  constructor(file: string, name: string = file, indent = "  ") {
    this.name = name;
    this.#file = file;
    this.#format = name.endsWith(".toml") ? tomlFormat : jsonFormat(indent);
    const bytes = existsSync(file) && statSync(file).isFile() ? readFileSync(file) : Buffer.alloc(0);
    if (!isUtf8(bytes)) throw this.#fault("is not saved as UTF-8");
    const text = bytes.toString();
    this.#bom = text.startsWith(BOM) ? BOM : "";
    this.#before = text.slice(this.#bom.length);
    this.#text = this.#before;
  }

  get(...path: Path): unknown {
    const all = this.#attempt(() => this.#format.read(this.#text));
    return path.reduce((value, key) => (value as Record<string | number, unknown> | null)?.[key], all);
  }

  list(...path: Path): unknown[] {
    const value = this.get(...path);
    return Array.isArray(value) ? value : [];
  }

  set(path: Path, value: unknown): void {
    if (JSON.stringify(this.get(...path)) !== JSON.stringify(value))
      this.#apply(() => this.#format.set(this.#text, path, value));
  }

  /** Also removes what that leaves empty, unless it has a comment. */
  remove(path: Path): void {
    if (this.get(...path) === undefined) return;
    this.#apply(() => this.#format.remove(this.#text, path));
    const parent = path.slice(0, -1);
    if (parent.length > 0 && isEmpty(this.get(...parent)) && !this.#format.hasComment?.(this.#text, parent))
      this.remove(parent);
  }

  /** For a file that is all ours. */
  get text(): string {
    return this.#text;
  }

  set text(text: string) {
    this.#text = text;
  }

  get isChanged(): boolean {
    return this.#text.replaceAll("\r\n", "\n") !== this.#before.replaceAll("\r\n", "\n");
  }

  /** Writes the file, or deletes it if nothing is left and no link leads to it. False if there was no change. */
  save(): boolean {
    if (!this.isChanged) return false;
    const isLink = lstatSync(this.#file, { throwIfNoEntry: false })?.isSymbolicLink();
    const file = realPath(this.#file);
    if (/^\s*(\{\s*\}\s*)?$/.test(this.#text) && !isLink && !this.isKept) rmSync(file, { force: true });
    else writeAtomically(file, this.#bom + this.#text, statSync(file, { throwIfNoEntry: false })?.mode);
    return true;
  }

  #apply(plan: () => Edit[]): void {
    const newline = this.#text.includes("\r\n") ? "\r\n" : "\n";
    for (const { start, end, text } of this.#attempt(plan).sort((a, b) => b.start - a.start))
      this.#text = this.#text.slice(0, start) + text.replaceAll("\n", newline) + this.#text.slice(end);
  }

  #attempt<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      throw error instanceof SyntaxError ? this.#fault(error.message) : error;
    }
  }

  #fault(problem: string): RsaError {
    return new RsaError("bad-settings", `${this.name} ${problem}. Nothing was changed: mend it, and try again.`);
  }
}
