// The base of a change: the commit that the working files are held against. It is the merge base of `HEAD` and the base
// branch. It moves when that branch is merged in, but never onto a commit that is the run's own work.

import { advice, isJsonObject, messageOf, RsaError } from "@rsa/schemas";
import { digestsIn, type Git, gitIn, idOf, toRaw, toText } from "./git.ts";

/** What a run's start fixes of its base. This is a stored format. */
export type BaseChoice = {
  /** `HEAD` at the start. A branch with no commit has none. */
  startedAt?: string;
  /** The base branch. Without it, the base stays at `startedAt`. */
  branch?: {
    /** Its full name, such as `refs/remotes/origin/main`. */
    name: string;
    /** Its commit at the start. */
    tip: string;
    /** The latest entry of `HEAD`'s reflog at the start. Later ones tell which commits were made in the run. */
    reflog?: string;
  };
  /** The base that the caller asked for, as written. */
  ref?: string;
  /** What `ref` named at the start: a commit, and the full name of a branch if it was one. */
  target?: { commit: string; name?: string };
};

export interface Base {
  /** Without a commit, every file is new. */
  commit: string | undefined;
  /** For people: `origin/main (abc1234)`. */
  name: string;
}

export interface ResolvedBase {
  usual: Base;
  /** The base that the caller asked for. `hides` has a line for each commit that it would take out of the change. */
  given?: Base & { hides: string[] };
}

const DEFAULT_BRANCHES = [
  "refs/remotes/origin/HEAD",
  "refs/remotes/origin/main",
  "refs/remotes/origin/master",
  "refs/heads/main",
  "refs/heads/master",
];
/** Matches the entries of a reflog that made a commit, and not those that only moved to one. */
const MADE_A_COMMIT =
  /^(commit|cherry-pick|revert|am)\b|\((pick|reword|edit|squash|fixup|continue|merge)\): |: Merge made by /;

