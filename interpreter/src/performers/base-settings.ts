// The settings that judge a change must not be the change's own. These are the base's, until a person agrees to others.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "@rsa/adapters/settings";
import { parseSettings, readSettings, SETTINGS_FILE } from "@rsa/adapters/settings";
import { withCalled } from "@rsa/compiler/machine";
import { sha256 } from "@rsa/compiler/node";
import type { Model } from "@rsa/schemas";
import { advice, canonicalJson, RsaError, stepOn } from "@rsa/schemas";
import type { Head } from "../history/head.ts";
import type { IsAgreed } from "../store/agreements.ts";
import { agreementsIn } from "../store/agreements.ts";
import type { Store } from "../store/store.ts";
import type { Base, BaseChoice } from "../workspace/files/base.ts";
import { resolveBase, settingsTextAt } from "../workspace/files/base.ts";
import { gitIn } from "../workspace/files/git.ts";
import type { TreeId } from "../workspace/files/objects.ts";
import type { Trees } from "../workspace/files/trees.ts";
import { withTrees } from "../workspace/files/trees.ts";
import type { Project } from "../workspace/project.ts";
import { pinProject } from "../workspace/project.ts";
import type { RunFolders } from "../workspace/rsa-folder.ts";
import { redactOutput } from "./command-output.ts";

export interface BaseSettings {
  settings: Settings;
  /** Set if these count because a person has agreed to them. */
  isAgreed?: true;
  /** Set if the working `rsa.config.json` differs in a way that does not count yet. */
  unagreed?: { digest: string; diff: string };
}

/** A change may add these commands by itself, since each only adds a check. */
export const ADDED_CHECKS = ["lint", "typecheck"];

/** Returns the test command that the files of a tree give. */
export async function testCommandOf(trees: Trees, tree: TreeId): Promise<string[] | undefined> {
  // It brings parsers of several kinds of manifest with it.
  const { findTestCommand } = await import("./tests/find-command.ts");
  const paths = await trees.paths(tree);
  const texts = new Map<string, string | undefined>();
  const present = new Set(paths);
  // Git is asked only for the files that the search turns out to read.
  for (;;) {
    const unread = new Set<string>();
    const read = (path: string): string | undefined => {
      if (present.has(path) && !texts.has(path)) unread.add(path);
      return texts.get(path);
    };
    const command = findTestCommand({ paths, read });
    if (unread.size === 0) return command;
    for (const path of unread) texts.set(path, await trees.read(tree, path));
  }
}

function settingsOnBase(text: string | undefined): Settings {
  try {
    return parseSettings(text ?? "", SETTINGS_FILE);
  } catch {
    // The change may be the one that mends the file.
    return {};
  }
}

/** Returns the settings of judges and sensors with which a verdict could be made more lenient. */
const leniency = ({ model, allowedModels, evidenceBytes, effectMaxRisk }: Settings): Settings => ({
  model,
  allowedModels,
  evidenceBytes,
  effectMaxRisk,
});

/** Returns the parts of the settings that decide how a change is judged, as text that can be compared. */
const judging = ({ commands = {}, paths = {}, tests = {}, judge, ...others }: Settings): string =>
  canonicalJson({ commands, paths, tests, judge, ...leniency(others) });

/** A worktree lacks a file that git ignores, and then has the workspace's. */
const workingSettings = ({ workspace, tree }: RunFolders): Settings =>
  readSettings(existsSync(join(tree, SETTINGS_FILE)) ? tree : workspace);

