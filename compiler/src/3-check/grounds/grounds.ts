// What a skill's success rests on, if the agent is taken for a liar.
import { getOrMake, type Model, memoized, type StatePath } from "@rsa/schemas";
import type { Finding } from "../../diagnostics/catalogue.ts";
import { quote } from "../../machine/model/wording.ts";
import { type Analysis, analyse } from "../analysis.ts";
import { breachText, shownBreach } from "../describe.ts";
import { TooCostly, withinSkillBudget } from "../logic/effort.ts";
import { breachOf } from "../order/breach.ts";
import type { Gate, GateKind } from "./gates.ts";
import { alwaysPassed, gatesIn, throughClaims } from "./passed.ts";

/** A gate that every way to an end passes. */
export interface PassedGate {
  /** What it asks, as a clause. */
  gate: string;
  /** Where it stands. With several places, each way passes it at one of them. */
  at: { state: StatePath; signal: string }[];
}

/** What every way to one successful end must pass. */
export interface Grounds {
  state: StatePath;
  facts: PassedGate[];
  judgments: PassedGate[];
  people: PassedGate[];
  claims: PassedGate[];
  /** False if it is proved that every way passes a fact, a judgment or a person, though perhaps not the same one. */
  claims_alone: boolean;
}

/** The heading of each of those lists. */
export const GROUND_KINDS = { facts: "Fact", judgments: "Judgment", people: "Person", claims: "Claim" } as const;

interface Footing {
  grounds: Grounds[];
  notes: Finding[];
}

/** The grounds of each successful end that a run can reach, and a note for each that claims alone can. */
export const footingOf = memoized((model: Model): Footing => {
  const footing: Footing = { grounds: [], notes: [] };
  try {
    withinSkillBudget(() => {
      const analysis = analyse(model);
      for (const end of analysis.chart.successes().filter((one) => analysis.reachable.has(one))) {
        const note = claimsNote(analysis, end);
        footing.grounds.push({ state: end, ...passedOnTheWay(analysis, end), claims_alone: note !== undefined });
        if (note) footing.notes.push(note);
      }
    });
  } catch (error) {
    // The checker reports such a skill.
    if (!(error instanceof TooCostly)) throw error;
  }
  return footing;
});

function claimsNote(analysis: Analysis, end: StatePath): Finding | undefined {
  const { chart } = analysis;
  const breach = breachOf(analysis, throughClaims(analysis, [end]));
  if (!breach) return undefined;
  const message = breachText(quote(end), "be reached on the agent's word alone", breach);
  return { code: "rests-on-claims", message, at: chart.state(end).at, on: "key", ...shownBreach(chart, breach) };
}

function passedOnTheWay(analysis: Analysis, end: StatePath): Pick<Grounds, keyof typeof GROUND_KINDS> {
  const { all } = gatesIn(analysis);
  // Several transitions may ask the same, and one judgment may have several routes.
  const alike = new Map<string, Gate[]>();
  for (const gate of all) {
    const key = `${gate.kind} ${gate.type === "judgment" || gate.type === "files" ? JSON.stringify(gate.form) : gate.text}`;
    getOrMake(alike, key, () => []).push(gate);
  }
  const groups = [...all.map((gate) => [gate]), ...[...alike.values()].filter(({ length }) => length > 1)];
  const passed = alwaysPassed(analysis, [end], groups);
  const singles = new Set(passed.filter(({ length }) => length === 1).flat());
  const shown = passed.filter((group) => group.length === 1 || !group.some((gate) => singles.has(gate)));
  const ofKind = (kind: GateKind): PassedGate[] =>
    shown
      .filter(([gate]) => gate?.kind === kind)
      .map((group) => ({
        gate: [...new Set(group.map(({ text }) => text))].join(", or "),
        at: [...new Map(group.map(({ state, signal }) => [`${state}\n${signal}`, { state, signal }])).values()],
      }));
  return { facts: ofKind("fact"), judgments: ofKind("judgment"), people: ofKind("person"), claims: ofKind("claim") };
}

/** One sentence on an end's grounds, to stand before the list of its gates. `show` gives the words for a state. */
export function summaryOf(
  { state, facts, judgments, people, claims, claims_alone }: Grounds,
  show: (state: string) => string,
): string {
  const hasFirm = facts.length + judgments.length + people.length > 0;
  if (hasFirm) return `Every way to ${show(state)} passes these gates.`;
  const lead = claims_alone
    ? `Nothing but the agent's word stands before ${show(state)} on some way.`
    : `Every way to ${show(state)} passes a fact, a judgment or a person, though not always the same one.`;
  return claims.length > 0 ? `${lead} Every way passes these claims.` : lead;
}

export const NO_SUCCESS = "No run ends in a successful state. `succeeds_in` says which states those are.";

/** The grounds as paragraphs of plain text. */
export function describeGrounds(all: Grounds[]): string[] {
  const paragraphs = all.map((grounds) => {
    const lines = Object.entries(GROUND_KINDS).flatMap(([key, kind]) =>
      grounds[key as keyof typeof GROUND_KINDS].map(({ gate, at }) => {
        const places = at.map(({ signal, state }) => `${signal} in ${state}`);
        return `${kind}, on ${places.join(" or ")}: ${gate.replace(/\s+/g, " ")}`;
      }),
    );
    return [summaryOf(grounds, String), ...lines].join("\n  ");
  });
  return paragraphs.length > 0 ? paragraphs : [NO_SUCCESS];
}
