import { type Call, getOrMake, type Model, type StatePath } from "@rsa/schemas";
import type { Finding } from "../../diagnostics/catalogue.ts";
import { chartOf } from "../../machine/model/chart.ts";
import { quote } from "../../machine/model/wording.ts";
import { analyse } from "../analysis.ts";
import { breachText, shownBreach } from "../describe.ts";
import { type Gate, placeOfGate } from "../grounds/gates.ts";
import { gatesIn, without } from "../grounds/passed.ts";
import { type Breach, breachOf, routesToBreach } from "../order/breach.ts";
import { barriersBefore } from "./barriers.ts";
import { baselineOf, reentry } from "./baselines.ts";
import { blameIn } from "./blame.ts";
import { type Change, changeOf } from "./compare-gates.ts";
import { lostInvariants } from "./kept-invariants.ts";
import { Renaming } from "./renaming.ts";
import type { Version } from "./version.ts";

/** A finding, and the skill or the child in whose manifest it stands, before and after the edit. */
export interface Weakening {
  finding: Finding;
  before: Version;
  after: Version;
}

/** The new gates that stand for an old one. */
interface Heirs {
  kept: Gate[];
  changed: [Gate, Change][];
}

const LONGEST_GATE = 160;
const clipped = (text: string): string => (text.length > LONGEST_GATE ? `${text.slice(0, LONGEST_GATE)}…` : text);

/** Holds a skill against its earlier form. */
export class Comparison {
  readonly names: Renaming;
  readonly #before: Version;
  readonly #after: Version;
  readonly #heirs = new Map<Gate, Heirs>();
  readonly #isNew = new Map<Gate, boolean>();
  readonly #children: Map<Model, Map<Model, Comparison>>;
  readonly #found = new Map<string, Weakening[]>();

  /** `children` are the comparisons of called skills so far, since many calls may share one. */
  constructor(before: Version, after: Version, children = new Map<Model, Map<Model, Comparison>>()) {
    this.#before = before;
    this.#after = after;
    this.#children = children;
    this.names = new Renaming(before.model, after.model);
  }

