// Reads the JUnit XML or TAP that a project's own command writes.
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf } from "@rsa/schemas";
import { XMLParser } from "fast-xml-parser";
import { type FinalResults, Parser, type Result } from "tap-parser";
import { globSync } from "tinyglobby";
import type { ReportedTest, RunnerLog } from "./results.ts";

/** An element: its attributes start with `@`, and each other key has a list of children. */
type Element = { [key: `@${string}`]: string | undefined; "#text"?: string } & {
  [tag in "testsuites" | "testsuite" | "testcase" | "failure" | "error" | "skipped"]?: Element[];
};

function caseOf(test: Element, suites: string[], file: string): ReportedTest {
  const fault = test.failure?.[0] ?? test.error?.[0];
  const status = fault ? "failed" : test.skipped ? "skipped" : "passed";
  const message = [...new Set([fault?.["@message"], fault?.["#text"]])].filter(Boolean).join("\n");
  // This is how pytest reports a file that cannot be imported.
  if (fault?.["@message"] === "collection failure") return { file, status, failure: { kind: "load", message } };
  const name = [...new Set([...suites, test["@classname"], test["@name"]])].filter(Boolean).join(" > ");
  return { file, name, status, failure: fault && { kind: test.failure ? "assertion" : "error", message } };
}

/** A test that names no file is given `otherwise`. */
export function readJunit(xml: string, otherwise: string): ReportedTest[] {
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: "@",
    alwaysCreateTextNode: true,
    parseTagValue: false,
    htmlEntities: true,
    isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
  });
  const testsOf = (element: Element, suites: string[], file: string): ReportedTest[] => [
    ...(element.testcase ?? []).map((test) => caseOf(test, suites, test["@file"] ?? file)),
    ...(element.testsuites ?? []).flatMap((all) => testsOf(all, suites, file)),
    ...(element.testsuite ?? []).flatMap((suite) =>
      testsOf(suite, [...suites, suite["@name"] ?? ""], suite["@file"] ?? file),
    ),
  ];
  return testsOf(parser.parse(xml, true), [], otherwise);
}

type TapEvent = [type: string, data: unknown];

function tapTests(events: TapEvent[], names: string[], file: string): ReportedTest[] {
  // A subtest's events come before the line that names it.
  let inner: TapEvent[] = [];
  return events.flatMap(([type, data]): ReportedTest[] => {
    if (type === "child") inner = data as TapEvent[];
    if (type !== "assert") return [];
    const { ok, name, id, skip, todo, diag } = data as Result;
    const path = [...names, name || `test ${id}`];
    const subtests = tapTests(inner, path, file);
    inner = [];
    if (subtests.length > 0 && (ok || subtests.some(({ failure }) => failure))) return subtests;
    const status = skip || todo ? "skipped" : ok ? "passed" : "failed";
    const message = String(diag?.message ?? diag?.error ?? (diag ? JSON.stringify(diag) : "not ok"));
    const failure = status === "failed" ? ({ kind: "assertion", message } as const) : undefined;
    return [...subtests, { file, name: path.join(" > "), status, failure }];
  });
}

function readTap(text: string, file: string): Omit<RunnerLog, "cwd"> {
  const events = Parser.parse(text.replaceAll("\r\n", "\n")) as TapEvent[];
  const [, summary] = events.findLast(([type]) => type === "complete") as TapEvent;
  const { bailout, count, plan } = summary as FinalResults;
  const isComplete = !bailout && plan.end !== null && count === plan.end - (plan.start ?? 1) + 1;
  return { runner: "tap", tests: tapTests(events, [], file), isComplete };
}

/** Maps each file that `tests.report` names to the time of its last change. */
export function stampReports(root: string, report: string): Map<string, bigint> {
  const files = globSync(report, {
    cwd: root,
    dot: true,
    ignore: report.includes("node_modules") ? [] : "**/node_modules",
  });
  return new Map(files.sort().map((file) => [file, statSync(resolve(root, file), { bigint: true }).ctimeNs]));
}

/** Reads the reports that were written since `before` was taken. It throws if one is not well formed. */
export function readReports(root: string, report: string, before: Map<string, bigint>): RunnerLog[] {
  const fresh = [...stampReports(root, report)].filter(([file, stamp]) => before.get(file) !== stamp);
  return fresh.map(([file]) => {
    const text = new TextDecoder().decode(readFileSync(resolve(root, file)));
    // A report's own name may hold a date, so the setting stands for the file of a test that names none.
    try {
      if (!text.trimStart().startsWith("<")) return { ...readTap(text, report), cwd: root };
      return { runner: "junit", cwd: root, tests: readJunit(text, report), isComplete: true };
    } catch (cause) {
      throw new Error(`The test report ${file} cannot be read: ${messageOf(cause)}`, { cause });
    }
  });
}
