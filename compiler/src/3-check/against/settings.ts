// A gate may take its command or its globs from the project's `rsa.config.json`, so an edit there can weaken it too.
import {
  type Call,
  canonicalJson,
  type FilePattern,
  type FileRule,
  isJsonObject,
  type Json,
  type JsonObject,
  type Judgment,
  type Model,
  type RuntimeAction,
  type StatePath,
} from "@rsa/schemas";
import schema from "@rsa/schemas/settings.schema.json" with { type: "json" };
import { BASE, PATTERN_KEYS, partsOf } from "../../machine/actors/file-gate.ts";
import { chartOf } from "../../machine/model/chart.ts";
import { quote } from "../../machine/model/wording.ts";
import { analyse } from "../analysis.ts";
import { type Gate, placeOfGate } from "../grounds/gates.ts";
import { barriersBefore } from "./barriers.ts";
import { covers } from "./file-rules.ts";

/** How one gate rests on one setting. */
interface Use {
  /** Such as `commands.test`. */
  setting: string;
  /** What counts where the project does not set it. */
  fallback?: Json;
  /** Whether the new value is as strict as the old. Undefined if that cannot be told. */
  isAsStrict(before: Json | undefined, after: Json | undefined): boolean | undefined;
}

export interface SettingChange {
  setting: string;
  message: string;
}

const listOf = (value: Json | undefined): string[] => (Array.isArray(value) ? value.map(String) : []);
const cannotTell = (): undefined => undefined;
/** A check that the project did not have before can only add to a gate. */
const ifAdded: Use["isAsStrict"] = (before, after) => before === undefined || (after === undefined ? false : undefined);
const ifFewer: Use["isAsStrict"] = (before, after) => listOf(after).every((one) => listOf(before).includes(one));
const ifWider: Use["isAsStrict"] = (before, after) => {
  if (before === undefined || after === undefined) return undefined;
  return covers(listOf(after), listOf(before)) || (covers(listOf(before), listOf(after)) ? false : undefined);
};
const ifNarrower: Use["isAsStrict"] = (before, after) => ifWider(after, before);

/** A skill that names a list without a default cannot start until the project sets it. */
const listUse = (setting: string, fallback: string[] | undefined, compare: Use["isAsStrict"]): Use => ({
  setting,
  fallback,
  isAsStrict: (before, after) => before === undefined || after === undefined || compare(before, after),
});

const pathsIn = (pattern: FilePattern | undefined, compare: Use["isAsStrict"]): Use[] =>
  partsOf(pattern ?? []).flatMap((part) =>
    typeof part === "object" && "use" in part ? listUse(`paths.${part.use}`, part.default, compare) : [],
  );

const baseIn = (...sinces: (string | undefined)[]): Use[] =>
  sinces.includes(BASE) ? [{ setting: "base", isAsStrict: cannotTell }] : [];

function usesOfAction({ task }: RuntimeAction): Use[] {
  if (task.kind === "command" && typeof task.command === "object" && "use" in task.command)
    return [listUse(`commands.${task.command.use}`, task.command.default, cannotTell)];
  if (task.kind !== "tests") return [];
  return [
    ...["test", ...task.before].map((name) => ({ setting: `commands.${name}`, isAsStrict: cannotTell })),
    ...task.checks.map((name) => ({ setting: `commands.${name}`, isAsStrict: ifAdded })),
    { setting: "paths.tests", isAsStrict: ifWider },
    { setting: "paths.test_settings", fallback: [], isAsStrict: ifWider },
    { setting: "tests.report", isAsStrict: cannotTell },
    { setting: "tests.build", isAsStrict: cannotTell },
    { setting: "tests.known_failures", isAsStrict: ifFewer },
    ...baseIn(BASE),
  ];
}

