import type { Answer, GateInput, GateVerdict, Move, TraceEntry } from "@rsa/compiler/machine";
import { BASE, type Chart, chartOf, guardScope, PREEMPT, START, withCalled } from "@rsa/compiler/machine";
import type { Computed, Diff, Judgment } from "@rsa/schemas";
import { advice, type FileRule, type Model, messageOf, RsaError, type State } from "@rsa/schemas";
import { readDefinition } from "../history/definition.ts";
import type { Baselines, Payloads, RunFiles } from "../history/events.ts";
import type { IsAgreed } from "../store/agreements.ts";
import { computedPaths } from "../workspace/computed-paths.ts";
import { type Base, type BaseChoice, chooseBase, type ResolvedBase, resolveBase } from "../workspace/files/base.ts";
import { describeBase } from "../workspace/files/base-name.ts";
import {
  type Compared,
  counts,
  differences,
  takeBaseBaseline,
  takeBaseline,
  unmatchedPatterns,
} from "../workspace/files/baseline.ts";
import { type Baseline, readBaseline } from "../workspace/files/baseline-file.ts";
import { diffOf } from "../workspace/files/judged-diff.ts";
import type { FilledRule } from "../workspace/files/patterns.ts";
import { editsMatterTo, type FileScope, faultsOf, matcherOf, scopeOf } from "../workspace/files/patterns.ts";
import { checkWorkTree } from "../workspace/files/repository.ts";
import { Trees, treeOfCommit } from "../workspace/files/trees.ts";
import { uncommitted } from "../workspace/files/uncommitted.ts";
import { type WorkingFiles, withFiles } from "../workspace/files/working-files.ts";
import { findSkill } from "../workspace/locate.ts";
import { resolveInside } from "../workspace/paths.ts";
import { fileRulesOf, listIn, type Project, restsOnFiles, sincesOf } from "../workspace/project.ts";
import type { RunFolders } from "../workspace/rsa-folder.ts";
import { baseDigest } from "./base-settings.ts";
import { emptyGuards, fillRule, guardingThroughLinks } from "./filled-rules.ts";

/** Names the baseline that is taken when a run finishes: the digest of all the files, which `rsa verify` rests on. */
export const END = "#end";

/** Whether a move takes a state up again through its history. */
function isReturn(chart: Chart, { from, signal, branch }: Move): boolean {
  const target = branch?.to ?? (signal === PREEMPT ? chart.preemptTarget(from) : chart.bypassTarget(from));
  return target !== undefined && chart.resumed(from, target) !== undefined;
}

/** The file gates of a run, during one attempt at a commit. It knows the baselines that are not stored yet. */
export class FileGates {
  /** What each move has taken. */
  readonly taken = new Map<Move, Baselines>();
  readonly #place: RunFolders;
  readonly #model: Model;
  readonly #project: Project | undefined;
  readonly #rules: FilledRule[];
  readonly #scope: FileScope;
  readonly #baselines: Map<string, string>;
  readonly #base: BaseChoice | undefined;
  readonly #isAgreed: IsAgreed | undefined;

  constructor(
    place: RunFolders,
    model: Model,
    project: Project | undefined,
    files: Omit<RunFiles, "unmatched">,
    isAgreed?: IsAgreed,
  ) {
    this.#base = files.base;
    this.#isAgreed = isAgreed;
    this.#place = place;
    this.#model = model;
    this.#project = project;
    this.#rules = fileRulesOf(model).map((rule) => fillRule(rule, project));
    this.#scope = scopeOf(this.#rules, files.outputs);
    this.#baselines = new Map(Object.entries(files.baselines));
  }

