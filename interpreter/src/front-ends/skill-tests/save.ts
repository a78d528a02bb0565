import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { displayPath, formatPretty, SourceText } from "@rsa/compiler/diagnostics";
import { writeAtomically } from "@rsa/compiler/node";
import { parseTests, TEST_FILE } from "@rsa/compiler/reader";
import { type JsonObject, RsaError } from "@rsa/schemas";
import { NOT_STARTED } from "../../history/checkpoint.ts";
import type { RunEvent } from "../../history/events.ts";
import type { Head } from "../../history/head.ts";
import { redactEvent } from "../../history/secrets.ts";
import { resolveEvidence } from "../../step/evidence.ts";
import { pagesOf } from "../../store/pages.ts";
import type { Store } from "../../store/store.ts";

const MOST_EVENTS = 20_000;

/** A run's events as `testFromEvents` takes them: with each signal's evidence inline, and secrets hidden. */
export async function eventsForTest(store: Store, head: Head): Promise<RunEvent[]> {
  if (head.seq > MOST_EVENTS)
    throw new RsaError("not-testable", `A run of over ${MOST_EVENTS} events makes no readable test. Fork it earlier.`);
  const events: RunEvent[] = [];
  for await (const page of pagesOf(store, head)) events.push(...page);
  for (const event of events) {
    if (event.type !== "SIGNAL_EMITTED") continue;
    const sent = { type: event.payload.signal, payload: event.payload as JsonObject };
    const { signal } = await resolveEvidence(store, { ...head, checkpoint: NOT_STARTED }, sent);
    event.payload = { ...signal.payload, signal: sent.type };
  }
  return events.map(redactEvent);
}

/** Adds a test to the end of a skill's file, whose own text stays as it is. Gives the file's path. */
export function appendTest(dir: string, yaml: string): string {
  const file = join(dir, TEST_FILE);
  const before = existsSync(file) ? readFileSync(file, "utf8") : "";
  const gap = before.trim() === "" ? "" : before.endsWith("\n") ? "\n" : "\n\n";
  const indent = /^ *(?=- )/m.exec(before)?.[0] ?? "";
  const added = gap + yaml.replace(/^(?=.)/gm, indent);
  const text = before + (before.includes("\r\n") ? added.replaceAll("\n", "\r\n") : added);
  const { diagnostics } = parseTests(new SourceText(displayPath(file), text));
  if (diagnostics.length > 0) {
    const faults = formatPretty(diagnostics.slice(0, 1));
    throw new RsaError(
      "bad-tests",
      `The test was not saved. With it at the end, the file would have a fault:\n\n${faults}`,
    );
  }
  writeAtomically(file, text);
  return file;
}
