import type { Settings } from "@rsa/adapters/settings";
import { BASE, PATTERN_KEYS, partsOf, START, splitCommand, withCalled } from "@rsa/compiler/machine";
import { type FileRule, type Judgment, type Model, type ProjectList, RsaError } from "@rsa/schemas";

type Section = "commands" | "paths";

/** The lists and the judge of `rsa.config.json` that a run uses, as they were when it started. This is a stored format. */
export type Project = Partial<Record<Section, Record<string, string[]>>> & Pick<Settings, "judge">;

const EXAMPLES: Record<Section, string> = { commands: '["PROGRAM", "ARGUMENT"]', paths: '["FOLDER/**"]' };

export const fileRulesOf = ({ states }: Model): FileRule[] =>
  states.flatMap(({ transitions }) => transitions.flatMap(({ files = [] }) => files));

/** Returns the diffs that a skill's own judgments read. */
export const diffsOf = ({ states }: Model): NonNullable<Judgment["diff"]>[] =>
  states.flatMap(({ transitions }) => transitions.flatMap(({ judgment }) => judgment?.ask.diff ?? []));

/** Returns the baselines that a skill's own states need: each a state, `#start` or `#base`. */
export function sincesOf(model: Model): string[] {
  const ofTests = model.states.flatMap(({ action }) =>
    // The base also gives the settings, and a test that was seen to fail is held against the start's code.
    action?.task.kind === "tests" ? [BASE, ...action.task.since, ...(action.task.fixes ? [START] : [])] : [],
  );
  return [
    ...[...fileRulesOf(model), ...diffsOf(model)].map(({ since }) => since),
    ...ofTests,
    ...(model.settingsFromBase ? [BASE] : []),
  ];
}

/** Whether a skill, or one that it calls, needs a baseline. */
export const restsOnFiles = (model: Model): boolean => withCalled(model).some((one) => sincesOf(one).length > 0);

function listsUsedBy(model: Model): [Section, ProjectList][] {
  const commands = model.states.map(({ action }) => action?.task.kind === "command" && action.task.command);
  const patterns = [
    ...fileRulesOf(model).flatMap((rule) => PATTERN_KEYS.map((key) => rule[key])),
    ...diffsOf(model).map(({ paths }) => paths),
  ].flatMap((pattern) => partsOf(pattern ?? []));
  return [
    ...commands.flatMap((one): [Section, ProjectList][] =>
      typeof one === "object" && "use" in one ? [["commands", one]] : [],
    ),
    ...patterns.flatMap((one): [Section, ProjectList][] =>
      typeof one === "object" && "use" in one ? [["paths", one]] : [],
    ),
  ];
}

/** Returns the names of the project's commands that a skill, or one that it calls, would run. */
export const commandsUsedBy = (model: Model): string[] =>
  withCalled(model).flatMap((one) => [
    ...listsUsedBy(one).flatMap(([section, { use }]) => (section === "commands" ? use : [])),
    ...one.states.flatMap(({ action }) =>
      action?.task.kind === "tests" ? ["test", ...action.task.before, ...action.task.checks] : [],
    ),
  ]);

function ownList(project: Project | undefined, section: Section, name: string): string[] | undefined {
  const lists = project?.[section] ?? {};
  return Object.hasOwn(lists, name) ? lists[name] : undefined;
}

/** The project's list, or else the skill's default. */
export const listIn = (project: Project | undefined, section: Section, list: ProjectList): string[] | undefined =>
  ownList(project, section, list.use) ?? list.default;

/** What a run of these skills keeps of the settings. Throws if one of them lacks a list. */
export async function pinProject(models: Model[], read: () => Promise<Project>): Promise<Project | undefined> {
  const used = models.flatMap(listsUsedBy);
  const isReviewed = models.some((model) => diffsOf(model).length > 0);
  if (used.length === 0 && !isReviewed) return undefined;
  const settings = await read();
  const pinned: Project = isReviewed && settings.judge ? { judge: settings.judge } : {};
  const missing = new Set<string>();
  for (const [section, list] of used) {
    const own = ownList(settings, section, list.use);
    const split = own && section === "commands" ? splitCommand(own) : [];
    if ("fault" in split)
      throw new RsaError("bad-settings", `"commands.${list.use}" in rsa.config.json cannot be run. ${split.fault}`);
    if (own) pinned[section] = { ...pinned[section], [list.use]: own };
    else if (!list.default) missing.add(`  "${section}": {${JSON.stringify(list.use)}: ${EXAMPLES[section]}}`);
  }
  if (missing.size === 0) return pinned;
  throw new RsaError(
    "not-configured",
    `The skill takes something from the project that is not set. Add to rsa.config.json in the workspace:\n${[...missing].join("\n")}`,
  );
}