  /** Takes the baselines of a new run. */
  start(entered: readonly State[]): Promise<Baselines & Pick<Payloads["SKILL_INITIALIZED"], "uncommitted">> {
    return withFiles(this.#place, async (files) => {
      const baseline = await takeBaseline(files, this.#scope);
      const taken = this.#note(files, baseline, this.#needed([START, ...entered.map(({ path }) => path)]));
      if (this.#base) taken.baselines[BASE] = await takeBaseBaseline(files, baseline, this.#base.startedAt);
      return { ...taken, uncommitted: await uncommitted(files, baseline.tree, this.#scope) };
    });
  }

  /** Takes the baselines of the states that a step has entered. Gives the reason if that fails. */
  async follow(trace: TraceEntry[]): Promise<string | undefined> {
    for (const move of trace.filter((entry) => entry.kind === "move")) {
      const chart = chartOf(this.#model);
      const entered = chart.crossing(move.from, move.to).entries.map(({ path }) => path);
      const keeps = (state: string): boolean => this.#baselines.has(state) && isReturn(chart, move);
      const states = this.#needed(entered).filter((state) => !keeps(state));
      const end = move.from !== move.to && chart.isFinished(move.to) ? [END] : [];
      if (states.length + end.length === 0) continue;
      try {
        await withFiles(this.#place, async (files) => {
          this.taken.set(move, this.#note(files, await takeBaseline(files, this.#scope), [...states, ...end]));
        });
      } catch (error) {
        // No gate rests on the last one, and a run must be able to give up. It then does not verify.
        if (states.length === 0) continue;
        return `${states[0]} cannot be entered, since a file gate needs its baseline. ${messageOf(error)}`;
      }
    }
    return undefined;
  }

  async decide(input: GateInput & { files: FileRule[] }): Promise<Answer<GateVerdict>> {
    const { files: rules } = input;
    const { tree: root } = this.#place;
    const unentered = rules.find(({ since }) => !this.#baselines.has(since));
    if (unentered) {
      const reason = `The files are compared with those at the entry into ${unentered.since}, where the run has not been.`;
      return { output: { passed: false, reason } };
    }
    try {
      const pathsOf = (part: Computed): string[] => computedPaths(part, guardScope(input), root);
      const filled = rules.map((rule) => fillRule(rule, this.#project, pathsOf));
      const pinned = filled.map((rule) => guardingThroughLinks(rule, root));
      const base = rules.some(({ since }) => since === BASE) ? await this.#baseNow() : undefined;
      const faults = await withFiles(this.#place, async (files) => {
        const baselines = new Map<string, Compared>();
        for (const since of new Set(rules.map((rule) => rule.since))) {
          const baseline = readBaseline(files.site.store, this.#baselines.get(since) as string);
          const tree = since === BASE ? await treeOfCommit(files, base?.commit) : baseline.tree;
          baselines.set(since, { ...baseline, tree, isBase: since === BASE });
        }
        const compared = rules.map(({ since }) => baselines.get(since) as Compared);
        const found = await differences(files, compared, this.#scope, editsMatterTo(pinned));
        return found.map((some, index) => [
          ...faultsOf(pinned[index] as FilledRule, some, rules[index]),
          ...emptyGuards(filled[index] as FilledRule, files, some),
        ]);
      });
      if (faults.flat().length === 0) return { output: { passed: true } };
      const isAgainstBase = faults.some((some, index) => some.length > 0 && rules[index]?.since === BASE);
      const reason = [...faults.flat(), ...(base && isAgainstBase ? [base.note] : [])].join(" ");
      return { output: { passed: false, reason } };
    } catch (error) {
      return { error: messageOf(error) };
    }
  }

  /** Returns how the files differ from a baseline, for a judge. Throws if that cannot be told. */
  async diff({ since, paths }: NonNullable<Judgment["diff"]>): Promise<Diff> {
    const id = this.#baselines.get(since);
    if (id === undefined)
      throw new RsaError("baseline-lost", `It is taken from the entry into ${since}, where the run has not been.`);
    const globs = paths && "use" in paths ? listIn(this.#project, "paths", paths) : paths;
    const isShown = globs ? matcherOf(globs) : () => true;
    const base = since === BASE ? await this.#baseNow() : undefined;
    return withFiles(this.#place, async (files) => {
      const trees = new Trees(files.site);
      const baseline = readBaseline(files.site.store, id);
      const [from, to] = [
        base ? await trees.ofCommit(base.commit) : await trees.ofBaseline(id),
        await files.snapshot(),
      ];
      const shown = (await trees.diff(from, to)).filter(
        (one) => isShown(one.path) && counts(files, baseline, this.#scope, one),
      );
      return diffOf(trees, from, to, shown);
    });
  }

  /** Returns the base that gates go by, with a note that names it. */
  async #baseNow(): Promise<Base & { note: string }> {
    const { usual, given } = await resolveBase(this.#place.tree, this.#base ?? {});
    const isUsed = given && (given.hides.length === 0 || (await this.#isAgreed?.(baseDigest(given))));
    const base = isUsed ? given : usual;
    return { ...base, note: describeBase(base.name, isUsed ? undefined : given?.name) };
  }

  #needed(states: string[]): string[] {
    const sinces = sincesOf(this.#model);
    return states.filter((state) => sinces.includes(state));
  }

  /** Makes a baseline that of these states. */
  #note(files: WorkingFiles, { id }: Baseline & { id: string }, states: string[]): Baselines {
    for (const state of states) this.#baselines.set(state, id);
    // A rule against additions alone is there for files that do not exist.
    const guarding = this.#rules.filter(({ kinds }) => kinds?.some((kind) => kind !== "added") ?? true);
    const patterns = guarding.flatMap(({ unchanged }) => (Array.isArray(unchanged) ? [unchanged] : []));
    const unmatched = unmatchedPatterns(files, patterns, this.#scope);
    return { baselines: Object.fromEntries(states.map((state) => [state, id])), unmatched };
  }
}

const namesOf = ({ usual, given }: ResolvedBase): RunFiles["baseAtStart"] =>
  given?.hides.length ? { name: usual.name, unagreed: given.name } : { name: (given ?? usual).name };

/** Returns a skill with all those that it calls or starts. */
async function withStarted(workspace: string, model: Model, seen = new Set<string>()): Promise<Model[]> {
  const models = [...withCalled(model)];
  for (const { invoke } of models.flatMap(({ states }) => states).flatMap(({ transitions }) => transitions)) {
    if (invoke === undefined || seen.has(invoke)) continue;
    seen.add(invoke);
    try {
      const child = await readDefinition(findSkill(workspace, resolveInside(workspace, invoke)));
      models.push(...(await withStarted(workspace, child.model, seen)));
    } catch {
      // The signal that would start it says what is wrong with it.
    }
  }
  return models;
}

/**
 * Returns what the first event of a run holds of the files. `wanted` is the base that the caller names, or the choice
 * that the run takes over from its parent.
 */
export async function startFileGates(
  place: RunFolders,
  model: Model,
  project: Project | undefined,
  entered: readonly State[],
  wanted?: string | BaseChoice,
): Promise<Pick<Payloads["SKILL_INITIALIZED"], "files" | "uncommitted">> {
  if (!restsOnFiles(model) && wanted === undefined) return {};
  const models = await withStarted(place.workspace, model);
  const usesBase = models.some((one) => sincesOf(one).includes(BASE));
  if (!usesBase && typeof wanted === "string") {
    const next = advice`Leave out ${{ do: "set", option: "base" }}.`;
    throw new RsaError("bad-option", `${model.name} holds nothing against a base.`, { next });
  }
  if (!usesBase && !restsOnFiles(model)) return {};

  await checkWorkTree(place.tree);
  const outputs = models.flatMap(({ projections }) => projections).map(({ output }) => output);
  const base = typeof wanted === "object" ? wanted : usesBase ? await chooseBase(place.tree, wanted) : undefined;
  const ofBase = base && usesBase ? { base, baseAtStart: namesOf(await resolveBase(place.tree, base)) } : {};
  const gates = new FileGates(place, model, project, { outputs, baselines: {}, ...ofBase });
  const { uncommitted, ...taken } = await gates.start(entered);
  return { files: { outputs, ...taken, ...ofBase }, uncommitted };
}