  /** The ends are by default the successes of each skill. A call may name others. */
  weakenings(oldEnds = chartOf(this.#before.model).successes(), newEnds = this.#endsNow(oldEnds)): Weakening[] {
    const [before, after] = [this.#before, this.#after];
    const key = JSON.stringify([oldEnds, newEnds]);
    const known = this.#found.get(key);
    if (known) return known;
    const findings = [
      ...lostInvariants(before.model, after.model, this.names),
      ...newEnds.flatMap((end) => this.#weakerWaysTo(end, oldEnds)),
    ];
    const distinct = new Map(findings.map((finding) => [finding.at + finding.message, finding]));
    const below = gatesIn(analyse(before.model))
      .all.filter(({ type }) => type === "call")
      .flatMap((gate) =>
        this.#inPlaceOf(gate).flatMap((now) => (this.#isSameCall(gate, now) ? this.#weakeningsOfChild(gate, now) : [])),
      );
    const all = [...[...distinct.values()].map((finding) => ({ finding, before, after })), ...new Set(below)];
    this.#found.set(key, all);
    return all;
  }

  /** An end that has only lost its successful name is still held to what it was. */
  #endsNow(oldEnds: StatePath[]): StatePath[] {
    const chart = chartOf(this.#after.model);
    const renamed = oldEnds
      .flatMap((end) => this.names.state(end) ?? [])
      .filter((end) => !oldEnds.includes(end) && !chart.state(end).initial);
    return [...new Set([...chart.successes(), ...renamed])];
  }

  #weakerWaysTo(end: StatePath, oldEnds: StatePath[]): Finding[] {
    const [was, is] = [analyse(this.#before.model), analyse(this.#after.model)];
    const earlier = (oldEnds.length > 0 ? oldEnds : was.chart.leaves.map(({ path }) => path)).filter(
      (one) => this.names.state(one) === end,
    );
    const breachPast = (gates: Gate[]): Breach | undefined =>
      breachOf(
        is,
        without(is, [end], (gate) => gates.includes(gate)),
      );
    const newSuccessAt = is.chart.model.succeedsIn ? "/succeeds_in" : is.chart.state(end).at;
    const findings: Finding[] = [];
    // One edit that goes round several gates is one finding.
    const missed = new Map<string, { breach: Breach; barriers: Gate[][] }>();
    for (const barrier of barriersBefore(was, earlier.length > 0 ? earlier : oldEnds)) {
      const heirs = barrier.map((gate) => this.#heirsOf(gate));
      const [kept, changed] = [heirs.flatMap((one) => one.kept), heirs.flatMap((one) => one.changed)];
      const weaker = breachPast(kept);
      if (!weaker) {
        findings.push(...this.#renewedBaselines(barrier, kept));
        continue;
      }
      const passed = weaker.moves.flatMap((move) => gatesIn(is).on(move));
      for (const [gate, { isWeaker, text }] of changed.filter(([one]) => !kept.includes(one))) {
        const how = isWeaker
          ? "now lets more through"
          : "has changed, and the checker cannot tell whether it lets more through";
        const shown = passed.includes(gate) ? shownBreach(is.chart, weaker) : {};
        findings.push({
          code: "weakened",
          message: `The gate on ${placeOfGate(gate)} ${how}. ${text}`,
          at: gate.at,
          on: "key",
          ...shown,
        });
      }
      const breach = changed.length === 0 ? weaker : breachPast([...kept, ...changed.map(([gate]) => gate)]);
      if (!breach) continue;
      const at = earlier.length > 0 ? this.#blame(barrier, breach) : newSuccessAt;
      const isPassed = (other: Gate[]): boolean =>
        !!missed.get(at)?.breach.moves.some((move) =>
          gatesIn(is)
            .on(move)
            .some((gate) => other.includes(gate)),
        );
      if (earlier.length === 0 && isPassed(kept)) continue;
      const key = isPassed(kept) ? `${at}\n${missed.size}` : at;
      missed.set(key, {
        breach: missed.get(key)?.breach ?? breach,
        barriers: [...(missed.get(key)?.barriers ?? []), barrier],
      });
    }
    for (const [key, { breach, barriers }] of missed) {
      const gates = barriers.map((barrier) =>
        barrier
          .slice(0, 4)
          .map((gate) => `${clipped(gate.text)} (${placeOfGate(gate)})`)
          .join(", or else "),
      );
      const message = `${breachText(quote(end), "now be reached past a gate", breach)} Before, every way to success needed that ${gates.join("; and that ")}.`;
      findings.push({
        code: "weakened",
        message,
        at: key.replace(/\n\d+$/, ""),
        on: "key",
        ...shownBreach(is.chart, breach),
      });
    }
    return findings;
  }

  /** The ways in which a run can now get a fresh baseline for a file gate of this barrier, where it could not before. */
  #renewedBaselines(barrier: Gate[], kept: Gate[]): Finding[] {
    const [was, is] = [analyse(this.#before.model), analyse(this.#after.model)];
    return barrier.flatMap((gate): Finding[] => {
      const [since, [heir]] = [baselineOf(gate), this.#heirsOf(gate).kept];
      const state = heir && baselineOf(heir);
      if (!since || !state || routesToBreach(was, reentry(was, since, barrier)).length > 0) return [];
      const breach = breachOf(is, reentry(is, state, kept));
      if (!breach) return [];
      const lead = breachText(quote(state), "now be entered again before its file gate is passed", breach);
      const message = `${lead} That takes a new baseline, so the gate on ${placeOfGate(heir)} misses the edits before it.`;
      const place = blameIn(this.#before.model, this.#after.model, this.names, breach.moves);
      return [{ code: "weakened", message, ...place, ...shownBreach(is.chart, breach) }];
    });
  }

  /** Where a gate stood, if the run still goes that way, and otherwise the move that goes round it. */
  #blame(barrier: Gate[], { moves }: Breach): string {
    const stripped = moves.find(
      ({ transition }) => transition && barrier.some((gate) => this.#isAt(gate, transition.from, transition.signal)),
    );
    return stripped?.transition?.at ?? blameIn(this.#before.model, this.#after.model, this.names, moves).at;
  }

  #isAt(old: Gate, state: StatePath, signal: string): boolean {
    return this.names.state(old.state) === state && this.names.signal(old.state, old.signal) === signal;
  }

  /** The new gates of the same type that stand where an old one did. */
  #inPlaceOf(old: Gate): Gate[] {
    return gatesIn(analyse(this.#after.model)).all.filter((now) => now.type === old.type && this.#isInPlace(old, now));
  }

  #isInPlace(old: Gate, now: Gate): boolean {
    const isThere = old.transition ? this.#isAt(old, now.state, now.signal) : this.names.state(old.state) === now.state;
    return isThere && old.label === now.label;
  }

  #heirsOf(old: Gate): Heirs {
    const known = this.#heirs.get(old);
    if (known) return known;
    const olds = gatesIn(analyse(this.#before.model)).all.filter(({ type }) => type === old.type);
    const inPlace = this.#inPlaceOf(old);
    const judged = inPlace.map((now) => [now, this.#changeOf(old, now)] as const);
    // A gate may have moved, or have been copied to a new way. One that was there before stands only for itself.
    const isNew = (now: Gate): boolean =>
      getOrMake(this.#isNew, now, () => !olds.some((other) => this.#standsFor(other, now)));
    const elsewhere = gatesIn(analyse(this.#after.model)).all.filter(
      (now) =>
        now.type === old.type &&
        now.label === old.label &&
        (old.type !== "human" || now.signal === this.names.signal(old.state, old.signal)) &&
        !inPlace.includes(now) &&
        isNew(now) &&
        !this.#changeOf(old, now),
    );
    const kept = [...judged.flatMap(([now, change]) => (change ? [] : now)), ...elsewhere];
    // What is left on a transition that has lost one of its file rules is no changed form of that rule.
    const isOwn = (now: Gate): boolean =>
      !olds.some((other) => other !== old && other.text === now.text && this.#standsFor(other, now));
    const changed = judged.flatMap(([now, change]): Heirs["changed"] => (change && isOwn(now) ? [[now, change]] : []));
    this.#heirs.set(old, { kept, changed });
    return { kept, changed };
  }

  #standsFor(old: Gate, now: Gate): boolean {
    return this.#isInPlace(old, now) && (old.type !== "files" || old.text === now.text || !this.#changeOf(old, now));
  }

  #changeOf(old: Gate, now: Gate): Change | undefined {
    if (old.type !== "call") return changeOf([this.#before, old], [this.#after, now], this.names);
    const { names } = this.#childOf(old, now);
    const call = old.form as Call;
    const input = call.input.map(([key, value]) => [names.key(key), value]);
    const change = changeOf(
      [this.#before, { ...old, form: { ...call, input: Object.fromEntries(input) } }],
      [this.#after, { ...now, form: { ...now.form, input: Object.fromEntries((now.form as Call).input) } }],
      this.names,
    );
    if (change) return change;
    const [first] = this.#weakeningsOfChild(old, now);
    if (first && !this.#isSameCall(old, now))
      return { isWeaker: true, text: `It now asks that ${now.text}. ${first.finding.message}` };
    const hasEmptied = !first && old.kind === "fact" && now.kind !== "fact";
    return hasEmptied ? { isWeaker: true, text: `It now asks that ${now.text}.` } : undefined;
  }

  /** Whether both call one skill for the same ends, so that any weakening is an edit of that skill. */
  #isSameCall(old: Gate, now: Gate): boolean {
    const [was, is] = [old.form as Call, now.form as Call];
    const ends = was.succeedsIn.map((end) => this.#childOf(old, now).names.state(end));
    return was.skill === is.skill && is.succeedsIn.every((end) => ends.includes(end));
  }

  #weakeningsOfChild(old: Gate, now: Gate): Weakening[] {
    return this.#childOf(old, now).weakenings((old.form as Call).succeedsIn, (now.form as Call).succeedsIn);
  }

  #childOf(old: Gate, now: Gate): Comparison {
    const childIn = (version: Version, { form }: Gate): Version =>
      version.childOf(chartOf(version.model).childOf(form as Call));
    const [before, after] = [childIn(this.#before, old), childIn(this.#after, now)];
    const byAfter = getOrMake(this.#children, before.model, () => new Map());
    return getOrMake(byAfter, after.model, () => new Comparison(before, after, this.#children));
  }
}
