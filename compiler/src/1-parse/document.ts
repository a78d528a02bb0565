import type { Pointer, Remark } from "@rsa/schemas";
import type { Finding } from "../diagnostics/catalogue.ts";
import type { Report } from "../diagnostics/report.ts";
import type { SourceText, Span } from "../diagnostics/source-text.ts";
import { isCollection, keysOf } from "../machine/model/pointer.ts";
import { yamlComments } from "./comments.ts";
import { buildTree, type Slot, type Tree } from "./tree.ts";
import { parseYaml } from "./yaml.ts";

/** Parses a YAML file, and tells the report of its faults and of its `rsa-ignore` comments. */
export function readTree(source: SourceText, report: Report): Tree | null {
  const root = parseYaml(source, report);
  if (root) report.ignores.add(source, yamlComments(source.text));
  return (root === undefined ? undefined : buildTree(root, source, report)) ?? null;
}

/** A YAML file as plain data that still knows where each value stands. */
export class Document {
  readonly data: unknown;
  readonly report: Report;
  readonly #slots: Tree["slots"];
  readonly #misspelled = new Map<object, Set<string>>();
  readonly #source: SourceText;

  /** `tree` is given where it is merged from several files. What is in none of them is placed in `source`. */
  constructor(source: SourceText, report: Report, tree = readTree(source, report)) {
    this.data = tree?.data;
    this.#slots = tree?.slots ?? new Map();
    this.#source = source;
    this.report = report;
  }

  /** In the order written, which objects lose for keys such as `2`. A value that was set aside is undefined. */
  entries<Value>(map: Record<string, Value> | undefined): [string, Value | undefined][] {
    if (!map) return [];
    const keys = [...(this.#slots.get(map)?.keys() ?? [])];
    return keys.map((key) => [key, Object.hasOwn(map, key) ? map[key] : undefined]);
  }

  slot(collection: object, key: string): Slot | undefined {
    return this.#slots.get(collection)?.get(key);
  }

  /** Whether the key was written, even if misspelled or with a faulty value. Either has been reported. */
  declares<Map extends object>(map: Map, key: keyof Map & string): boolean {
    return this.slot(map, key) !== undefined || !!this.#misspelled.get(map)?.has(key);
  }

  /** Whether a text is written on several lines that YAML joins into one. */
  isFolded(at: Pointer): boolean {
    const [source, span = [0, 0]] = this.#place(at, "value");
    const written = source.text.slice(...span).trim();
    return !written.startsWith("|") && written.replace(/^>.*\n/, "").includes("\n");
  }

  noteMisspelled(map: object, meant: string): void {
    this.#misspelled.set(map, (this.#misspelled.get(map) ?? new Set<string>()).add(meant));
  }

  complain(finding: Finding): void {
    if (!this.report.isFull) this.report.add(this.locate(finding));
  }

  locate(finding: Finding): Remark {
    const [source, span] = this.#place(finding.at, finding.on, finding.within);
    const diagnostic = source.diagnose(finding, span);
    const path = finding.path?.map(({ at, message }) => {
      const [file, [start] = [0]] = this.#place(at, "key");
      return { ...file.place(start), message };
    });
    return { ...diagnostic, ...(path && { path }), ...(finding.run && { run: finding.run }) };
  }

  #place(at: Pointer, on?: Finding["on"], within?: Span): [SourceText, Span?] {
    let value = this.data;
    let slot: Slot | undefined;
    for (const key of keysOf(at)) {
      const next = isCollection(value) ? this.slot(value, key) : undefined;
      if (!next) return [slot?.source ?? this.#source, slot?.key ?? slot?.value];
      [slot, value] = [next, (value as Record<string, unknown>)[key]];
    }
    const source = slot?.source ?? this.#source;
    if (!slot?.value || on === "key" || (!slot.text && on !== "value")) return [source, slot?.key ?? slot?.value];
    // Escapes and folded lines shift the offsets, and then the whole value is meant.
    const offset = within && slot.text ? source.text.slice(...slot.value).indexOf(slot.text) : -1;
    if (!within || offset < 0) return [source, slot.value];
    return [source, [slot.value[0] + offset + within[0], slot.value[0] + offset + within[1]]];
  }
}
