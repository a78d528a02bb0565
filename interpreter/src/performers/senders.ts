// The rule `sender`. Who did the work is read from the history, and not kept in the checkpoint, so the rule also holds
// of work from before a fork or a migration.
import { type GateVerdict, isWithin } from "@rsa/compiler/machine";
import type { Actor, EventType, RunKey, SenderRule, StatePath } from "@rsa/schemas";
import { owedCall } from "../history/checkpoint.ts";
import { isFromOutside, type RunEvent } from "../history/events.ts";
import { callOf, type Head } from "../history/head.ts";
import type { Journal } from "../history/journal.ts";
import { pagesOf } from "../store/pages.ts";
import type { Store } from "../store/store.ts";

const READ: EventType[] = ["SIGNAL_EMITTED", "TIMER_FIRED", "STATE_TRANSITION", "CALL_CHILDREN_STARTED"];

/** What a history tells of who sent its signals. */
class Senders {
  /** Each accepted signal of a known sender, with the state that it was sent in. */
  readonly accepted: { state: StatePath; actor: Actor }[] = [];
  readonly children: { state: StatePath; child: RunKey }[] = [];
  /** Who last sent each signal. One that the runtime sends again after a person's verdict is still theirs. */
  readonly latest = new Map<string, Actor | undefined>();

  static async of(store: Store, head: Head): Promise<Senders> {
    const senders = new Senders();
    for await (const page of pagesOf(store, head, { types: READ })) for (const event of page) senders.add(event);
    return senders;
  }

  add({ type, payload, source, state, actor }: RunEvent): void {
    if (type === "TIMER_FIRED") this.latest.delete(payload.signal);
    else if (type === "SIGNAL_EMITTED" && source !== "runtime")
      this.latest.set(payload.signal, isFromOutside(source) ? actor : undefined);
    else if (type === "CALL_CHILDREN_STARTED")
      for (const { run_id: runId } of payload.children)
        this.children.push({ state, child: { skill: payload.skill, runId } });
    else if (type === "STATE_TRANSITION") {
      const sender = this.latest.get(payload.signal);
      if (sender) this.accepted.push({ state, actor: sender });
    }
  }

  /** Returns who worked in the states that count, children's signals included, apart from those to the child `except`. */
  async workers(store: Store, counts: (state: StatePath) => boolean, except?: RunKey): Promise<Actor[]> {
    const workers = this.accepted.filter(({ state }) => counts(state)).map(({ actor }) => actor);
    for (const { state, child } of this.children) {
      const head = counts(state) && child.runId !== except?.runId && (await store.findHead(child.skill, child.runId));
      if (head) workers.push(...(await (await Senders.of(store, head)).workers(store, () => true)));
    }
    return workers;
  }
}

/** Whether a host tells this caller from the other agents of its session. */
const isExact = ({ session, agent }: Actor): boolean => session === undefined || agent !== undefined;

const isSame = (one: Actor, other: Actor): boolean =>
  isExact(one) && (["session", "agent", "person", "name"] as const).every((key) => one[key] === other[key]);

const mayBeSame = (one: Actor, other: Actor): boolean =>
  one.session !== undefined && one.session === other.session && !(isExact(one) && isExact(other));

/** Returns those whose work counts, or undefined where an optional rule does not apply. */
function counted({ optional }: SenderRule, workers: Actor[]): Actor[] | undefined {
  if (!optional) return workers;
  return workers.some(isExact) ? workers.filter(isExact) : undefined;
}

/** Returns why the rule refuses this sender, if it does. */
function objectionTo(sender: Actor | undefined, { not }: SenderRule, workers: Actor[]): string | undefined {
  const lead = `This signal must come from someone who did no work in ${not.join(" or ")}`;
  if (!sender)
    return `${lead}, and this caller is not known. Send it from an agent's session, or in an app give an actor.`;
  // A subagent can be told from the workers only if the host named each of them.
  const takesSubagent = workers.every((worker) => worker.session !== sender.session || isExact(worker));
  const other = sender.session === undefined ? "someone else" : takesSubagent ? "a fresh subagent" : "another session";
  if (workers.some((worker) => isSame(sender, worker)))
    return `${lead}, and you did. Have ${other} look at the work and send it.`;
  if (!workers.some((worker) => mayBeSame(sender, worker))) return undefined;
  const how = takesSubagent ? ", with the server's tools and not from a shell" : "";
  return `${lead}, and this caller cannot be told apart from one who did. Have ${other} look at the work and send it${how}.`;
}

const within =
  ({ not }: SenderRule) =>
  (state: StatePath): boolean =>
    not.some((outer) => isWithin(state, outer));

/** Answers a transition's `sender`, for a signal that is in the journal. */
export async function decideSender(
  store: Store,
  journal: Journal,
  signal: string,
  rule: SenderRule,
): Promise<GateVerdict> {
  const senders = await Senders.of(store, journal.before);
  for (const event of journal.events) senders.add(event);
  // A hook's signal is not in the journal yet, and has no sender.
  const isSent = journal.events.some(({ type, payload }) => type === "SIGNAL_EMITTED" && payload.signal === signal);
  const workers = counted(rule, await senders.workers(store, within(rule)));
  if (!workers) return { passed: true, waived: true };
  const reason = objectionTo(isSent ? senders.latest.get(signal) : undefined, rule, workers);
  return reason === undefined ? { passed: true } : { passed: false, reason };
}

/** Returns why the `sender` of a call above this run refuses a signal to it, if one does. */
export async function callersObjection(
  store: Store,
  run: Head,
  sender: Actor | undefined,
): Promise<string | undefined> {
  const { caller } = run.checkpoint;
  const parent = caller && (await store.findHead(caller.skill, caller.runId));
  if (!parent || owedCall(parent.checkpoint)?.id !== caller.call) return undefined;
  const rule = callOf(parent).sender;
  const workers = rule && counted(rule, await (await Senders.of(store, parent)).workers(store, within(rule), run));
  const reason = rule && workers && objectionTo(sender, rule, workers);
  return reason ? `${parent.skill} has called this run. ${reason}` : callersObjection(store, parent, sender);
}
