import { SETTINGS_FILE } from "@rsa/adapters/settings";
import { advice, messageOf, RsaError, stepOn } from "@rsa/schemas";
import type { Command } from "commander";
import type { Run } from "../../api/run.ts";
import { RunHandle } from "../../api/run-handle.ts";
import { readDefinition } from "../../history/definition.ts";
import { currentBaseSettings, usesBaseSettings } from "../../performers/base-settings.ts";
import { keepAgreements } from "../../store/agreements.ts";
import { treeOf } from "../../store/tree.ts";
import { chooseBase } from "../../workspace/files/base.ts";
import { findSkill } from "../../workspace/locate.ts";
import type { Session } from "../sessions/session.ts";
import { Workspaces } from "../sessions/workspaces.ts";
import { diffInQuestion, diffText } from "../waiting/change.ts";
import { findWaiting, waitingRunOf } from "../waiting/list.ts";
import { waitingText } from "../waiting/text.ts";
import type { WaitingRun } from "../waiting/types.ts";
import { printable } from "../wording/text.ts";
import type { Invocation, Result } from "./command.ts";
import { addRunCommand, perform } from "./command.ts";
import { PAYLOAD_FLAG, readPayload } from "./payload-option.ts";
import { replyResult } from "./run-commands.ts";

/** Returns the run that waits for a person: this one, or else the first of its unfinished children that does. */
async function runThatAsks(session: Session, run: Run): Promise<Run | undefined> {
  if (await run.question()) return run;
  for (const { skill, run_id, done } of (await run.view()).children ?? []) {
    const asking = done ? undefined : await runThatAsks(session, await session.open(skill, run_id, "read"));
    if (asking) return asking;
  }
  return undefined;
}

/** Asks about an edit of the settings that does not count yet. Returns undefined if there is none. */
async function approveSettings(
  { store, skill }: Invocation<object>,
  run: Run | undefined,
): Promise<Result | undefined> {
  const stored = run && (await RunHandle.stored(run));
  const model = stored?.head.model ?? (await readDefinition(findSkill(store.workspace, skill))).model;
  if (!usesBaseSettings(model)) return undefined;
  const own = stored?.store ?? store;
  const folders = { workspace: own.workspace, tree: stored ? treeOf(own, stored.head) : own.workspace };
  const choice = stored?.head.checkpoint.files?.base ?? (await chooseBase(folders.tree));
  const { unagreed } = await currentBaseSettings(own, folders, choice);
  if (!unagreed) return undefined;
  const question = `${unagreed.diff}\n${SETTINGS_FILE} differs from the base's. Should it count as it is now?`;
  const isAgreed = await (await import("./approve.ts")).confirmAtTerminal(question);
  if (isAgreed) await keepAgreements(own, [unagreed.digest]);
  const text = isAgreed
    ? `${SETTINGS_FILE} now counts, in every run, until it changes.`
    : "The base's settings still count.";
  return { data: { settings_agreed: isAgreed }, text: () => text, no: !isAgreed };
}

async function listWaiting({ store: own, options }: Invocation<object>): Promise<Result> {
  const others = new Workspaces(own.workspace);
  try {
    const { found, unread } = await findWaiting(own, (dir) => others.at(dir));
    for (const note of unread) console.error(`note: ${printable(note)}`);
    const waiting: WaitingRun[] = [];
    for (const { store, run } of found) {
      const head = await store.findHead(run.skill, run.runId);
      const asks = head && (await waitingRunOf(store, head, store !== own || options.workspace !== undefined));
      if (asks) waiting.push(asks);
    }
    // At a terminal the end of the list stays in sight, so the newest come last.
    waiting.reverse();
    return { data: { waiting }, text: () => waitingText(waiting) };
  } finally {
    await others.close();
  }
}

/** Shows the diff that no judge has passed, since the person is asked to read it. */
async function showReviewedDiff(run: Run): Promise<void> {
  const { store, head } = await RunHandle.stored(run);
  const rule = await diffInQuestion(store, head);
  if (!rule) return;
  const text = await diffText(store, head, rule).catch((error) => `The diff could not be made. ${messageOf(error)}`);
  process.stderr.write(`${printable(text)}\n`);
}

async function answer(invocation: Invocation<{ payload?: string }>): Promise<Result> {
  const { open, session, skill, options } = invocation;
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    const next = advice`Ask them to run ${stepOn({ skill, runId: options.job }, "respond")} in their own.`;
    throw new RsaError("no-terminal", "rsa approve asks a person, so it needs a terminal.", { next });
  }
  const run = await open().catch((error: unknown) => {
    if (options.job !== undefined || !(error instanceof RsaError) || error.code !== "no-run") throw error;
  });
  const asking = run ? await runThatAsks(session, run) : undefined;
  const ofSettings = asking ? undefined : await approveSettings(invocation, run ?? undefined);
  if (ofSettings) return ofSettings;
  if (asking) await showReviewedDiff(asking);
  const { askAtTerminal } = await import("./approve.ts");
  return replyResult(await askAtTerminal(asking ?? run ?? (await open()), await readPayload(options.payload)));
}

export function addApproveCommand(program: Command): void {
  const description = "Answer a run's question at this terminal, or with no skill list what waits for a person";
  const command = addRunCommand(program, "approve [skill]", description).option(...PAYLOAD_FLAG);
  command.action(
    perform<{ payload?: string }>((invocation) => {
      if (command.args.length > 0) return answer(invocation);
      const flag = ["job", "payload"].find((name) => command.getOptionValueSource(name) === "cli");
      if (flag)
        throw new RsaError(
          "usage",
          `--${flag} is for one run, so name its skill too. \`rsa approve\` alone lists the runs.`,
        );
      return listWaiting(invocation);
    }),
  );
}
