// Whether a process that merely found a run's work due is the one to do it.

import { resolve } from "node:path";
import { chartOf, withCalled } from "@rsa/compiler/machine";
import { isSkill } from "@rsa/compiler/node";
import type { Model } from "@rsa/schemas";
import { hasOutcome } from "../history/call-progress.ts";
import type { Head } from "../history/head.ts";
import { callOf } from "../history/head.ts";
import type { OwedWork } from "../history/owed-work.ts";
import { missingFunction } from "../performers/app-functions.ts";
import type { Store } from "../store/store.ts";
import { candidatesFor } from "../workspace/locate.ts";
import { sincesOf } from "../workspace/project.ts";

/** Whether a step on one of these signals, with those that hooks may add, can read or write a file. */
function stepNeedsFiles(model: Model, sent: string[]): boolean {
  const hooks = model.states.flatMap(({ onEnter, onExit }) => [...onEnter, ...onExit]);
  const signals = [...sent, ...hooks.map(({ emit }) => emit)];
  const taken = model.states.flatMap(({ transitions }) => transitions.filter(({ signal }) => signals.includes(signal)));
  return (
    model.projections.length > 0 ||
    sincesOf(model).length > 0 ||
    taken.some(({ guardModule, invoke }) => guardModule !== undefined || invoke !== undefined)
  );
}

function needsFiles(head: Head, work: OwedWork): boolean {
  const { model, checkpoint } = head;
  const chart = chartOf(model);
  if (work.kind === "stop" || work.kind === "report") return false;
  if (work.kind === "child") return true;
  if (work.kind === "timer") return stepNeedsFiles(model, [work.signal]);
  if (work.kind === "call" && !hasOutcome(work)) {
    const child = chart.childOf(callOf(head));
    return stepNeedsFiles(child, []) || withCalled(child).some((one) => sincesOf(one).length > 0);
  }
  const { onSuccess = "", onFailure = "" } = chart.workOf(checkpoint.state) ?? {};
  const task = chart.state(checkpoint.state).action?.task.kind;
  return (
    task === "command" ||
    task === "tests" ||
    task === "path_exists" ||
    task === "read" ||
    stepNeedsFiles(model, [onSuccess, onFailure])
  );
}

function isFound({ workspace }: Store, { skill, checkpoint: { skillDir, caller } }: Head, compiled: string[]): boolean {
  if (compiled.includes(caller?.root ?? skill)) return true;
  return skillDir === undefined ? candidatesFor(workspace, skill).some(isSkill) : isSkill(resolve(workspace, skillDir));
}

/** Undefined where the work can be done here. */
export function whyNotHere(store: Store, head: Head, work: OwedWork, compiled: string[]): string | undefined {
  const { ledger, actions } = store.options;
  const missing = work.kind === "action" && missingFunction(head.model, head.checkpoint.state, actions);
  if (missing) return `${head.skill} is to call the function ${missing}, which this process does not have.`;
  const isShared = ledger !== undefined || Boolean(process.env.RSA_DATABASE_URL);
  if (!isShared || !needsFiles(head, work) || isFound(store, head, compiled)) return undefined;
  return `The next step of ${head.skill} needs files, and that skill is not in ${store.workspace}.`;
}
