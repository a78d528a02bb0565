// `rsa receipt`: a person's finished work goes through a required skill, with their message in place of an agent's words.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { chartOf, listOf } from "@rsa/compiler/machine";
import { RsaError, type StatePath } from "@rsa/schemas";
import type { Reply, Run } from "../../api/run.ts";
import { RunHandle } from "../../api/run-handle.ts";
import { failedCommandText } from "../../history/failed-command.ts";
import { testsTasksOf } from "../../operations/verify/run-again.ts";
import type { Store } from "../../store/store.ts";
import { treeOf } from "../../store/tree.ts";
import { receiptPathOf } from "../../work/receipts/issue.ts";
import { baseRules, workingRules } from "../../work/receipts/rules.ts";
import { chooseBase, resolveBase } from "../../workspace/files/base.ts";
import { gitIn, toText } from "../../workspace/files/git.ts";
import { withTrees } from "../../workspace/files/trees.ts";
import { skillId } from "../../workspace/locate.ts";
import { governing, type Requirement, requiredSkills } from "../../workspace/requirements.ts";
import { askAtTerminal } from "../cli/approve.ts";
import { readModel } from "../hosts/catalogue.ts";
import type { Session } from "../sessions/session.ts";
import { agreeToTests, hasTerminal, type Outcome } from "./agree.ts";
import { firstStep, inputFor, payloadFor, takesFinishedWork } from "./route.ts";

interface Wanted {
  skill?: string;
  message?: string;
  base?: string;
  /** Start no run, and only ask about tests. */
  agree?: boolean;
}

const linesOf = ({ refusal_reason, fallback_reason, failed_command, view }: Reply): string[] =>
  [
    refusal_reason,
    fallback_reason,
    failed_command && failedCommandText(failed_command),
    ...(view.notices ?? []),
  ].flatMap((line) => line || []);

/** Moves a run on until it ends, is refused or is sent back. Returns what its last replies said. */
async function drive(run: Run, message: string): Promise<string[]> {
  const visited = new Set<StatePath>();
  let said: string[] = [];
  for (let hasAsked = false; ; ) {
    const { model, checkpoint } = (await RunHandle.stored(run)).head;
    const { state, proposal } = checkpoint;
    const chart = chartOf(model);
    if (chart.isFinished(state)) return said;
    let reply: Reply;
    if (await run.question()) {
      if (!hasTerminal()) return [...said, "That needs your answer, so run `rsa receipt` in a terminal."];
      reply = await askAtTerminal(run, {});
      hasAsked = true;
    } else {
      // A run that was sent back goes on only to ask about failures that the base has too.
      const asking = chart.leaves
        .filter(({ path }) => chart.gateState(path)?.humanGate?.approves)
        .map(({ path }) => path);
      const goals = !visited.has(state) ? chart.successes() : proposal && !hasAsked ? asking : [];
      const step = firstStep(model, state, goals);
      if (!step) return said;
      visited.add(state);
      reply = await run.emit({ type: step.signal, payload: payloadFor(step, message) });
    }
    said = linesOf(reply);
    if (reply.refusal_reason !== undefined) return said;
  }
}

/** Returns as few skills as give each of these rules a run. */
async function skillsFor(workspace: string, rules: Requirement[], named: string | undefined): Promise<string[]> {
  const chosen: string[] = [];
  for (const { skills } of named === undefined ? rules : [{ skills: [named] }]) {
    if (skills.some((skill) => chosen.includes(skill))) continue;
    const models = await Promise.allSettled(skills.map((skill) => readModel(workspace, skill)));
    const skill = skills.find((_, at) => models[at]?.status === "fulfilled" && takesFinishedWork(models[at].value));
    const unread = models.find((one) => one.status === "rejected");
    if (skill === undefined && unread) throw unread.reason;
    if (skill === undefined)
      throw new RsaError(
        "usage",
        `A run of ${listOf(skills, "or")} needs more than finished work, such as a test that fails first. Drive it with \`rsa invoke\` and \`rsa emit\`, or add ship-change to the rule.`,
      );
    chosen.push(skill);
  }
  return chosen;
}

export async function getReceipts(session: Session, store: Store, wanted: Wanted): Promise<Outcome> {
  const tree = store.workspace;
  const choice = await chooseBase(tree, wanted.base);
  const rules = [...(await baseRules(tree, choice)), ...workingRules(store, tree)];
  if (rules.length === 0)
    throw new RsaError(
      "not-configured",
      "This project requires no run, so it needs no receipt. `rsa install ship-change --require` sets that up.",
    );
  if (wanted.skill !== undefined && !requiredSkills(rules).includes(skillId(wanted.skill)))
    throw new RsaError(
      "usage",
      `No rule names ${wanted.skill}. The rules name ${listOf(requiredSkills(rules), "and")}.`,
    );

  const { usual, given: base = usual } = await resolveBase(tree, choice);
  const baseName = wanted.base ?? choice.branch?.name ?? "HEAD";
  if (wanted.agree) return agreeToTests(store, baseName);
  const changed = await withTrees({ workspace: store.workspace, tree }, async (trees) =>
    trees.diff(await trees.ofCommit(base.commit), await trees.snapshot()),
  );
  const rulesOf = governing(rules);
  const touched = [...new Set(changed.flatMap(({ path }) => rulesOf(path)))];
  if (changed.length === 0)
    return { isDone: true, receipts: [], lines: [`Nothing differs from ${base.name}, so no receipt is needed.`] };
  // An edit of tests that no rule governs may still need a person's yes.
  const skills = await skillsFor(store.workspace, touched.length > 0 ? touched : rules.slice(0, 1), wanted.skill);

  const range = base.commit ? [`${base.commit}..HEAD`] : ["HEAD"];
  const subjects = await gitIn(tree).lines(["log", "--reverse", "--no-merges", "--format=%s", "-20", ...range, "--"]);
  const message =
    wanted.message?.trim() ||
    subjects.map(toText).join("; ") ||
    `Change ${changed
      .slice(0, 5)
      .map(({ path }) => path)
      .join(", ")}`;

  const outcome: Outcome = { isDone: true, receipts: [], lines: [] };
  let judgesTests = false;
  for (const skill of skills) {
    const model = await readModel(store.workspace, skill);
    judgesTests ||= testsTasksOf(model).length > 0;
    const input = inputFor(model, message);
    const run = await session.start(skill, { input, base: wanted.base });
    try {
      outcome.lines.push(...(await drive(run, message)));
    } finally {
      // Hooks would take a run that is left open for an agent's.
      if (!(await run.view()).done) await run.archive();
    }
    const { head } = await RunHandle.stored(run);
    const path = receiptPathOf(head);
    if (existsSync(join(treeOf(store, head), path))) outcome.receipts.push(path);
    else
      return {
        ...outcome,
        isDone: false,
        lines: [
          ...outcome.lines,
          `${skill} stopped in ${head.checkpoint.state}, so there is no receipt. Mend that, and try again.`,
        ],
      };
  }
  if (judgesTests) return outcome;
  const { isDone, receipts, lines } = await agreeToTests(store, baseName);
  return { isDone, receipts: [...outcome.receipts, ...receipts], lines: [...outcome.lines, ...lines] };
}
