// What one run adds to a skill's figures. It changes only when the run does.
import { causeOfRefusal } from "@rsa/compiler/machine";
import type { EventType } from "@rsa/schemas";
import type { RunEvent } from "../../history/events.ts";
import type { Head } from "../../history/head.ts";
import { statusOf } from "../../history/status.ts";
import { pagesOf } from "../../store/pages.ts";
import type { Store } from "../../store/store.ts";

const COUNTED: EventType[] = [
  "SKILL_INITIALIZED",
  "SIGNAL_EMITTED",
  "SIGNAL_REFUSED",
  "STATE_TRANSITION",
  "RUN_MIGRATED",
  "GUARD_EVALUATED",
  "GUARD_FALLBACK_TRIGGERED",
];

/** One thing that counts for a figure of a state. Only a visit that has ended has `ms`. A `cause` leaves out values. */
export type Observation = { state: string } & (
  | { figure: "visits" | "judge_latency"; ms?: number }
  | { figure: "stalled"; since: string }
  | { figure: "refusals"; signal: string; reason: string; cause: string }
  | { figure: "finished" | "abandoned" | "fallbacks" | "escalations" | "adapter_fallbacks" }
);

function observationOf({ type, payload, state }: RunEvent, { model }: Head): Observation | undefined {
  if (type === "SIGNAL_REFUSED") {
    const { signal, reason } = payload;
    const around = model.states.filter(({ path }) => `${state}.`.startsWith(`${path}.`));
    const transitions = around.flatMap((one) => one.transitions).filter((one) => one.signal === signal);
    return { state, figure: "refusals", signal, reason, cause: causeOfRefusal(transitions, reason) };
  }
  if (type === "STATE_TRANSITION" && payload.via === "fallback") return { state, figure: "fallbacks" };
  if (type === "STATE_TRANSITION" && payload.via === "escalate") return { state, figure: "escalations" };
  if (type === "GUARD_FALLBACK_TRIGGERED" && payload.to === undefined && !payload.noJudge)
    return { state, figure: "adapter_fallbacks" };
  const ms = type === "GUARD_EVALUATED" && payload.judgment?.provenance?.latencyMs;
  return typeof ms === "number" ? { state, figure: "judge_latency", ms } : undefined;
}

/** Reads a run's history. What a fork copied from its original is left out. */
export async function observe(store: Store, head: Head, createdAt: string): Promise<Observation[]> {
  const seen: Observation[] = [];
  let [current, since, isCopy]: [string | undefined, string, boolean] = [undefined, createdAt, false];
  for await (const page of pagesOf(store, head, { types: COUNTED })) {
    for (const event of page) {
      const { type, payload, timestamp } = event;
      if (type === "SIGNAL_EMITTED") isCopy = event.copy_of !== undefined;
      if (type === "SKILL_INITIALIZED") current = payload.initial_state;
      // A migration and an idle run's bypass follow no signal, so only their time tells whose they are.
      else if (timestamp > createdAt) isCopy = false;
      if ((type === "STATE_TRANSITION" || type === "RUN_MIGRATED") && payload.to !== current) {
        const left = timestamp > since ? timestamp : since;
        const ms = Date.parse(left) - Date.parse(since);
        if (!isCopy && current !== undefined) seen.push({ state: current, figure: "visits", ms });
        [current, since] = [payload.to, left];
      }
      const observation = isCopy ? undefined : observationOf(event, head);
      if (observation) seen.push(observation);
    }
  }
  const { state, done } = statusOf(head);
  seen.push({ state, figure: "visits" });
  seen.push(
    done || head.archived ? { state, figure: done ? "finished" : "abandoned" } : { state, figure: "stalled", since },
  );
  return seen;
}
