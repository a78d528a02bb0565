import { createCascade } from "@rsa/adapters/cascade";
import type { Judgment } from "@rsa/schemas";
import { Store } from "../../store/store.ts";
import { type SkillSummary, summarizeSkills } from "./catalogue.ts";
import { LONGEST_DESCRIPTION } from "./entry-point.ts";

type Route = { route: "none" } | { route: "skill"; skill: string; confidence?: number };

function judgmentOver(skills: SkillSummary[], none: string): Judgment {
  const lines = skills.map(
    ({ name, description = "" }) => `${name}: ${description.replace(/\s+/g, " ").slice(0, LONGEST_DESCRIPTION)}`,
  );
  const criterion = `Which skill does the user's message call for? Answer ${none} unless one clearly fits.`;
  const options = [...skills.map(({ name }) => name), none];
  return {
    type: "categorical",
    questions: [{ id: "verdict", criterion: [criterion, ...lines].join("\n"), options }],
    adapter: "jev",
    fallbackAdapter: "jev",
    minConfidence: 0.75,
    timeoutMs: 2500,
    attemptsPerAdapter: 1,
    includePayload: true,
  };
}

/** The skill that Jev picks for a message. No key, an outage and a doubt all pick none. */
export async function routeMessage(workspace: string, message: string): Promise<Route> {
  const skills = (await summarizeSkills(workspace)).filter(({ error }) => error === undefined);
  if (skills.length === 0) return { route: "none" };
  // No folder has a slash in its name.
  const none = skills.some(({ name }) => name === "none") ? "n/a" : "none";
  const store = new Store({ workspace });
  try {
    const cascade = createCascade({ settings: await store.settings(), shared: await store.existingLedger() });
    const { outcome, verdict, confidence } = await cascade({
      judgment: judgmentOver(skills, none),
      signal: "ROUTE",
      payload: { user_message: message },
      context: {},
      state: "ROUTING",
      leaf: "ROUTING",
    });
    if (outcome !== "passed" || verdict === none) return { route: "none" };
    return { route: "skill", skill: String(verdict), confidence };
  } finally {
    await store.close();
  }
}
