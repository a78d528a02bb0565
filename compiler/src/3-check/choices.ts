import { type Call, getOrMake, type Model, type Ruling, type StatePath, type Transition } from "@rsa/schemas";
import { startsChildren } from "../machine/actors/call.ts";
import { gatesOf } from "../machine/actors/kinds.ts";
import { branchOn, possibleRulings } from "../machine/actors/rulings.ts";
import { type ActionResult, successOf } from "../machine/actors/runtime-action.ts";
import { failing, type Need, passing } from "../machine/guards/needs.ts";
import { isScripted } from "../machine/guards/script.ts";
import { preconditionsOf } from "../machine/lower/conditions.ts";
import { type Branch, branchesOf, type Chart, type Origin } from "../machine/model/chart.ts";
import { conditionOf } from "./logic/conditions.ts";
import type { BareMove } from "./moves.ts";
import { isImpossible } from "./prover/prove.ts";

/** What payload and context must do for a signal to come out in some way. */
export interface Demand {
  signal: string;
  needs: Need[];
  /** Further needs that are met where possible, so that the witness assumes less. */
  preferences: Need[];
}

/** One way in which a signal can come out. Without a branch, it is refused. */
export interface Choice extends Demand {
  /** The transition whose checks pass. Absent where none do. */
  transition?: Transition;
  /** The needs that the machine checks before it asks any actor. The other needs come from a judgment's script. */
  checks: Need[];
  branch?: Branch;
  ruling?: Ruling;
}

/** Names one branch of one transition. */
export const branchKey = ({ at }: Transition, { via, label = "" }: Branch): string => `${at}\n${via}\n${label}`;

/** What the context must meet for a leaf's action or call to end this way. */
export function outcomeDemand(chart: Chart, leaf: StatePath, outcome: ActionResult["outcome"]): Choice {
  const { action, call } = chart.state(leaf);
  if (call) {
    const [any, some] = [0, 1].map((least) => passing(startsChildren(call, chart.childOf(call), least))) as [
      Need,
      Need,
    ];
    const needs = outcome === "success" ? [any] : [];
    return { signal: "", needs, checks: needs, preferences: [some] };
  }
  const task = action?.task;
  const success = task && successOf(task);
  const needs = success ? [(outcome === "success" ? passing : failing)(success)] : [];
  return { signal: "", needs, checks: needs, preferences: [] };
}

/**
 * How many earlier transitions are checked for shadowing a later one. Without a limit, a long list takes quadratic
 * time.
 */
const RIVALS = 64;

/** Lists the possible outcomes of each signal at each leaf, and tells which of them the prover rules out. */
export class Choices {
  readonly #chart: Chart;
  readonly #chains = new Map<StatePath, Map<string, Transition[]>>();
  /** Keyed by the first transition that is tried, because that one determines the others. */
  readonly #choices = new Map<Transition | undefined, Choice[]>();
  readonly #refuted = new Map<Need[] | Transition, boolean>();

  readonly #confirmed = new Set<Need[]>();

  readonly #canEndIn: (child: Model, state: StatePath) => boolean;

  /** `canEndIn` is false only for a state that no run of a called skill reaches. */
  constructor(chart: Chart, canEndIn: (child: Model, state: StatePath) => boolean = () => true) {
    this.#chart = chart;
    this.#canEndIn = canEndIn;
  }

  /** A failure is always possible, since somebody may archive a child. */
  outcomesOfCall(leaf: StatePath): ActionResult["outcome"][] {
    const call = this.#chart.state(leaf).call as Call;
    return call.forEach || this.successesOf(call).length > 0 ? ["success", "failure"] : ["failure"];
  }

