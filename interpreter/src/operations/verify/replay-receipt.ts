import { chartOf } from "@rsa/compiler/machine";
import { type EventType, type Ledger, messageOf } from "@rsa/schemas";
import { owedAction } from "../../history/checkpoint.ts";
import { isAtEnd } from "../../history/due.ts";
import type { RunEvent, Turn } from "../../history/events.ts";
import { emptyHead, type Head } from "../../history/head.ts";
import { Journal } from "../../history/journal.ts";
import { advance } from "../../step/advance.ts";
import { recordActionStart } from "../../step/causes.ts";
import { Store } from "../../store/store.ts";
import type { Receipt } from "../../work/receipts/format.ts";
import { type Against, basesOf, causeOf, recordedAnswers } from "../replay/replay.ts";
import type { TrustedSkill } from "./skills.ts";

/** What a live run records of a signal before the machine takes it. */
const SENDING: EventType[] = ["TIMER_FIRED", "APPROVAL_DECIDED", "SIGNAL_EMITTED", "DECISION_RECORDED"];

const movesIn = (events: RunEvent[]): string =>
  events.flatMap(({ type, payload }) => (type === "STATE_TRANSITION" ? payload.to : [])).join(" → ") || "no move";

/** Runs the skill's machine over a receipt's turns. Returns why they are no successful run of it, if so. */
export async function replayFault(receipt: Receipt, { model, dir }: TrustedSkill): Promise<string | undefined> {
  const ledger: Partial<Ledger> = {
    runsWithoutStatus: async () => [],
    evidence: async (_run, id) => receipt.evidence?.[id],
  };
  const store = new Store({ workspace: dir, ledger: ledger as Ledger });
  let head: Head = emptyHead({ skill: receipt.skill, runId: receipt.run_id }, { model });
  const bases = new Set(
    model.states.flatMap(({ transitions }) => transitions.flatMap((one) => [...basesOf(one).values()])),
  );
  const against: Against = { store, run: head, model, original: model, dir, bases, history: undefined };

  for (const [index, events] of receipt.turns.entries()) {
    const turn = events as unknown as Turn;
    const hint = JSON.stringify(turn).includes("[REDACTED")
      ? " A value in it was hidden as a secret: keep such values out of signals."
      : "";
    const differs = (how: string): string =>
      `It does not replay at step ${index + 1}, in ${head.checkpoint.state}: ${how}.${hint}`;
    if ((turn[0].type === "SKILL_INITIALIZED") !== (index === 0))
      return differs("a run starts once, at its first step");
    const journal = new Journal(head);
    try {
      const cause = causeOf(journal, against, turn);
      if (!cause) continue;
      for (const { type, payload, source } of turn)
        if (cause.kind === "signal" && SENDING.includes(type)) journal.add(type, payload as never, source);
      // The action was paused, and someone resumed it.
      if (cause.kind === "action" && !owedAction(head.checkpoint)) recordActionStart(journal);
      await advance(journal, cause, { store, answer: recordedAnswers(turn, against) });
    } catch (error) {
      return differs(messageOf(error));
    }
    const [recorded, replayed] = [turn, journal.events].map(movesIn);
    if (recorded !== replayed) return differs(`it records ${recorded}, and the skill makes ${replayed}`);
    head = journal.head;
  }
  const { state } = head.checkpoint;
  const isSuccess = receipt.turns.length > 0 && isAtEnd(head) && chartOf(model).successes().includes(state);
  return isSuccess ? undefined : `Its run ends in ${state}, which is no success of ${receipt.skill}.`;
}
