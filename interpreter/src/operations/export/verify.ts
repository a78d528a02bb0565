import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { displayPath } from "@rsa/compiler/diagnostics";
import { chartOf, countOf, isSameModel, listOf, skillFilesOf, withCalled } from "@rsa/compiler/machine";
import type { Model } from "@rsa/schemas";
import { type Ledger, messageOf, RsaError } from "@rsa/schemas";
import { type Definition, hasSameSource, readDefinition } from "../../history/definition.ts";
import type { RunEvent } from "../../history/events.ts";
import type { Head } from "../../history/head.ts";
import { skillDigest } from "../../history/skill-digest.ts";
import { Store } from "../../store/store.ts";
import { checkWorkTree } from "../../workspace/files/repository.ts";
import { withFiles } from "../../workspace/files/working-files.ts";
import { replay } from "../replay/replay.ts";
import { replayText } from "../replay/report.ts";
import { commandsFault } from "./commands.ts";
import { badExport, type ExportedRun, readExport } from "./file.ts";
import { endFault, filesFault, finalBaseline, MIGRATED, whyNoFiles } from "./findings.ts";

export interface Verification {
  verified: boolean;
  skill: string;
  run_id: string;
  state: string;
  checks: { name: "skill" | "replay" | "success" | "files" | "commands"; passed: boolean; message: string }[];
  /** What it has taken on the run's word. */
  notes: string[];
}

interface Wanted {
  /** The skill's folder. */
  dir: string;
  /** The checkout. */
  workspace: string;
  succeedsIn?: string[];
}

/** As much of a ledger as a replay reads beside the events. */
function storeOfExport({ definition, evidence = {} }: ExportedRun, workspace: string): Store {
  const ledger: Partial<Ledger> = {
    runsWithoutStatus: async () => [],
    events: async () => [],
    definition: async () => JSON.stringify(definition),
    evidence: async (_run, id) => evidence[id],
  };
  return new Store({ workspace, ledger: ledger as Ledger });
}

const hasModules = ({ states }: Model): boolean =>
  states.some(
    ({ transitions, action }) =>
      transitions.some(({ guardModule }) => guardModule) || (action && skillFilesOf(action.task).length > 0),
  );

function skillFault({ definition: used }: Head, now: Definition, dir: string): string | undefined {
  // Only the digest of the files covers a called skill's modules. A replay holds the skill's own to their digests.
  const callsModules = withCalled(now.model).slice(1).some(hasModules);
  if (!callsModules && skillDigest(used.model, dir) === skillDigest(now.model, dir)) return undefined;
  const isSameSource = hasSameSource(used, now);
  if (used.source && !isSameSource) return `The run used another skill than ${dir}, or another version of its files.`;
  if (isSameModel(used.model, now.model)) return undefined;
  return isSameSource
    ? `${dir} compiles to another machine here. Verify with the version of rsa-statecharts that made the run.`
    : `The run used another skill than ${dir}.`;
}

async function checkoutFault(head: Head, run: ExportedRun, file: string, tree: string): Promise<string | undefined> {
  if (!run.files || finalBaseline(head) === undefined) return whyNoFiles(head);
  await checkWorkTree(tree);

  // The scan's cache goes there, so that the checkout stays as it is.
  const workspace = mkdtempSync(join(tmpdir(), "rsa-verify-"));
  try {
    return await withFiles({ workspace, tree }, (files) => filesFault(files, head, run, file));
  } finally {
    rmSync(workspace, { recursive: true, force: true });
  }
}

/** Holds an exported run against a skill and a checkout. It opens no ledger, and runs none of the skill's code. */
export async function verify(file: string, { dir, workspace, succeedsIn }: Wanted): Promise<Verification> {
  const { run, pages } = await readExport(file);
  const definition = await readDefinition(dir);
  const paths = definition.model.states.map(({ path }) => path);
  const unknown = succeedsIn?.find((state) => !paths.includes(state));
  if (unknown !== undefined)
    throw new RsaError("usage", `The skill has no state ${unknown}. --succeeds-in takes ${listOf(paths, "or")}.`);
  const store = storeOfExport(run, workspace);
  const { skill, run_id, seq, checkpoint } = run;
  let head: Head;
  try {
    head = await store.headOf({
      skill,
      runId: run_id,
      seq,
      checkpoint,
      definitionHash: "",
      archived: false,
      token: "",
      createdAt: "",
    });
    chartOf(head.model).state(head.checkpoint.state);
  } catch (error) {
    throw error instanceof RsaError ? error : badExport(file, messageOf(error));
  }

  let [called, invoked] = [0, 0];
  const ran = new Map<string, string[]>();
  async function* counted(): AsyncGenerator<RunEvent[]> {
    for await (const page of pages) {
      called += page.filter(({ type }) => type === "CALL_CHILD_ENDED").length;
      invoked += page.filter(({ type }) => type === "CHILD_RUN_STARTED").length;
      for (const { type, payload } of page)
        if (type === "RUNTIME_ACTION_COMPLETED" && Array.isArray(payload.result.command))
          ran.set(payload.state, payload.result.command.map(String));
      yield page;
    }
  }
  const otherSkill = run.earlier_definitions ? MIGRATED : skillFault(head, definition, displayPath(dir));
  // With the folder, the replay also holds each guard module to the digest that it had when it answered.
  const report = run.earlier_definitions
    ? undefined
    : await replay(store, head, otherSkill ? undefined : { model: head.model, dir }, counted());
  const { state } = head.checkpoint;
  const check = (name: Verification["checks"][number]["name"], fault: string | undefined, held: string) => ({
    name,
    passed: fault === undefined,
    message: fault ?? held,
  });
  const replayed = report ? replayText(report) : "It was not replayed.";
  const checks = [
    check("skill", otherSkill, `The run used ${displayPath(dir)} as it is now.`),
    check("replay", report?.matches ? undefined : replayed, replayed),
    check("success", endFault(head, succeedsIn), `The run finished in ${state}.`),
    check("files", await checkoutFault(head, run, file, workspace), "The files are those that the run finished with."),
    check("commands", await commandsFault(head.model, ran, workspace), "The run's commands are the checkout's."),
  ];
  const notes = [
    called > 0 &&
      `It called ${countOf(called, "child run")}. Their skills are held as part of this one, and their inputs and outcomes as this run recorded them. Their own histories are not in the file, and were not replayed.`,
    invoked > 0 && `It started ${countOf(invoked, "run")} with \`invoke\`, of which nothing is checked.`,
  ].filter((note) => note !== false);
  return { verified: checks.every(({ passed }) => passed), skill, run_id, state, checks, notes };
}

export function verificationText({ verified, skill, run_id, checks, notes }: Verification): string {
  return [
    ...checks.map(({ passed, message }) => `${passed ? "ok  " : "FAIL"}  ${message}`),
    ...notes.map((note) => `note  ${note}`),
    verified
      ? `The run ${run_id} of ${skill} verifies. That rules out mistakes, not a forged file.`
      : `The run ${run_id} of ${skill} does not verify.`,
  ].join("\n");
}
