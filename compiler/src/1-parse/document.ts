import type { Pointer, Remark } from "@rsa/schemas";
import type { Finding } from "../diagnostics/catalogue.ts";
import type { Report } from "../diagnostics/report.ts";
import type { SourceText, Span } from "../diagnostics/source-text.ts";
import { isCollection, keysOf } from "../machine/model/pointer.ts";
import { yamlComments } from "./comments.ts";
import { buildTree, type Slot, type Tree } from "./tree.ts";
import { parseYaml } from "./yaml.ts";

/** A YAML file as plain data that still knows where each value stands. */
export class Document {
  readonly data: unknown;
  readonly report: Report;
  readonly #slots: Tree["slots"];
  readonly #misspelled = new Map<object, Set<string>>();
  readonly #source: SourceText;

  constructor(source: SourceText, report: Report) {
    const root = parseYaml(source, report);
    if (root) report.ignores.add(source, yamlComments(source.text));
    const tree = root === undefined ? undefined : buildTree(root, source, report);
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
    const written = this.#source.text.slice(...(this.#span(at, "value") ?? [0, 0])).trim();
    return !written.startsWith("|") && written.replace(/^>.*\n/, "").includes("\n");
  }

  noteMisspelled(map: object, meant: string): void {
    this.#misspelled.set(map, (this.#misspelled.get(map) ?? new Set<string>()).add(meant));
  }

  complain(finding: Finding): void {
    if (!this.report.isFull) this.report.add(this.locate(finding));
  }

  locate(finding: Finding): Remark {
    const diagnostic = this.#source.diagnose(finding, this.#span(finding.at, finding.on, finding.within));
    const path = finding.path?.map(({ at, message }) => ({
      ...this.#source.place(this.#span(at, "key")?.[0] ?? 0),
      message,
    }));
    return path ? { ...diagnostic, path } : diagnostic;
  }

  #span(at: Pointer, on?: Finding["on"], within?: Span): Span | undefined {
    let value = this.data;
    let slot: Slot | undefined;
    for (const key of keysOf(at)) {
      const next = isCollection(value) ? this.slot(value, key) : undefined;
      if (!next) return slot?.key ?? slot?.value;
      [slot, value] = [next, (value as Record<string, unknown>)[key]];
    }
    if (!slot?.value || on === "key" || (!slot.text && on !== "value")) return slot?.key ?? slot?.value;
    // Escapes and folded lines shift the offsets, and then the whole value is meant.
    const offset = within && slot.text ? this.#source.text.slice(...slot.value).indexOf(slot.text) : -1;
    if (!within || offset < 0) return slot.value;
    return [slot.value[0] + offset + within[0], slot.value[0] + offset + within[1]];
  }
}
