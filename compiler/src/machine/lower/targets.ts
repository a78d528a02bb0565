import type { StatePath } from "@rsa/schemas";
import { type Chart, isWithin } from "../model/chart.ts";

/** XState reads a backslash in a target as an escape. */
const escaped = (path: string): string => path.replaceAll("\\", "\\\\");

export function machineId(name: string): string {
  // A pattern with Unicode's letters takes a command a millisecond to compile, and most names need none.
  if (/^[\w-]+$/.test(name)) return name;
  return name.replace(/[^\p{L}\p{N}_-]+/gu, "-") || "skill";
}

/**
 * How the node at `source` names `to`. A target that holds the source is replaced by the leaf it
 * ends in, since XState would exit and enter the target itself, and its hooks must not run.
 */
export function targetFrom(chart: Chart, source: StatePath, to: StatePath): string {
  const target = isWithin(source, to) ? chart.entryLeaf(to) : to;
  if (isWithin(target, source)) return descendantFrom(chart, source, target);
  const parent = source.slice(0, source.lastIndexOf(".") + 1);
  return target.startsWith(parent) ? escaped(target.slice(parent.length)) : absolute(chart, target);
}

/** XState puts the source's own name before a target that starts with a dot, and does not escape it. */
export function descendantFrom(chart: Chart, source: StatePath, target: string): string {
  return source.includes("\\") ? absolute(chart, target) : escaped(target.slice(source.length));
}

export const absolute = (chart: Chart, target: string): string => `#${machineId(chart.model.name)}.${escaped(target)}`;
