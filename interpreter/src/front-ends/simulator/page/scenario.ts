import { useState } from "preact/hooks";
import type { Scenario } from "../protocol.ts";

/** Also for a simulation that the browser's storage has no room for. */
const kept = new Map<string, Scenario>();

function stored(key: string): Scenario {
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? "");
  } catch {
    return { plays: [] };
  }
}

/** A skill's simulation lasts as long as the tab, through a reload and a look at another skill. */
export function useScenario(skill: string): [Scenario, (next: Scenario) => void] {
  const key = `simulation ${skill}`;
  const [scenario, setScenario] = useState(() => kept.get(key) ?? stored(key));
  const keep = (next: Scenario): void => {
    setScenario(next);
    kept.set(key, next);
    try {
      sessionStorage.setItem(key, JSON.stringify(next));
    } catch {
      // It then lasts until the page is loaded again.
    }
  };
  return [scenario, keep];
}