export async function baseSettings(
  trees: Trees,
  base: TreeId,
  folders: RunFolders,
  isAgreed: IsAgreed,
): Promise<BaseSettings> {
  const working = workingSettings(folders);
  const onBase = settingsOnBase(await trees.read(base, SETTINGS_FILE));
  if (judging(working) === judging(onBase)) return { settings: working };

  const { test } = working.commands ?? {};
  const isFound = test && canonicalJson(test) === canonicalJson(await testCommandOf(trees, base));
  const harmless = Object.entries(working.commands ?? {}).filter(
    ([name]) => ADDED_CHECKS.includes(name) || (name === "test" && isFound),
  );
  const settings = {
    ...working,
    // A change that brings the first judge may also say which model that is.
    ...leniency(onBase.judge || !working.judge ? onBase : { ...working, effectMaxRisk: onBase.effectMaxRisk }),
    judge: onBase.judge ?? working.judge,
    paths: onBase.paths,
    tests: onBase.tests,
    commands: { ...Object.fromEntries(harmless), ...onBase.commands },
  };
  const digest = sha256(`settings ${judging(working)}`);
  if (judging(working) === judging(settings)) return { settings: working };
  if (await isAgreed(digest)) return { settings: working, isAgreed: true };

  const asTree = (shown: Settings): Promise<TreeId> =>
    trees.edit(base, new Map([[SETTINGS_FILE, { text: `${JSON.stringify(shown, null, 2)}\n` }]]));
  const diff = await trees.patch(await asTree(onBase), await asTree(working), [SETTINGS_FILE]);
  return { settings, unagreed: { digest, diff: redactOutput(diff) } };
}

/** Returns what a person's yes to a base that hides commits is kept under. */
export const baseDigest = ({ commit }: Base): string => sha256(`base ${commit}`);

/** Returns the base whose settings count: one that the caller gave only if it hides nothing, or a person agreed. */
export async function trustedBase(
  { usual, given }: Awaited<ReturnType<typeof resolveBase>>,
  isAgreed: IsAgreed,
): Promise<Base> {
  return given && (given.hides.length === 0 || (await isAgreed(baseDigest(given)))) ? given : usual;
}

/** Returns the base's settings as they are now. */
export async function currentBaseSettings(
  store: Store,
  folders: RunFolders,
  choice: BaseChoice,
  agreed?: string[],
): Promise<BaseSettings> {
  if (store.options.settings) return { settings: store.options.settings };
  const isAgreed = agreementsIn(store, agreed);
  const { commit } = await trustedBase(await resolveBase(folders.tree, choice), isAgreed);
  // Every signal comes here, and the settings seldom differ. Only then are the files worth listing.
  const text = commit && (await settingsTextAt(gitIn(folders.tree), commit).catch(() => undefined));
  const settings = workingSettings(folders);
  if (text !== undefined && judging(settings) === judging(settingsOnBase(text))) return { settings };
  return withTrees(folders, async (trees) => baseSettings(trees, await trees.ofCommit(commit), folders, isAgreed));
}

/** Returns the project's lists that a skill uses, from the base's settings. */
export async function projectOnBase(
  store: Store,
  folders: RunFolders,
  head: Head,
  choice: BaseChoice,
): Promise<Project | undefined> {
  let found: BaseSettings | undefined;
  try {
    return await pinProject(withCalled(head.model), async () => {
      found = await currentBaseSettings(store, folders, choice, head.checkpoint.agreed);
      return found.settings;
    });
  } catch (error) {
    if (!found?.unagreed || !(error instanceof RsaError)) throw error;
    const next = advice`Commit it on the base branch, or have a person agree to it with ${stepOn({ skill: head.skill }, "respond")}.`;
    throw new RsaError(
      error.code,
      `${error.notice.message}\nYour ${SETTINGS_FILE} does not count yet, since it differs from the base's.`,
      { next },
    );
  }
}

/** Returns the project's lists for a run. Those of the base are read anew, so that a person's yes needs no new run. */
export async function projectOf(store: Store, folders: RunFolders, head: Head): Promise<Project | undefined> {
  const { project, files } = head.checkpoint;
  return head.model.settingsFromBase && files?.base ? projectOnBase(store, folders, head, files.base) : project;
}

/** Whether a skill, or one that it calls, goes by the base's settings. */
export const usesBaseSettings = (model: Model): boolean =>
  withCalled(model).some(
    ({ settingsFromBase, states }) => settingsFromBase || states.some(({ action }) => action?.task.kind === "tests"),
  );
