import type { Answer, GateVerdict, Move, TraceEntry } from "@rsa/compiler/machine";
import { type Chart, chartOf, PATTERN_KEYS, PREEMPT, START, withCalled } from "@rsa/compiler/machine";
import { type FileRule, type Globs, type Model, messageOf, type State } from "@rsa/schemas";
import { readDefinition } from "../history/definition.ts";
import type { Baselines, Payloads, RunFiles } from "../history/events.ts";
import { differences, takeBaseline, unmatchedPatterns } from "../workspace/files/baseline.ts";
import { checkWorkTree } from "../workspace/files/listing.ts";
import { type FileScope, faultsOf, scopeOf } from "../workspace/files/patterns.ts";
import { type Scan, withScan } from "../workspace/files/scan.ts";
import { uncommitted } from "../workspace/files/uncommitted.ts";
import { findSkill } from "../workspace/locate.ts";
import { resolveInside } from "../workspace/paths.ts";
import { fileRulesOf, listIn, type Project } from "../workspace/project.ts";
import type { RunFolders } from "../workspace/rsa-folder.ts";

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
  readonly #rules: FileRule<Globs>[];
  readonly #scope: FileScope;
  readonly #baselines: Map<string, string>;

  constructor(place: RunFolders, model: Model, project: Project | undefined, files: Omit<RunFiles, "unmatched">) {
    this.#place = place;
    this.#model = model;
    this.#project = project;
    this.#rules = fileRulesOf(model).map((rule) => this.#pinned(rule));
    this.#scope = scopeOf(this.#rules, files.outputs);
    this.#baselines = new Map(Object.entries(files.baselines));
  }

  /** Takes the baselines of a new run. */
  start(entered: readonly State[]): Promise<Baselines & Pick<Payloads["SKILL_INITIALIZED"], "uncommitted">> {
    return withScan(this.#place, async (scan) => ({
      ...(await this.#take(scan, this.#needed([START, ...entered.map(({ path }) => path)]))),
      uncommitted: await uncommitted(scan, this.#scope),
    }));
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
        this.taken.set(move, await withScan(this.#place, (scan) => this.#take(scan, [...states, ...end])));
      } catch (error) {
        // No gate rests on the last one, and a run must be able to give up. It then does not verify.
        if (states.length === 0) continue;
        return `${states[0]} cannot be entered, since a file gate needs its baseline. ${messageOf(error)}`;
      }
    }
    return undefined;
  }

  async decide(rules: FileRule[]): Promise<Answer<GateVerdict>> {
    const unentered = rules.find(({ since }) => !this.#baselines.has(since));
    if (unentered) {
      const reason = `The files are compared with those at the entry into ${unentered.since}, where the run has not been.`;
      return { output: { passed: false, reason } };
    }
    const ids = rules.map(({ since }) => this.#baselines.get(since) as string);
    try {
      const found = await withScan(this.#place, (scan) => differences(scan, ids, this.#scope));
      const faults = rules.flatMap((rule, index) => faultsOf(this.#pinned(rule), found[index] ?? []));
      return { output: faults.length === 0 ? { passed: true } : { passed: false, reason: faults.join(" ") } };
    } catch (error) {
      return { error: messageOf(error) };
    }
  }

  #pinned(rule: FileRule): FileRule<Globs> {
    const [changed, unchanged, only] = PATTERN_KEYS.map((key) => {
      const pattern = rule[key];
      return pattern && "use" in pattern ? listIn(this.#project, "paths", pattern) : pattern;
    });
    return { ...rule, changed, unchanged, only };
  }

  #needed(states: string[]): string[] {
    return states.filter((state) => this.#rules.some(({ since }) => since === state));
  }

  async #take(scan: Scan, states: string[]): Promise<Baselines> {
    const id = await takeBaseline(scan, this.#scope);
    for (const state of states) this.#baselines.set(state, id);
    // A rule against additions alone is there for files that do not exist.
    const guarding = this.#rules.filter(({ kinds }) => kinds?.some((kind) => kind !== "added") ?? true);
    const patterns = guarding.flatMap(({ unchanged }) => (unchanged ? [unchanged] : []));
    const unmatched = unmatchedPatterns(scan, patterns, this.#scope);
    return { baselines: Object.fromEntries(states.map((state) => [state, id])), unmatched };
  }
}

/** The `output` of each deliverable of a skill, and of the skills that it starts. */
async function outputsOf(workspace: string, model: Model, seen = new Set<string>()): Promise<string[]> {
  const models = withCalled(model);
  const outputs = models.flatMap(({ projections }) => projections).map(({ output }) => output);
  for (const { invoke } of models.flatMap(({ states }) => states).flatMap(({ transitions }) => transitions)) {
    if (invoke === undefined || seen.has(invoke)) continue;
    seen.add(invoke);
    try {
      const child = await readDefinition(findSkill(workspace, resolveInside(workspace, invoke)));
      outputs.push(...(await outputsOf(workspace, child.model, seen)));
    } catch {
      // The signal that would start it says what is wrong with it.
    }
  }
  return outputs;
}

/** What the first event of a run with file gates holds. */
export async function startFileGates(
  place: RunFolders,
  model: Model,
  project: Project | undefined,
  entered: readonly State[],
): Promise<Pick<Payloads["SKILL_INITIALIZED"], "files" | "uncommitted">> {
  await checkWorkTree(place.tree);
  const outputs = await outputsOf(place.workspace, model);
  const { uncommitted, ...taken } = await new FileGates(place, model, project, { outputs, baselines: {} }).start(
    entered,
  );
  return { files: { outputs, ...taken }, uncommitted };
}
