// Writes the receipt of a run that has succeeded, where the project requires its skill.

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { redactText } from "@rsa/adapters/redact";
import { chartOf } from "@rsa/compiler/machine";
import { writeAtomically } from "@rsa/compiler/node";
import type { Notice } from "@rsa/schemas";
import packageJson from "../../../../package.json" with { type: "json" };
import { isAtEnd } from "../../history/due.ts";
import type { Head } from "../../history/head.ts";
import { skillDigest } from "../../history/skill-digest.ts";
import { trustedBase } from "../../performers/base-settings.ts";
import { END } from "../../performers/file-gates.ts";
import type { Request } from "../../step/request.ts";
import { agreementsIn } from "../../store/agreements.ts";
import { pagesOf, turnsIn } from "../../store/pages.ts";
import { lastTreeOf } from "../../store/tree.ts";
import { DeliveredFiles } from "../../workspace/delivered.ts";
import { evidenceIdsIn } from "../../workspace/evidence/registry.ts";
import { chooseBase, resolveBase } from "../../workspace/files/base.ts";
import { gitIn } from "../../workspace/files/git.ts";
import { withTrees } from "../../workspace/files/trees.ts";
import { resolveInside } from "../../workspace/paths.ts";
import { RECEIPT_ENDING, RECEIPTS_FOLDER } from "../../workspace/receipt-names.ts";
import { governing, type Requirement, requiredSkills } from "../../workspace/requirements.ts";
import { RECEIPT_FORMAT, type Receipt, receiptText } from "./format.ts";
import { baseRules, workingRules } from "./rules.ts";
import { turnShortener, withoutFolders } from "./turns.ts";

/** Returns where a run's receipt goes in its tree. The token tells it from any other run of the same name. */
export const receiptPathOf = ({ skill, token }: Head): string =>
  `${RECEIPTS_FOLDER}/${skill}-${token.replace(/\W/g, "").slice(0, 12)}${RECEIPT_ENDING}`;

const isSuccess = (head: Head): boolean =>
  !head.archived && isAtEnd(head) && chartOf(head.model).successes().includes(head.checkpoint.state);

/** Returns the governed files of the run's change. A late call gets none once the files have moved on. */
async function changeOf(
  { store, head, folders }: Request,
  rules: Requirement[],
  isLate: boolean,
): Promise<Pick<Receipt, "base" | "files"> | undefined> {
  const { files, agreed } = head.checkpoint;
  const bases = await resolveBase(folders.tree, files?.base ?? (await chooseBase(folders.tree)));
  const { commit } = await trustedBase(bases, agreementsIn(store, agreed));
  const rulesOf = governing(rules);
  const delivered = new DeliveredFiles(folders);
  return withTrees(folders, async (trees) => {
    const [base, now] = [await trees.ofCommit(commit), await trees.snapshot()];
    const id = files?.baselines[END];
    const end = id === undefined ? now : await trees.ofBaseline(id);
    const [left, since] = [await trees.blobs(base, end), await trees.blobs(end, now)];
    for (const [path, [before, after]] of since) {
      // The last deliverables are written after the run has ended.
      if (delivered.isUnedited(path)) left.set(path, [left.has(path) ? (left.get(path)?.[0] ?? null) : before, after]);
      else if (isLate && rulesOf(path).length > 0) return undefined;
    }
    const governed = [...left].filter(([path]) => rulesOf(path).length > 0);
    return isLate && governed.length === 0 ? undefined : { base: commit, files: Object.fromEntries(governed) };
  });
}

/** Returns the receipt's history, or else why the run cannot be replayed from one. */
async function historyOf(
  { store, head, folders }: Request,
  dir: string,
): Promise<Pick<Receipt, "turns" | "agreed" | "evidence"> | string> {
  const shortened = turnShortener(head.model, dir, folders);
  const turns: Receipt["turns"] = [];
  const agreed = new Set(head.checkpoint.agreed);
  for await (const turn of turnsIn(pagesOf(store, head))) {
    for (const { type, payload } of turn) {
      if (type === "RUN_MIGRATED") return "it was migrated, so a part of it followed another skill";
      if (type === "RUNTIME_ACTION_COMPLETED") for (const digest of payload.relies_on ?? []) agreed.add(digest);
    }
    const kept = shortened(turn);
    if (kept.length > 0) turns.push(kept);
  }
  const evidence: Record<string, string> = {};
  for (const id of head.model.evidence ? evidenceIdsIn(turns) : []) {
    const text = (await (await store.ledger()).evidence?.(head, id)) ?? "";
    if (withoutFolders(folders)(redactText(text)) !== text)
      return `its evidence ${id} holds what looks like a secret or a path of this machine, and is known by its digest`;
    evidence[id] = text;
  }
  return { agreed: [...agreed], evidence: head.model.evidence && evidence, turns };
}

/** `git add -A` passes over an ignored file, and over one outside a sparse checkout. */
export async function howToCommit(tree: string, path: string): Promise<string> {
  const git = gitIn(tree);
  const [[ignored], [sparse]] = await Promise.all([
    git.lines(["check-ignore", "--", path]),
    git.lines(["config", "--bool", "core.sparseCheckout"]),
  ]);
  const flags = `${ignored ? " --force" : ""}${sparse === "true" ? " --sparse" : ""}`;
  return `Commit it with the change${flags && ` (\`git add${flags} ${path}\`)`}.`;
}

async function write(request: Request, rules: Requirement[], isLate: boolean): Promise<Notice | undefined> {
  const { store, head, folders } = request;
  const path = receiptPathOf(head);
  const dir = resolve(store.workspace, head.checkpoint.skillDir ?? ".");
  const change = await changeOf(request, rules, isLate);
  if (!change) return undefined;
  const history = await historyOf(request, dir);
  if (typeof history === "string")
    return { code: "receipt", message: `This run leaves no receipt, since ${history}. The change needs a new run.` };
  const receipt: Receipt = {
    format: RECEIPT_FORMAT,
    version: 1,
    written_by: packageJson.version,
    skill: head.skill,
    skill_digest: skillDigest(head.model, dir),
    run_id: redactText(head.runId),
    ...change,
    ...history,
  };
  writeAtomically(resolveInside(folders.tree, path), receiptText(receipt));
  const commit = await howToCommit(folders.tree, path);
  return {
    code: "receipt",
    message: `This run's receipt is ${path}. ${commit} A later edit of a governed file needs another run.`,
  };
}

/** The request that ends a run writes its receipt. If that one dies, a later one does, while the files are the same. */
export async function issueReceipt(request: Request): Promise<void> {
  const { store, head, events, notices } = request;
  if (!isSuccess(head) || notices.some(({ code }) => code === "receipt")) return;
  const { files, caller, movedAt } = head.checkpoint;
  const isLate = !events.some(({ seq }) => seq === movedAt);
  if (isLate && files?.baselines[END] === undefined) return;
  await request.afterCommit("Its receipt is not written", async () => {
    const tree = lastTreeOf(store, head);
    const rules = [...workingRules(store, tree), ...(files?.base && !isLate ? await baseRules(tree, files.base) : [])];
    const skills = requiredSkills(rules);
    // The parent's receipt will stand for the whole change.
    const isForParent =
      caller && rules.every((rule) => !rule.skills.includes(head.skill) || rule.skills.includes(caller.skill));
    if (!skills.includes(head.skill) || isForParent || !existsSync(tree) || existsSync(join(tree, receiptPathOf(head))))
      return;
    const notice = await write(request, rules, isLate);
    if (notice) notices.push(notice);
  });
}