  successesOf(call: Call): StatePath[] {
    return call.succeedsIn.filter((state) => this.#canEndIn(this.#chart.childOf(call), state));
  }

  signalsAt(leaf: StatePath): string[] {
    return [...this.#chainsAt(leaf).keys()];
  }

  /** Each way in which a transition's checks pass, and last the way in which none do. */
  of(leaf: StatePath, signal: string): Choice[] {
    const chain = this.#chainsAt(leaf).get(signal) ?? [];
    const rivalsOf = (at: number): Transition[] => chain.slice(Math.max(0, at - RIVALS), at);
    if (chain.length === 0) return [refusal(signal, [])];
    return getOrMake(this.#choices, chain[0], () => [
      ...chain.flatMap((one, at) => choicesOf(one, rivalsOf(at))),
      refusal(signal, rivalsOf(chain.length)),
    ]);
  }

  /** The ways in which a signal comes out as this move. */
  leadingTo({ from, signal, transition, branch }: BareMove): Choice[] {
    return this.of(from, signal).filter(
      (choice) =>
        choice.transition === transition &&
        choice.branch?.via === branch?.via &&
        choice.branch?.label === branch?.label,
    );
  }

  /** The transitions that may be the first whose checks pass, as far as the prover can tell. */
  contenders(leaf: StatePath, signal: string): Transition[] {
    const open = this.of(leaf, signal).filter((choice) => choice.transition && !this.isShut(choice));
    return [...new Set(open.flatMap(({ transition }) => transition ?? []))];
  }

  mayRefuse(leaf: StatePath, signal: string): boolean {
    return !this.isShut(this.of(leaf, signal).at(-1) as Choice);
  }

  /** Its own checks can never pass. */
  isDead(transition: Transition): boolean {
    return this.#refutes(transition, [passing(conditionOf(transition))], transition.signal);
  }

  /** The machine's checks never come out this way. */
  isShut({ transition, checks, signal }: Choice): boolean {
    if (transition && checks.length === 1) return this.isDead(transition);
    return this.#refutes(checks, checks, signal);
  }

  /** The checks, or else the script, never come out this way. */
  isRefuted(choice: Choice): boolean {
    const { transition, checks, needs, signal } = choice;
    // A module may change the context between the guard and the script.
    const together = transition?.guardModule === undefined ? needs : needs.slice(checks.length);
    return this.isShut(choice) || (needs !== checks && this.#refutes(needs, together, signal));
  }

  /** Records that concrete values meet a choice's needs, so the prover need not look at it. */
  confirm({ transition, checks, needs }: Choice): void {
    for (const subject of [transition ?? checks, checks, needs]) this.#refuted.set(subject, false);
    this.#confirmed.add(needs);
  }

  isConfirmed({ needs }: Choice): boolean {
    return this.#confirmed.has(needs);
  }

  /** What a choice needs of the transitions that come too long before it to be among its own needs. */
  farRivals(leaf: StatePath, { signal, transition }: Choice): Need[] {
    const chain = this.#chainsAt(leaf).get(signal) ?? [];
    const at = transition ? chain.indexOf(transition) : chain.length;
    return at > RIVALS ? refusal(signal, chain.slice(0, at - RIVALS)).checks : [];
  }

  /** Who has to send a signal for it to get as far as this transition. Undefined means anyone. */
  senderOf(leaf: StatePath, transition: Transition): Origin | undefined {
    for (const tried of this.#chainsAt(leaf).get(transition.signal) ?? []) {
      const origin = this.#chart.requiredOrigin(tried, leaf);
      if (origin || tried === transition) return origin;
    }
    return undefined;
  }

  #refutes(subject: Need[] | Transition, needs: Need[], signal: string): boolean {
    return getOrMake(this.#refuted, subject, () => isImpossible(needs, signal));
  }

  /** The transitions that a leaf tries for each signal, in order. */
  #chainsAt(leaf: StatePath): Map<string, Transition[]> {
    return getOrMake(this.#chains, leaf, () => {
      const chains = new Map<string, Transition[]>();
      for (const one of this.#chart.openTransitions(leaf)) getOrMake(chains, one.signal, () => []).push(one);
      return chains;
    });
  }
}

/**
 * Returns what must hold for a signal to skip these transitions. One may pass its checks and still be refused by an
 * actor.
 */
function refusal(signal: string, transitions: Transition[]): Choice {
  const mayYield = (one: Transition): boolean => gatesOf(one).some(({ kind }) => kind.noIsFalseGuard);
  const failures = (yielding: boolean): Need[] =>
    transitions.filter((one) => mayYield(one) === yielding).map((one) => failing(conditionOf(one)));
  const checks = failures(false);
  return { signal, checks, needs: checks, preferences: failures(true).filter(({ node }) => node.kind !== "literal") };
}

function choicesOf(transition: Transition, earlier: Transition[]): Choice[] {
  const { signal, judgment, guardModule } = transition;
  const rivals = refusal(signal, earlier);
  const checks = [passing(conditionOf(transition)), ...rivals.checks];
  const preferences = [
    ...rivals.preferences,
    ...(guardModule === undefined ? [] : preconditionsOf(transition).map(({ ast }) => passing(ast))),
  ];
  const plain: Choice = { signal, transition, checks, needs: checks, preferences };
  if (!judgment) return [{ ...plain, branch: branchesOf(transition)[0] }];
  return possibleRulings(transition, judgment.ask).map(({ ruling, script }): Choice => {
    const choice = { ...plain, ruling, branch: branchOn(transition, ruling) };
    if (!script) return choice;
    return isScripted(judgment.ask)
      ? { ...choice, needs: [...checks, script] }
      : { ...choice, preferences: [...preferences, script] };
  });
}
