import { resolve } from "node:path";
import { SCRIPT } from "@rsa/compiler/machine";
import type { Notice } from "@rsa/schemas";
import { wordNotice } from "@rsa/schemas";
import { owedCall } from "../history/checkpoint.ts";
import { isSourceOf } from "../history/definition.ts";
import { isAtEnd } from "../history/due.ts";
import type { RunEvent } from "../history/events.ts";
import { failedCommandIn, failureNotices, testsNotices } from "../history/failed-command.ts";
import type { Head } from "../history/head.ts";
import type { Outcome } from "../operations/send/outcome.ts";
import { withContents } from "../step/evidence.ts";
import { Request } from "../step/request.ts";
import { treeShown } from "../store/tree.ts";
import { cancelledActionNotices } from "../views/notices.ts";
import { keysRevealed, type ParentView, type View, viewOf, wordView } from "../views/view.ts";
import { childViews, timersFiredIn } from "../views/waits.ts";
import { parentOf } from "../work/family.ts";
import { type Driver, LIBRARY } from "./driver.ts";
import type { Reply } from "./run.ts";

const EDITED: Notice = {
  code: "skill-edited",
  message:
    "The skill has changed since this run began. The run keeps the definition that it began with; a new run takes the changes.",
};

/** Says where a script has passed a gate in a judge's place. A refusal or a fallback says so in its own reason. */
function scriptNotices(events: RunEvent[]): Notice[] {
  const messages = events.flatMap(({ type, payload }, index) => {
    const before = events[index - 1];
    const isPass = type === "GUARD_EVALUATED" && payload.passed && payload.judgment?.adapter === SCRIPT;
    const isStandIn = isPass && before?.type === "GUARD_FALLBACK_TRIGGERED" && before.payload.to === undefined;
    return isStandIn ? `No model judged this: the skill's script decided. ${before.payload.reason}` : [];
  });
  return [...new Set(messages)].map((message) => ({ code: "judged-by-script", message }));
}

/** Makes the views and replies of one run, in the words of the front end that drives it. */
export class Presenter {
  /** Notices for the next view. Each is shown once. */
  readonly pendingNotices: Notice[];
  /** Whether the skill's files differ from the run's definition. Finding out reads them all, so replies reuse this. */
  isEdited: boolean | undefined;
  readonly #driver: Driver;

  constructor(driver: Driver, pendingNotices: Notice[] = []) {
    this.#driver = driver;
    this.pendingNotices = pendingNotices;
  }

  async view({ store, notices: ofRequest, events }: Request, head: Head): Promise<View> {
    const { skillDir } = head.checkpoint;
    this.isEdited ??= skillDir !== undefined && !isSourceOf(head.definition, resolve(store.workspace, skillDir));
    const fired = timersFiredIn(events).map(
      ({ signal, due }): Notice => ({
        code: "timer-fired",
        message: `A timer was due at ${due}, and has sent ${signal}.`,
      }),
    );
    const notices = [
      ...this.pendingNotices.splice(0),
      ...fired,
      ...scriptNotices(events),
      ...cancelledActionNotices(events),
      ...ofRequest,
      ...(this.isEdited ? [EDITED] : []),
    ];
    const data = Object.assign(await viewOf(head, notices, await withContents(store, head)), treeShown(store, head));
    const call = owedCall(head.checkpoint);
    if (call) data.children = await childViews(store, head, call);

    const view = wordView(this.#driver.present?.(data, head) ?? data, this.#driver.names);
    if (this.#driver === LIBRARY && view.notices) view.notice_data = structuredClone(data.notices);
    // These share values with the skill's model, and so with every other run of it.
    view.context = structuredClone(view.context);
    if (view.model) view.model = structuredClone(view.model);
    if (view.human_gate) view.human_gate = structuredClone(view.human_gate);
    return view;
  }

  async reply(request: Request, outcome: Outcome): Promise<Reply> {
    const { head, events, transitioned, previousState, refusal, fallback, changed, replayed } = outcome;
    const { names } = this.#driver;
    request.notices.unshift(...testsNotices(events));
    const view = await this.view(request, head);
    const failed = failedCommandIn(head.model, events);
    const fired = timersFiredIn(request.events).map(({ signal }) => signal);
    // A skill's prompt may show the output itself.
    const output = failed?.output && view.prompt.includes(failed.output) ? undefined : failed?.output;
    return {
      ...(failed && { failed_command: { ...failed, output } }),
      outcome: outcome.kind,
      transitioned,
      previous_state: previousState,
      ...(refusal && { refusal_reason: wordNotice(refusal, names) }),
      ...(fallback && { fallback_reason: wordNotice(fallback, names) }),
      changed: [...new Set([...changed, ...keysRevealed(head.model, previousState, view)])],
      ...(replayed && { replayed }),
      ...(fired.length > 0 && { timers_fired: fired }),
      view,
      ...(await this.#parentView(request, head)),
    };
  }

  /** Returns the view of a finished child's parent, and so on upward while each has finished too. */
  async #parentView({ store, parent }: Request, child: Head): Promise<{ parent?: ParentView }> {
    const head = isAtEnd(child) && (parent?.head ?? (await parentOf(store, child)));
    if (!head) return {};
    const request = parent ?? new Request(store, head);
    const view = await new Presenter(this.#driver, failureNotices(head.model, request.events)).view(request, head);
    return { parent: { ...view, ...(await this.#parentView(request, head)) } };
  }
}
