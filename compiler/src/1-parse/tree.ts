import { LIMITS } from "@rsa/schemas";
import { type Alias, isAlias, isMap, isScalar, isSeq, type ParsedNode, visit, type YAMLMap } from "yaml";
import type { Report } from "../diagnostics/report.ts";
import type { Fault, SourceText, Span } from "../diagnostics/source-text.ts";
import { countOf, quote } from "../machine/model/wording.ts";
import { DEEPEST_NESTING, FALSE_SPACE, hasFalseSpace, MOST_VALUES, TOO_DEEP, TOO_MUCH } from "./yaml.ts";

/** Where an entry of a map or a list stands in the text. */
export interface Slot {
  /** The file that has the entry. */
  source: SourceText;
  key?: Span;
  value?: Span;
  /** A scalar as written: `1.0` where the value is 1. */
  text?: string;
}

/** Plain data with aliases and merges expanded, and for each map and list in it, its entries in the order written. */
export interface Tree {
  data: unknown;
  slots: Map<object, Map<string, Slot>>;
}

export const EXPRESSION_KEYS = new Set(["guard", "criterion", "script", "expression", "always", "for_each", "from"]);

/** YAML's own limit for a key that is not introduced by `?`. */
const LONGEST_KEY = 1024;
const MOST_CHARACTERS = 4 * LIMITS.manifestBytes;
const CORE_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)$/;

type Node = ParsedNode | null;

/** Undefined where the faults that it reports leave nothing to go on with. */
export function buildTree(root: Node, source: SourceText, report: Report): Tree | undefined {
  const slots: Tree["slots"] = new Map();
  // The limit grows with the text's length, so that a few lines of nested aliases are refused at once.
  const mostValues = Math.min(MOST_VALUES, 50_000 + 10 * source.text.length);
  let anchored: Map<Alias, Node> | undefined;
  let [values, characters, isLost] = [0, 0, false];

  const complain = (fault: Fault, node: Node): void => report.add(source.diagnose(fault, spanOf(node)));

  function giveUp(fault: Fault, node: Node): null {
    if (!isLost) complain(fault, node);
    isLost = true;
    return null;
  }

  function dereference(node: Node): Node {
    if (!isAlias(node)) return node;
    anchored ??= findAnchors(root);
    const message = `No anchor ${quote(`&${node.source}`)} stands before this alias.`;
    const help = "Define the anchor first, or put quotes around text that starts with `*`.";
    return anchored.get(node) ?? giveUp({ code: "yaml-syntax", message, help }, node);
  }

  function slotOf(key: Node, value: Node): Slot {
    const node = dereference(value);
    return { source, key: spanOf(key), value: spanOf(value), text: isScalar(node) ? node.source : undefined };
  }

  function convert(written: Node, depth: number, key?: string): unknown {
    const node = dereference(written);
    characters += (key?.length ?? 0) + (isScalar(node) ? node.source.length : 0);
    if (++values > mostValues || characters > MOST_CHARACTERS) return giveUp(TOO_MUCH, written);
    if (depth > DEEPEST_NESTING) return giveUp(TOO_DEEP, written);
    if (isLost || node === null) return null;

    if (node.tag !== undefined && !CORE_TAG.test(node.tag)) {
      const start = source.text.lastIndexOf(node.tag.replace("tag:yaml.org,2002:", "!!"), node.range[0]);
      report.add(source.diagnose(tagFault(key), [start < 0 ? node.range[0] : start, node.range[1]]));
      // Use a placeholder, so that the fault is not reported again as an empty value.
      if (isScalar(node)) return "true";
    }
    if (isMap(node)) return convertMap(node, depth);
    if (!isSeq(node)) return isScalar(node) ? node.value : null;
    const list = node.items.map((item) => convert(item, depth + 1));
    slots.set(list, new Map(node.items.map((item, index) => [String(index), slotOf(null, item)])));
    return list;
  }

  function convertMap(node: YAMLMap.Parsed, depth: number): object {
    const entries = new Map<string, unknown>();
    const places = new Map<string, Slot>();
    const own = new Set<string>();
    for (const { key, value } of node.items) {
      if (isLost) break;
      const name = dereference(key);
      if (!isScalar(name) || name.tag !== undefined) {
        const help = "Put quotes around a key or a value that starts with `{`, `[` or `!`.";
        complain({ code: "yaml-syntax", message: "A key must be plain text.", help }, key);
      } else if (name.type === "PLAIN" && hasFalseSpace(name.source)) {
        // A guard indented this way would be a stray key of an outer map, and its gate open.
        complain(FALSE_SPACE, key);
      } else if (name.source.length > LONGEST_KEY) {
        const message = `A key may have at most ${countOf(LONGEST_KEY, "character")}.`;
        giveUp({ code: "limit-exceeded", message, help: "Shorten it." }, key);
      } else if (name.source === "<<" && name.type === "PLAIN") {
        for (const map of mapsToMerge(value, depth)) {
          for (const [inherited, slot] of slots.get(map) ?? []) {
            if (places.has(inherited)) continue;
            entries.set(inherited, map[inherited]);
            places.set(inherited, slot);
          }
        }
      } else if (own.has(name.source)) {
        const { line } = source.place(places.get(name.source)?.key?.[0] ?? 0);
        const message = `${quote(name.source)} is already a key of this map, on line ${line}.`;
        const help = "Remove or rename one. Several transitions for one signal are written as a list.";
        complain({ code: "yaml-syntax", message, help }, key);
      } else {
        own.add(name.source);
        entries.set(name.source, convert(value, depth + 1, name.source));
        places.set(name.source, slotOf(key, value));
      }
    }
    const map = Object.fromEntries(entries);
    slots.set(map, places);
    return map;
  }

  function mapsToMerge(value: Node, depth: number): Record<string, unknown>[] {
    const node = dereference(value);
    const items = isSeq(node) ? node.items : [value];
    return items.flatMap<Record<string, unknown>>((item) => {
      const message = "`<<` merges a map or a list of maps.";
      if (!isMap(dereference(item))) giveUp({ code: "yaml-syntax", message, help: "Write `<<: *anchor`." }, item);
      return (convert(item, depth + 1) as Record<string, unknown> | null) ?? [];
    });
  }

  const data = convert(root, 0);
  return isLost ? undefined : { data, slots };
}

function spanOf(node: Node): Span | undefined {
  return node ? [node.range[0], node.range[1]] : undefined;
}

function tagFault(key = ""): Fault {
  const message = "YAML reads an unquoted `!` as the start of a tag, and drops it.";
  return EXPRESSION_KEYS.has(key)
    ? { code: "guard-syntax", message: `${message} Quote the ${key}.` }
    : { code: "invalid-value", message, help: "Put quotes around the value." };
}

/** In one pass: `Alias.resolve` searches the whole document for each alias. */
function findAnchors(root: Node): Map<Alias, Node> {
  const latest = new Map<string, Node>();
  const anchored = new Map<Alias, Node>();
  visit(root, {
    Alias: (_key, alias) => void anchored.set(alias, latest.get(alias.source) ?? null),
    Value: (_key, node) => void (node.anchor && latest.set(node.anchor, node as ParsedNode)),
  });
  return anchored;
}
