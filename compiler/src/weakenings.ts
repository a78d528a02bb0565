import { basename, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Model, Remark } from "@rsa/schemas";
import { codeOf, filesRunBy } from "./3-check/against/code.ts";
import { Comparison } from "./3-check/against/comparison.ts";
import type { Version } from "./3-check/against/version.ts";
import { TooCostly, withinSkillBudget } from "./3-check/logic/effort.ts";
import type { Finding } from "./diagnostics/catalogue.ts";
import { failing } from "./diagnostics/report.ts";
import { SourceText } from "./diagnostics/source-text.ts";
import { chartOf } from "./machine/model/chart.ts";
import { isSameModel } from "./machine/model/stored.ts";
import { quote } from "./machine/model/wording.ts";
import type { ReadResult } from "./read.ts";

type Read = Version & { read: ReadResult };

function versionOf(read: ReadResult): Read {
  const { folder, files } = read;
  return {
    read,
    model: read.model as Model,
    folderName: basename(folder.id),
    textOf(path) {
      const text = path.startsWith("../")
        ? folder.beside(posix.dirname(path)).files.read(posix.basename(path))
        : files.read(path);
      return text instanceof SourceText ? text : undefined;
    },
    childOf: (model) => versionOf(read.children.find((child) => child.model === model) as ReadResult),
  };
}

/** How a skill, with its children, is weaker than it was at `revision`, apart from what a new comment says is meant. */
export function weakeningsOf(before: ReadResult, after: ReadResult, revision: string): Remark[] {
  const atName = (fault: Pick<Finding, "code" | "message">): Remark =>
    after.locate({ ...fault, at: "/name", on: "key" });
  if (!after.model) return [];
  if (!before.model) {
    const message = `The skill is not compared with ${quote(revision)}, where it has an error: ${failing(before.diagnostics)[0]?.message}`;
    return [atName({ code: "not-compared", message })];
  }
  const hasNoSuccess = [before.model, after.model].every((model) => chartOf(model).successes().length === 0);
  const message = `No end of the skill is a success, so its gates are not compared with ${quote(revision)}.`;
  const notes = hasNoSuccess ? [atName({ code: "not-compared", message })] : [];
  if (isUnchanged(versionOf(before), versionOf(after))) return notes;
  try {
    const weakenings = withinSkillBudget(() => new Comparison(versionOf(before), versionOf(after)).weakenings());
    const remarks = weakenings.flatMap(({ finding, before: was, after: is }) =>
      unlessMeant((is as Read).read.locate(finding), (was as Read).read, (is as Read).read, revision),
    );
    return [...new Map(remarks.map((one) => [`${one.file}:${one.line}:${one.message}`, one])).values(), ...notes];
  } catch (error) {
    if (!(error instanceof TooCostly)) throw error;
    const message =
      "The guards take too long to evaluate, so the checker cannot tell whether the edit weakens the skill.";
    return unlessMeant(atName({ code: "weakened", message }), before, after, revision);
  }
}

/** Most skills of a repository are not touched by an edit, and need no analysis. */
function isUnchanged(before: Read, after: Read): boolean {
  const codeIn = (top: Read): string[][] => {
    const reads = new Set([top.read]);
    for (const { children } of reads) for (const child of children) reads.add(child);
    return [...reads].map(versionOf).flatMap((version) => filesRunBy(version).map((file) => codeOf(version, file)));
  };
  return isSameModel(before.model, after.model) && isDeepStrictEqual(codeIn(before), codeIn(after));
}

function unlessMeant(remark: Remark, before: ReadResult, after: ReadResult, revision: string): Remark[] {
  const reason = after.ignores.reasonFor(remark);
  if (reason === undefined) return [remark];
  if (reason === "") return [{ ...remark, help: "The comment needs a reason, as in `# rsa-ignore weakened: REASON`." }];
  const help = `${quote(revision)} already has this comment, so it is about an earlier edit. If this one is meant too, give its own reason.`;
  return before.ignores.reasons().includes(reason) ? [{ ...remark, help }] : [];
}
