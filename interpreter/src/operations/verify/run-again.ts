// Runs a change's tests and checks again. The action `kind: tests` judges them, so that its table has one definition.

import type { Settings } from "@rsa/adapters/settings";
import { SETTINGS_FILE } from "@rsa/adapters/settings";
import { BASE, type Proposal, type TestsResult, type TestsTask, withCalled } from "@rsa/compiler/machine";
import { canonicalJson, type Model } from "@rsa/schemas";
import { ADDED_CHECKS, baseSettings, testCommandOf } from "../../performers/base-settings.ts";
import type { ActionPorts } from "../../performers/command.ts";
import { performTests } from "../../performers/tests/action.ts";
import type { IsAgreed } from "../../store/agreements.ts";
import type { TreeId, Trees } from "../../workspace/files/trees.ts";
import type { RunFolders } from "../../workspace/rsa-folder.ts";

export interface Rerun {
  passed: boolean;
  /** What has to be mended, with what the tests or the check printed. */
  error?: string;
  excerpt?: string;
  failed: TestsResult["failed"];
  /** What a person would have to agree to, and no receipt says that one has. */
  unagreed?: Proposal;
  /** What a reviewer should know, in sentences. */
  notes: string[];
  /** Those of the notes that tell of a person's yes. */
  agreed: string[];
}

export interface Subject {
  folders: RunFolders;
  trees: Trees;
  /** The base as the caller named it, its tree as it is now, and the merge base. */
  ref: string;
  tip: TreeId;
  base: string;
  /** The checkout's files. */
  now: TreeId;
  isAgreed: IsAgreed;
}

const TIMEOUT_MS = 3_600_000;

export const testsTasksOf = (model: Model): TestsTask[] =>
  withCalled(model).flatMap(({ states }) =>
    states.flatMap(({ action }) => (action?.task.kind === "tests" ? action.task : [])),
  );

/** Returns the settings of the base's tip, or those that a person has agreed to in their place. */
async function settingsFor({
  trees,
  tip,
  folders,
  isAgreed,
}: Subject): Promise<{ settings: Settings; isOwn: boolean }> {
  let isOwn = false;
  const { settings } = await baseSettings(trees, tip, folders, async (digest) => {
    isOwn = await isAgreed(digest);
    return isOwn;
  });
  const test = settings.commands?.test ?? (await testCommandOf(trees, tip));
  return { settings: { ...settings, commands: { ...settings.commands, ...(test && { test }) } }, isOwn };
}

/** `models` are the skills of the change's receipts, which may name checks of their own. */
export async function runAgain(subject: Subject, models: Model[]): Promise<Rerun> {
  const { folders, trees, ref, base, now, isAgreed } = subject;
  const { settings, isOwn } = await settingsFor(subject);
  const tasks = models.flatMap(testsTasksOf);
  const checks = [...new Set([...ADDED_CHECKS, ...tasks.flatMap((one) => one.checks)])];
  const task: TestsTask = { kind: "tests", expect: "pass", since: [BASE], before: [], checks, timeoutMs: TIMEOUT_MS };
  const files = { outputs: [], baselines: {}, unmatched: [], base: { startedAt: base, ref, target: { commit: base } } };
  const never = new AbortController().signal;
  const ports: ActionPorts = {
    tests: {
      folders,
      files,
      token: "verify",
      isAgreed,
      settings,
      verifies: { tree: now, needsTests: tasks.length > 0 },
    },
    context: {},
    folder: folders.tree,
    lost: never,
    abandoned: never,
    variables: {},
    commandOf: () => undefined,
    skillFile: (path) => path,
    call: () => undefined,
    keepLog: () => undefined,
  };
  const { passed, details, excerpt, proposal, agreedNotes = [] } = await performTests(task, ports, trees);
  const { error, failed, notes } = details as TestsResult;
  const { commands, paths, tests } = settings;
  const own = `A person agreed that this change's own ${SETTINGS_FILE} counts: ${canonicalJson({ commands, paths, tests })}`;
  const ofSettings = isOwn ? [own] : [];
  return {
    passed,
    error,
    excerpt,
    failed,
    unagreed: proposal,
    notes: [...notes, ...ofSettings],
    agreed: [...agreedNotes, ...ofSettings],
  };
}