function usesOf({ type, form }: Gate): Use[] {
  if (type === "action") return usesOfAction(form as RuntimeAction);
  if (type === "files") {
    const rule = form as FileRule;
    const lists = PATTERN_KEYS.flatMap((key) => pathsIn(rule[key], key === "unchanged" ? ifWider : ifNarrower));
    return [...lists, ...baseIn(rule.since)];
  }
  if (type === "judgment") {
    const { diff, optional } = form as Judgment;
    // An optional judgment passes where no judge is set up.
    const judge: Use[] = optional ? [{ setting: "judge", isAsStrict: (_, after) => after !== undefined }] : [];
    return [...pathsIn(diff?.paths, ifWider), ...baseIn(diff?.since), ...judge];
  }
  if (type !== "effect") return [];
  const fallback = schema.properties.effectMaxRisk.default;
  return [{ setting: "effectMaxRisk", fallback, isAsStrict: (before, after) => Number(after) <= Number(before) }];
}

/** The gates that stand in every way to these ends, alone or as one of several, with those of the skills that they call. */
function gatesBefore(model: Model, ends: StatePath[], seen = new Set<Call>()): Gate[] {
  return barriersBefore(analyse(model), ends)
    .flat()
    .flatMap((gate) => {
      const call = gate.form as Call;
      if (gate.type !== "call") return [gate];
      return seen.has(call) ? [] : gatesBefore(chartOf(model).childOf(call), call.succeedsIn, seen.add(call));
    });
}

function settingIn(settings: JsonObject, setting: string): Json | undefined {
  const [, section = "", name] = /^([^.]*)(?:\.(.*))?$/s.exec(setting) ?? [];
  const own = (holder: Json | undefined, key: string): Json | undefined =>
    isJsonObject(holder) && Object.hasOwn(holder, key) ? holder[key] : undefined;
  return name === undefined ? own(settings, section) : own(own(settings, section), name);
}

const shown = (value: Json | undefined): string => (value === undefined ? "not set" : quote(JSON.stringify(value)));

/** How an edit of the settings weakens the gates of a skill, as it was before the edit. */
export function weakerSettings(model: Model, before: JsonObject, after: JsonObject): SettingChange[] {
  const chart = chartOf(model);
  return chart
    .successes()
    .flatMap((end) => gatesBefore(model, [end]))
    .flatMap((gate) =>
      usesOf(gate).flatMap(({ setting, fallback, isAsStrict }) => {
        const [was, is] = [before, after].map((settings) => settingIn(settings, setting) ?? fallback);
        const verdict = canonicalJson(was ?? null) === canonicalJson(is ?? null) || isAsStrict(was, is);
        if (verdict) return [];
        const subject = `the gate on ${placeOfGate(gate)} of ${quote(model.name)}`;
        const effect =
          verdict === false
            ? `So ${subject} lets more through`
            : `The checker cannot tell whether ${subject} lets more through`;
        return { setting, message: `${quote(setting)} was ${shown(was)}, and is now ${shown(is)}. ${effect}.` };
      }),
    );
}

/** The rules under `require` that no longer ask as much: for all of their files, and of no other skills. */
export function lostRequirements(before: JsonObject, after: JsonObject): SettingChange[] {
  const rulesOf = ({ require }: JsonObject) =>
    (Array.isArray(require) ? require : [])
      .filter(isJsonObject)
      .map(({ paths, skills }) => ({ paths: listOf(paths), skills: listOf(skills) }));
  return rulesOf(before).flatMap(({ paths, skills }) => {
    const heirs = rulesOf(after).filter((rule) => ifFewer(skills, rule.skills));
    const spared = paths.filter((glob) => glob.startsWith("!"));
    const isKept = (glob: string): boolean => heirs.some((rule) => covers(rule.paths, [glob, ...spared]));
    const lost = paths.filter((glob) => !spared.includes(glob) && !isKept(glob));
    const message = `A change of ${lost.map(quote).join(" or ")} needed a run of ${skills.map(quote).join(" or ")}, and no rule now asks as much.`;
    return lost.length === 0 ? [] : { setting: "require", message };
  });
}