const shortName = (name: string): string => name.replace(/^refs\/(heads|remotes)\//, "");
const firstLine = async (git: Git, args: string[]): Promise<string | undefined> =>
  (await git.lines(args)).map(toText)[0];
const commitOf = (git: Git, ref: string): Promise<string | undefined> =>
  firstLine(git, ["rev-parse", "--quiet", "--verify", "--end-of-options", `${ref}^{commit}`]);
/** Returns the commit of each of these refs, or undefined for one that is not there. */
const commitsOf = async (git: Git, refs: string[]): Promise<(string | undefined)[]> =>
  (
    await git.lines(
      ["cat-file", "--batch-check"],
      refs.map((ref) => `${toRaw(ref).replaceAll("\n", " ")}^{commit}`),
    )
  ).map((line) => /^(\w+) commit \d+$/.exec(line)?.[1]);
const fullNameOf = (git: Git, ref: string): Promise<string | undefined> =>
  firstLine(git, ["rev-parse", "--quiet", "--verify", "--symbolic-full-name", "--end-of-options", ref]);

const baseAt = (commit: string | undefined, name: string): Base => ({
  commit,
  name: commit ? `${name} (${commit.slice(0, 7)})` : "an empty tree",
});

/** Returns the entries of `HEAD`'s reflog, newest first. Each has a commit, a time and what was done. */
const reflogOf = (git: Git, ...limit: string[]): Promise<string[]> =>
  git.lines(["log", "--walk-reflogs", "--date=unix", "--format=%H %gd %gs", ...limit, "HEAD", "--"]);
const stampOf = (entry: string): string => entry.split(" ", 2).join(" ");

async function firstBranch(git: Git, names: string[]): Promise<{ name: string; tip: string } | undefined> {
  const tips = await commitsOf(git, names);
  const at = tips.findIndex(Boolean);
  const [name, tip] = [names[at], tips[at]];
  return name && tip ? { name: (await fullNameOf(git, name)) ?? name, tip } : undefined;
}

/** Returns the text of a commit's settings, which is empty if it has none. Throws if git lacks the commit. */
export async function settingsTextAt(git: Git, commit: string): Promise<string> {
  const [digest] = digestsIn(await git(["ls-tree", "-z", commit, "--", "rsa.config.json"])).values();
  return digest ? toText(await git.raw(["cat-file", "blob", idOf(digest)])) : "";
}

/** Returns `base` as a branch's own settings have it, so that no edit in the working tree can choose the base. */
async function settingOn(git: Git, { name, tip }: { name: string; tip: string }): Promise<string | undefined> {
  const text = (await settingsTextAt(git, tip)).trim();
  try {
    const settings = JSON.parse(text || "{}");
    return isJsonObject(settings) && typeof settings.base === "string" ? settings.base : undefined;
  } catch (error) {
    // Settings that are broken on the default branch must not keep a run from mending them.
    if (!text.includes('"base"')) return undefined;
    const where = `rsa.config.json on ${shortName(name)}`;
    throw new RsaError("bad-settings", `${where} cannot be read: ${messageOf(error)}. Mend it on that branch.`);
  }
}

async function baseBranch(git: Git): Promise<{ name: string; tip: string } | undefined> {
  const usual = await firstBranch(git, DEFAULT_BRANCHES);
  const named = usual && (await settingOn(git, usual));
  if (!usual || !named) return usual;
  const places = ["refs/remotes/origin/", "refs/remotes/", "refs/heads/"].map((place) => place + shortName(named));
  const branch = await firstBranch(git, places);
  if (branch) return branch;
  throw new RsaError(
    "bad-settings",
    `rsa.config.json on ${shortName(usual.name)} names the base branch ${JSON.stringify(named)}, which this clone does not have. Fetch it, or mend "base" on that branch.`,
  );
}

async function targetOf(git: Git, ref: string, checkedOut: string | undefined): Promise<BaseChoice["target"]> {
  const commit = await commitOf(git, ref).catch(() => undefined);
  if (!commit) {
    const next = advice`Give ${{ do: "set", option: "base" }} a branch or a commit that this clone has, or leave it out.`;
    throw new RsaError("bad-option", `The base ${JSON.stringify(ref)} names no commit.`, { next });
  }
  // `HEAD` and the branch that is checked out would move with each commit of the run.
  const name = await fullNameOf(git, ref);
  return name?.startsWith("refs/") && name !== checkedOut ? { commit, name } : { commit };
}

/** Fixes the base at a run's start. `ref` is the one that the caller asks for. */
export async function chooseBase(tree: string, ref?: string): Promise<BaseChoice> {
  const git = gitIn(tree);
  const [startedAt, checkedOut, found] = await Promise.all([
    commitOf(git, "HEAD"),
    firstLine(git, ["symbolic-ref", "--quiet", "HEAD"]),
    baseBranch(git),
  ]);
  const choice: BaseChoice = startedAt ? { startedAt } : {};
  if (found && found.name !== checkedOut) {
    const [latest] = startedAt ? await reflogOf(git, "-1") : [];
    choice.branch = latest ? { ...found, reflog: stampOf(latest) } : found;
  }
  return ref === undefined ? choice : { ...choice, ref, target: await targetOf(git, ref, checkedOut) };
}

/** Returns the present commit of a branch or else `otherwise`, with the latest commit that it shares with `HEAD`. */
async function mergeBase(
  git: Git,
  branch: string | undefined,
  otherwise: string,
  name: string,
): Promise<{ tip: string; common?: string }> {
  // During a merge, the working files are already those of the commit that will end it.
  const [tip = otherwise, ...either] = await commitsOf(git, [branch ?? otherwise, "HEAD", "MERGE_HEAD"]);
  const heads = either.filter((one) => one !== undefined);
  if (heads.length === 0) return { tip };
  const common = await firstLine(git, ["merge-base", tip, ...heads]);
  if (common || (await firstLine(git, ["rev-parse", "--is-shallow-repository"])) !== "true") return { tip, common };
  throw new RsaError(
    "no-base",
    `This clone is too shallow to tell where the branch left ${name}. Run \`git fetch --unshallow\`, or check out with \`fetch-depth: 0\`.`,
  );
}

/** Returns the commits that the branch had of its own at the start, and those that were made in this worktree since. */
async function ownCommits(git: Git, { startedAt, branch }: BaseChoice): Promise<Set<string>> {
  const earlier = startedAt ? await git.lines(["rev-list", "--ignore-missing", startedAt, `^${branch?.tip}`]) : [];
  const reflog = await reflogOf(git);
  const start = reflog.map(stampOf).lastIndexOf(branch?.reflog ?? "");
  const since = reflog.slice(0, start < 0 ? undefined : start).map((entry) => entry.split(" "));
  const made = since.filter(([, , ...words]) => MADE_A_COMMIT.test(words.join(" ")));
  return new Set([...earlier, ...made.map(([commit = ""]) => commit)]);
}

/** Steps back from a merge base to the latest commit that holds none of the run's work, which may have been pushed. */
async function beforeOwnWork(git: Git, commit: string, choice: BaseChoice): Promise<string | undefined> {
  if (commit === choice.branch?.tip) return commit;
  const args = ["rev-list", "--ignore-missing", "--topo-order", "--reverse", "--parents", commit];
  const gained = await git.lines([...args, `^${choice.branch?.tip}`]);
  if (gained.length === 0) return commit;
  const own = await ownCommits(git, choice);
  const [holdsWork, clean] = [new Set<string>(), new Set<string>()];
  for (const [id = "", ...parents] of gained.map((line) => line.split(" "))) {
    if (!own.has(id) && !parents.some((parent) => holdsWork.has(parent))) continue;
    holdsWork.add(id);
    for (const parent of parents) if (!holdsWork.has(parent)) clean.add(parent);
  }
  if (!holdsWork.has(commit)) return commit;
  return clean.size > 0 ? firstLine(git, ["rev-list", "--topo-order", "-1", ...clean]) : undefined;
}

async function usualBase(git: Git, choice: BaseChoice): Promise<Base> {
  const { startedAt, branch } = choice;
  const atStart = baseAt(startedAt, "HEAD at the run's start");
  if (!branch) return atStart;
  const name = shortName(branch.name);
  const { common } = await mergeBase(git, branch.name, branch.tip, name);
  return common ? baseAt(await beforeOwnWork(git, common, choice), name) : atStart;
}

/** Finds the base as it is now, since a merge or a rebase moves it. */
export async function resolveBase(tree: string, choice: BaseChoice): Promise<ResolvedBase> {
  const git = gitIn(tree);
  const usual = await usualBase(git, choice);
  const { ref, target } = choice;
  if (ref === undefined || !target) return { usual };
  const { tip, common: commit = tip } = await mergeBase(git, target.name, target.commit, ref);
  const range = ["--ignore-missing", commit, ...(usual.commit ? [`^${usual.commit}`] : [])];
  const hides = (await git.lines(["log", "--format=%h %s", ...range, "--"])).map(toText);
  // An older commit of the base branch would leave the tests that were added since out of the old ones.
  if (hides.length === 0 && choice.branch) return { usual };
  return { usual, given: { ...baseAt(commit, ref), hides } };
}
