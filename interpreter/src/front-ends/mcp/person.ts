import { randomBytes } from "node:crypto";
import {
  acceptedContent,
  createRequestStateCodec,
  type InputRequiredResult,
  inputRequired,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { sha256 } from "@rsa/compiler/node";
import { canonicalJson, type JsonObject, RsaError } from "@rsa/schemas";
import type { Reply, Run } from "../../api/run.ts";
import { RunHandle } from "../../api/run-handle.ts";
import type { GateWay, Question } from "../../views/question.ts";
import { checkPayload } from "../../workspace/payload.ts";
import type { Session } from "../sessions/session.ts";
import {
  answersTo,
  detailsForm,
  type Filled,
  type Form,
  fieldsFrom,
  NO_ANSWER,
  picked,
  questionForm,
} from "./forms.ts";
import { type SignalReply, signalReply } from "./replies.ts";

/** How long a form stays open. */
export const PATIENCE_SECONDS = 24 * 60 * 60;

/**
 * Says what a form asked. It travels sealed beside the arguments, out of an agent's reach, and a call that
 * brings it back is the answer: the tool's own work is not done again.
 */
interface Ticket {
  skill: string;
  run: string;
  question: number;
  /** The digest of the agent's data, as the person saw it. */
  shown: string;
  /** What the person put in the first form, if this is the second. */
  first?: Filled;
}

const FORM = "person";
const tickets = createRequestStateCodec<Ticket>({ key: randomBytes(32), ttlSeconds: PATIENCE_SECONDS });

export const verifyTicket: typeof tickets.verify = (sealed, context) => tickets.verify(sealed, context);

export const isAnswer = ({ mcpReq }: ServerContext): boolean => mcpReq.requestState() !== undefined;

/** An agent's payload without the fields that are the answer itself. */
function offeredIn({ choice, approved, rejected, feedback, ...data }: JsonObject): JsonObject {
  return data;
}

/** The question that stands between a refused signal and its target, if a person's word is what it lacks. */
export function questionBehind(signal: string, reply: Reply, now?: Question, earlier?: Question): Question | undefined {
  if (!now || reply.refusal_reason === undefined) return undefined;
  if (now.kind !== "gate") return now.kind === "hold" || now.id !== earlier?.id ? now : undefined;
  return reply.view.human_gate?.require_person && now.ways.some((way) => way.signal === signal) ? now : undefined;
}

async function show(form: Form, ticket: Ticket): Promise<InputRequiredResult> {
  return inputRequired({
    inputRequests: { [FORM]: inputRequired.elicit(form) },
    requestState: await tickets.mint(ticket),
  });
}

/** Has the client put a question before the person. */
export function ask(
  run: Run,
  question: Question,
  payload: JsonObject,
  feedback?: string,
): Promise<InputRequiredResult> {
  const offered = offeredIn(payload);
  const ticket = { skill: run.skill, run: run.id, question: question.id, shown: sha256(canonicalJson(offered)) };
  return show(questionForm(question, offered, feedback), ticket);
}

async function unchanged(run: Run, refusal_reason: string): Promise<SignalReply> {
  const view = await run.view();
  return signalReply({
    outcome: "refused",
    transitioned: false,
    previous_state: view.state,
    refusal_reason,
    changed: [],
    view,
  });
}

/** The one place in the server where a word counts as a person's. */
export async function takeAnswer(
  session: Session,
  args: { payload?: object },
  { mcpReq }: ServerContext,
): Promise<SignalReply | InputRequiredResult> {
  const ticket = mcpReq.requestState<Ticket>() as Ticket;
  const offered = offeredIn(checkPayload(args.payload));
  if (sha256(canonicalJson(offered)) !== ticket.shown)
    throw new RsaError("bad-answer", "The payload is not the one that the person was shown. Ask again.");
  const run = await session.open(ticket.skill, ticket.run, "read");
  const filled = acceptedContent(mcpReq.inputResponses, FORM);
  if (!filled || [filled.answer, filled.choice].includes(NO_ANSWER)) {
    // The form took the place of the refusal, so the agent has yet to learn why no judge decided.
    const { awaiting } = (await RunHandle.stored(run)).head.checkpoint;
    const cause = awaiting?.kind === "judgment" ? `${awaiting.reason} ` : "";
    return unchanged(
      run,
      `${cause}The person gave no answer. Wait for them: they can also run ${session.names({ do: "respond", skill: run.skill, runId: run.id })}.`,
    );
  }
  const question = await run.question();
  if (question?.id !== ticket.question)
    return unchanged(run, "That question is no longer open. reactive_state shows where the run is.");

  const first = ticket.first ?? filled;
  const index = picked(answersTo(question), first.answer);
  const feedback = typeof first.feedback === "string" ? first.feedback : "";
  const questionId = question.id;
  if (question.kind !== "gate") {
    const label = question.labels?.[index];
    const approved = question.labels ? label !== undefined : index === 0;
    return signalReply(await run.decide({ approved, label, feedback }, { questionId }), offered);
  }

  const { options, ways } = question;
  const way = ways[index] as GateWay;
  const attached = first.attach === true ? offered : {};
  const details = !ticket.first && detailsForm(question, way, attached);
  if (details) return show(details, { ...ticket, first });
  const choice = way.readsChoice ? options[picked(options, filled.choice)] : way.option;
  // A field that the person was asked for is theirs, also where they left it empty.
  const rest = Object.entries(attached).filter(([key]) => !way.fields.some(({ name }) => name === key));
  const payload = { ...Object.fromEntries(rest), ...fieldsFrom(way, ticket.first ? filled : {}) };
  const text = question.type === "text" ? feedback : undefined;
  const answer = { choice: choice ?? (text || way.signal), signal: way.signal, feedback, payload };
  return signalReply(await run.respond(answer, { fromPerson: true, questionId }), offered);
}
