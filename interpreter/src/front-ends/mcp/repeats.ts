import { getOrMake } from "@rsa/schemas";
import QuickLRU from "quick-lru";
import type { View } from "../../views/view.ts";
import type { Caller } from "../sessions/caller.ts";
import type { SignalReply } from "./replies.ts";

type Instructions = Pick<View, "prompt" | "tools" | "contracts">;

/** What one agent has been sent of one run, by state. */
type Sent = Map<string, Instructions>;

const MOST_RUNS = 256;
const AS_BEFORE = "as before";
const SAME_PROMPT = "As when you were last in this state. reactive_state has it in full.";
const NOTICE = `reactive_state has what is marked "${AS_BEFORE}".`;

const shorter = (mark: string, text: string): string => (mark.length < text.length ? mark : text);

/** Spares the agents of one connection what they have been sent already. */
export class Repeats {
  readonly #runs = new QuickLRU<string, Sent>({ maxSize: MOST_RUNS });

  /** Whoever asks for the whole view may have lost all that came before, as after compaction. */
  whole(caller: Caller, view: View): View {
    const sent = this.#sentTo(caller, view.skill, view.run_id);
    sent.clear();
    sent.set(view.state, view);
    return view;
  }

  /** A retry gets all of its reply, since the first never arrived. */
  news(caller: Caller, skill: string, reply: SignalReply): SignalReply {
    const { run_id = "", state = "", prompt, tools = [], contracts = [], notices = [] } = reply.view;
    if (prompt === undefined) return reply;
    const sent = this.#sentTo(caller, skill, run_id);
    const before = reply.receipt.replayed ? undefined : sent.get(state);
    sent.set(state, { prompt, tools, contracts });
    if (!before) return reply;

    const view = { ...reply.view };
    if (prompt === before.prompt) view.prompt = shorter(SAME_PROMPT, prompt);
    if (String(tools) === String(before.tools) && String(tools).length > AS_BEFORE.length) view.tools = [AS_BEFORE];
    view.contracts = contracts.map((line) => {
      const [head = line] = /^.*? (?=[{→])/.exec(line) ?? [];
      return before.contracts.includes(line) ? shorter(head + AS_BEFORE, line) : line;
    });
    if (view.prompt !== SAME_PROMPT) view.notices = [...notices, NOTICE];
    return JSON.stringify(view).length < JSON.stringify(reply.view).length ? { ...reply, view } : reply;
  }

  #sentTo({ session, agent }: Caller, skill: string, runId: string): Sent {
    return getOrMake(this.#runs, JSON.stringify([session, agent, skill, runId]), () => new Map());
  }
}
