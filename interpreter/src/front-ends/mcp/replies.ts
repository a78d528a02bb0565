import type { JsonObject } from "@rsa/schemas";
import type { Reply } from "../../api/run.ts";
import type { ParentView, View } from "../../views/view.ts";
import { CHILDREN_NAMED } from "../../views/waits.ts";
import { newsIn, parentNews } from "../wording/text.ts";

export interface SignalReply {
  receipt: {
    failedCommand?: Reply["failed_command"];
    transitioned: boolean;
    previousState: string;
    newState: string;
    refusalReason?: string;
    fallbackReason?: string;
    replayed?: true;
  };
  evidence?: Reply["evidence"];
  view: Partial<View>;
  parent?: ParentView;
}

const LARGEST_VALUE_BYTES = 2000;

/** Of many children, an agent needs those that it can drive next. */
function withFewChildren(view: View): View {
  const { children = [], notices = [] } = view;
  if (children.length <= 2 * CHILDREN_NAMED) return view;
  const open = children.filter(({ done }) => !done).slice(0, 2 * CHILDREN_NAMED);
  const notice = `Of ${children.length} children, ${open.length} unfinished are listed. reactive_state with include_full_context has all.`;
  return { ...view, children: open, notices: [...notices, notice] };
}

const parentsOf = (parent: ParentView | undefined): ParentView | undefined =>
  parent && { ...abridged(parentNews(parent)), parent: parentsOf(parent.parent) };

/** Leaves out context values that would crowd out the prompt, and says so. */
export function abridged(whole: View): View {
  const view = withFewChildren(whole);
  const entries = Object.entries(view.context);
  const large = entries.filter(([, value]) => Buffer.byteLength(JSON.stringify(value)) > LARGEST_VALUE_BYTES);
  if (large.length === 0) return view;
  const keys = large.map(([key]) => key).join(", ");
  return {
    ...view,
    context: Object.fromEntries(entries.filter((entry) => !large.includes(entry))),
    notices: [
      ...(view.notices ?? []),
      `Large context is left out: ${keys}. reactive_state with include_full_context has it.`,
    ],
  };
}

/** The agent has the prompt of a state that it has not left, and knows what it `sent`. */
export function signalReply(reply: Reply, sent: object = {}): SignalReply {
  const { transitioned, previous_state, refusal_reason, fallback_reason, view } = reply;
  const { run_id, seq, state, done, contracts, tree, notices } = view;
  return {
    receipt: {
      failedCommand: reply.failed_command,
      transitioned,
      previousState: previous_state,
      newState: state,
      refusalReason: refusal_reason,
      fallbackReason: fallback_reason,
      replayed: reply.replayed,
    },
    evidence: reply.evidence,
    view:
      refusal_reason !== undefined && state === previous_state && !reply.timers_fired
        ? { run_id, seq, state, done, contracts, tree, notices }
        : { ...withFewChildren(view), skill: undefined, context: newsIn(reply, sent as JsonObject) },
    parent: parentsOf(reply.parent),
  };
}
