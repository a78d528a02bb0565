import { z } from "zod";
import type { Attachments } from "../../workspace/evidence/attach.ts";
import { checkPayload } from "../../workspace/payload.ts";
import { ask, isAnswer, questionBehind, takeAnswer } from "./person.ts";
import { abridged, signalReply } from "./replies.ts";
import { ACTING_RUN, optional, PAYLOAD, type Toolbox } from "./toolbox.ts";

/** The tools that drive a run. */
export function addRunTools(tools: Toolbox): void {
  tools.add("reactive_invoke_skill", {
    description: "Starts a new run and returns its view. skill is a name or a workspace path; job_id names the run.",
    takes: {
      ...ACTING_RUN,
      payload: PAYLOAD.describe("Start context"),
      ask_person: optional(z.boolean()).describe("An undecided judgment waits for a person"),
      base: optional(z.string()).describe("For a stacked branch"),
    },
    does: "acts",
    async call({ skill, job_id, payload, ask_person, base }, { session, whole }) {
      const start = { job: tools.job(job_id), input: payload, askPerson: ask_person, base };
      return abridged(whole(await (await session.start(tools.skill(skill), start)).view()));
    },
  });

  tools.add("reactive_state", {
    description:
      "The view of your run, or of job_id: prompt, tools, context, open signals. Starts a run if there is none.",
    takes: {
      ...ACTING_RUN,
      include_full_context: optional(z.boolean()).describe("Large values too"),
      resume: optional(z.boolean()).describe("Wait for its action, or run it again"),
    },
    does: "acts",
    async call(args, { open, whole }) {
      const run = await open(args, args.resume || args.tree ? "act" : "take-up", {});
      if (args.resume) await run.resume();
      const view = whole(await run.view({ counted: true }));
      return args.include_full_context ? view : abridged(view);
    },
  });

  tools.add("reactive_emit_signal", {
    description: "Sends an open signal. Returns a receipt, and the next view with only the context that is new to you.",
    takes: {
      ...ACTING_RUN,
      signal: z.string(),
      payload: PAYLOAD,
      idempotency_key: optional(z.string()).describe("Makes a retry safe"),
      evidence: PAYLOAD,
    },
    does: "acts",
    async call(args, { context, session, open, news }) {
      const { signal, payload, idempotency_key: idempotencyKey } = args;
      const evidence = args.evidence as Attachments | undefined;
      if (isAnswer(context)) return takeAnswer(session, args, context);
      const run = await open(args, "act");
      const canAsk = tools.canAsk(context);
      const earlier = canAsk ? await run.question() : undefined;
      const reply = await run.emit({ type: signal, payload }, { idempotencyKey, evidence });
      const question = canAsk && questionBehind(signal, reply, await run.question(), earlier);
      return question ? ask(run, question, checkPayload(payload)) : news(run, signalReply(reply, payload));
    },
  });

  tools.add("reactive_respond_human", {
    description:
      "Relays the person's answer at a human gate. Where the client can show a form, the person is asked directly instead, also for an undecided judgment.",
    takes: {
      ...ACTING_RUN,
      choice: z.string().describe("The option or signal that they chose"),
      approved: optional(z.boolean()),
      feedback: optional(z.string()),
      signal: optional(z.string()).describe("The open signal that the choice stands for"),
      payload: PAYLOAD,
    },
    does: "acts",
    async call(args, { context, session, open, news }) {
      const { choice, approved, feedback, signal, payload } = args;
      if (isAnswer(context)) return takeAnswer(session, args, context);
      const run = await open(args, "act");
      const question = tools.canAsk(context) && (await run.question());
      if (question && (question.kind !== "gate" || question.ways.length > 0))
        return ask(run, question, checkPayload(payload), feedback);
      const reply = await run.respond({ choice, approved, feedback, signal, payload });
      return news(run, signalReply(reply, { ...payload, user_choice: choice, user_feedback: feedback ?? "" }));
    },
  });
}
