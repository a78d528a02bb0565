import { orNothing } from "@rsa/schemas";
import { useState } from "preact/hooks";
import type { Play, Scenario } from "../protocol.ts";

/** A simulation, with the steps that Step forward would make. */
export interface Steps extends Scenario {
  ahead?: Play[];
  /** What the diagnostic says whose run this is, for as long as the simulation keeps to that run. */
  shows?: string;
}

/** Also for a simulation that the browser's storage has no room for. */
const kept = new Map<string, Steps>();

const stored = (key: string): Steps => orNothing(() => JSON.parse(sessionStorage.getItem(key) ?? "")) ?? { plays: [] };

/** A skill's simulation lasts as long as the tab, through a reload and a look at another skill. */
export function useSteps(skill: string): [Steps, (next: Steps) => void] {
  const key = `simulation ${skill}`;
  const [steps, setSteps] = useState(() => kept.get(key) ?? stored(key));
  const keep = (next: Steps): void => {
    setSteps(next);
    kept.set(key, next);
    // If the storage is full, it lasts until the page is loaded again.
    orNothing(() => sessionStorage.setItem(key, JSON.stringify(next)));
  };
  return [steps, keep];
}

export function describePlay(play: Play): string {
  if ("signal" in play) return `send ${play.signal}`;
  if ("outcome" in play) return `pick “${play.outcome}”`;
  if ("wait" in play) return "let time pass";
  if ("ends" in play) return "end the call";
  if ("resume" in play) return "resume";
  if ("interrupt" in play) return play.interrupt;
  const { outcome, passed, allowed } = JSON.parse(play.answer);
  if (outcome === "success" || outcome === "failure")
    return `the action ${outcome === "success" ? "succeeds" : "fails"}`;
  return outcome ? `the judgment is ${outcome}` : `the gate ${passed || allowed ? "passes" : "does not pass"}`;
}
