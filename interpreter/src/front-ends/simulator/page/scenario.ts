import { orNothing } from "@rsa/schemas";
import { useState } from "preact/hooks";
import type { Scenario } from "../protocol.ts";

/** Also for a simulation that the browser's storage has no room for. */
const kept = new Map<string, Scenario>();

const stored = (key: string): Scenario =>
  orNothing(() => JSON.parse(sessionStorage.getItem(key) ?? "")) ?? { plays: [] };

/** A skill's simulation lasts as long as the tab, through a reload and a look at another skill. */
export function useScenario(skill: string): [Scenario, (next: Scenario) => void] {
  const key = `simulation ${skill}`;
  const [scenario, setScenario] = useState(() => kept.get(key) ?? stored(key));
  const keep = (next: Scenario): void => {
    setScenario(next);
    kept.set(key, next);
    // If the storage is full, it lasts until the page is loaded again.
    orNothing(() => sessionStorage.setItem(key, JSON.stringify(next)));
  };
  return [scenario, keep];
}
