// What a run has established so far: its base, the last result of its tests, and its review.

import { readFileSync } from "node:fs";
import type { ActionResult } from "@rsa/compiler/machine";
import { commandLine, NOBODY, plainTestsResult, type TestsResult } from "@rsa/compiler/machine";
import { type Model, orNothing, type RunKey } from "@rsa/schemas";
import type { RunEvent } from "../../history/events.ts";
import type { Head } from "../../history/head.ts";
import type { ShownResult } from "../../performers/tests/shown-result.ts";
import { logFileOf } from "../../workspace/logs.ts";
import { goalOf } from "../waiting/goal.ts";
import { actorText } from "../wording/event-summary.ts";
import type { Api, Facts, Tone } from "./protocol.ts";
import { hasWords } from "./search.ts";

const TESTS_SHOWN = 300;

export function testsOf(result: ActionResult): Omit<NonNullable<Facts["tests"]>, "started"> {
  // An action that could not start has only its error.
  const { outcome, needs_person, passed, failed, command, notes, error }: TestsResult = {
    ...plainTestsResult(result.outcome),
    ...(result as Partial<TestsResult>),
  };
  const [tone, verdict]: [Tone, string] =
    outcome === "success"
      ? ["good", failed.length > 0 ? "failed as expected" : "passed"]
      : needs_person
        ? ["doubt", "need a person"]
        : ["bad", "did not pass"];
  return {
    tone,
    verdict,
    passed,
    failed,
    command: command && commandLine(command),
    notes: [...(error ? [error] : []), ...notes],
  };
}

/** The states that declare a judgment on the diff. */
const reviewingStates = ({ states }: Model): string[] =>
  states.flatMap(({ path, transitions }) => (transitions.some(({ judgment }) => judgment?.ask.diff) ? path : []));

/** `events` are those that led to `head`. */
export function factsOf(head: Pick<Head, "model" | "checkpoint">, events: RunEvent[]): Facts {
  const reviewing = reviewingStates(head.model);
  const reviews = new Map<string, Facts["reviews"][number]>();
  const facts: Omit<Facts, "reviews"> = { goal: goalOf(head), answers: [] };
  let started = 0;
  let person: string | undefined;
  for (const { type, payload, seq, state, actor, causation_id } of events) {
    if (causation_id === null) person = actor && actorText(actor);
    if (type === "SKILL_INITIALIZED")
      Object.assign(facts, { startedBy: person, base: payload.files?.baseAtStart?.name });
    if (type === "RUNTIME_ACTION_STARTED") started = seq;
    if (
      (type === "RUNTIME_ACTION_COMPLETED" || type === "RUNTIME_ACTION_RETRYING") &&
      payload.result.kind === "tests"
    ) {
      facts.tests = { ...testsOf(payload.result), started };
      if (typeof payload.result.base === "string") facts.base = payload.result.base;
      // The files may have changed since, and a review of them follows.
      reviews.clear();
    }
    if (type === "GUARD_EVALUATED" && payload.judgment && reviewing.includes(payload.handledAt)) {
      const { outcome, adapter, reason } = payload.judgment;
      const [tone, verdict]: [Tone, string] =
        adapter === NOBODY
          ? ["plain", "no judge"]
          : [outcome === "passed" ? "good" : outcome === "rejected" ? "bad" : "doubt", outcome];
      const criterion = payload.guard ?? "";
      reviews.set(criterion, { criterion, tone, verdict, reason });
    }
    if (type === "DECISION_RECORDED" && payload.choice !== undefined)
      facts.answers.push(
        `${person ?? "Someone"} ${payload.relayed ? "relayed the answer" : "answered"} “${payload.choice}” in ${state}`,
      );
    if (type === "APPROVAL_DECIDED")
      facts.answers.push(`${person ?? "A person"} said ${payload.approved ? "yes" : "no"} in ${state}`);
  }
  return { ...facts, reviews: [...reviews.values()] };
}

const RANKS = { failed: 0, skipped: 1, passed: 2 };

/** Returns the results that the action which began at the event `started` has kept beside its log, failures first. */
export function testResults(workspace: string, run: RunKey, started: number, search: string): Api["tests"]["reply"] {
  const file = logFileOf(workspace, run, started, "tests.json");
  const all = orNothing((): ShownResult[] => JSON.parse(readFileSync(file, "utf8")));
  const found = (all ?? []).filter(({ file, name, status }) => hasWords(`${file} ${name} ${status}`, search));
  found.sort((a, b) => RANKS[a.status] - RANKS[b.status]);
  return { isKept: all !== undefined, tests: found.slice(0, TESTS_SHOWN), matching: found.length };
}
