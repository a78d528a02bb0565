import type { Effect, Json, JsonObject, JudgmentRequest, Model, Ruling, StatePath, Transition } from "@rsa/schemas";
import type { ActionName, Ref } from "../lower/config.ts";
import type { Branch } from "../model/chart.ts";

/** An actor's answer, with what the ledger keeps beside it. An error refuses the signal, or leaves an action unended. */
export type Answer<Output> = ({ output: Output } | { error: string }) & {
  ruling?: Ruling;
  effect?: { outcome: string; reason: string };
  /** Of the code that answered. */
  digest?: string;
  /** The part of a failed command's output that shows why. */
  excerpt?: string;
  /** What a `tests` action would have a person agree to. */
  proposal?: Proposal;
  /** The digests of the yeses by a person that a `tests` action went by. */
  reliesOn?: string[];
};

/** Things that only a person can agree to, put as one question. */
export type Proposal = {
  /** One line for each. */
  lines: string[];
  diff: string;
  /** What each yes is kept under. It changes with anything that the person was shown about it. */
  digests: string[];
  /** Nothing else stands between the change and a pass. */
  isLastStep: boolean;
};

export interface GateVerdict {
  passed: boolean;
  reason?: string;
  /** An optional `sender` passed only because nobody's work counted. */
  waived?: boolean;
  /** What the actor changed in the context. */
  updates?: JsonObject;
  removed?: string[];
}

/** The events that hold a gate's answer. The recorder adds who was asked what. */
export interface AnswerPayloads {
  GUARD_EVALUATED: { passed: boolean; verdict?: GateVerdict; digest?: string; judgment?: Ruling };
  EFFECT_DECIDED: Effect & { allowed: boolean; outcome?: string; reason?: string };
}

/** What the simulator asks, and what a person may answer in the actor's place. */
export interface Offer<Output> {
  title: string;
  subjects: string[];
  /** What an answer needs in order to pass, in words. */
  needs?: string;
  /** An example, as JSON, of the value that a success gives. A person may type another. */
  value?: string;
  outcomes: { label: string; answer: Answer<Output> }[];
}

/** How a test answers in an actor's place. */
export interface Given<Input, Output, Recorded> {
  /** Its key under `given`. */
  key: string;
  /** What a test can write, for an error's help. */
  forms(input: Input): string[];
  /** Undefined if the value is none of the forms. It may throw to say more exactly what does not fit. */
  read(value: Json, input: Input, world: { model: Model; outage: Outage }): Reading<Output> | Promise<Reading<Output>>;
  /** The value that reads as a recorded answer. Without `inFull`, it leaves out what seldom decides anything. */
  write(recorded: Recorded, inFull: boolean): Json;
}

type Reading<Output> = Answer<Output> | undefined;

/** Something slow or opaque that a machine waits for. */
export interface ActorKind<Input, Output, Recorded = Output> {
  /** For a generated module: the names of the two types, and the declarations behind them. */
  types: { input: string; output: string; declarations: string[] | ((model: Model) => string[]) };
  /** For `skill.test.yaml`. */
  given: Given<Input, Output, Recorded>;
  /** For the checker's graph: one output for each way in which the machine can go on. */
  outputs(transition: Transition | undefined): object[];
  offer(input: Input, transition: Transition | undefined, outage: Outage): Offer<Output> | Promise<Offer<Output>>;
}

/** Returns what the real cascade rules when no model can be reached. */
export type Outage = (request: JudgmentRequest) => Promise<Ruling>;

/** One way on from a gate. */
export interface Exit {
  /** What the output must hold. Without it, any output leads here. */
  answer?: JsonObject;
  /** Where the transition then heads, if the actor has a say in that. */
  branch?: Branch;
  actions?: Ref<ActionName>[];
  /** The judgment's preconditions are checked on the changed context. */
  changesContext?: boolean;
}

export type GateInput<Subject> = Omit<JudgmentRequest, "judgment"> & Subject;

/** An actor that decides on a transition. Its `Subject` is the part of its input that the manifest fixes. */
export interface GateKind<Subject, Output, Event extends keyof AnswerPayloads = "GUARD_EVALUATED">
  extends ActorKind<GateInput<Subject>, Output, AnswerPayloads[Event]> {
  /** Names its substate. */
  verb: string;
  /** Undefined if the transition has no such gate. */
  subjectOf(transition: Transition): Subject | undefined;
  exits(transition: Transition): Exit[];
  /** After a no the next transition is tried. Otherwise a no refuses the signal. */
  noIsFalseGuard?: boolean;
  /** Why this output does not let the transition pass, if it does not. */
  reasonAgainst(output: Output, transition: Transition): string | undefined;

  event: Event;
  /** What it is asked, in words. */
  question(subject: Subject): string;
  record(answer: Answer<Output>, subject: Subject): AnswerPayloads[Event];
  /** What a person is asked to settle, if the answer leaves the signal to one. */
  leftToPerson?(answer: Answer<Output>): { kind: "judgment" | "effect"; reason: string } | undefined;
  /** The part of the subject that an answer rests on, if not all of it. After an edit there, no answer is replayed. */
  basis?(subject: Subject): unknown;
  /** The file of the skill that holds the code which answers. */
  file?(subject: Subject): string;
  /** The output to replay. Undefined if it takes a recorded one, and there is none. */
  replay(recorded: AnswerPayloads[Event] | undefined, input: GateInput<Subject>): Output | undefined;

  /** The answer where the skill itself settles it, so that a witness or a simulation has no choice. */
  compute?(input: GateInput<Subject>): Answer<Output> | undefined;
  /** For a witness: an output that lets the transition pass or not, and what that takes for granted. */
  assume(input: GateInput<Subject>, wanted: Wanted): { output: Output; assumes: string };
}

export interface Wanted {
  transition: Transition;
  passes: boolean;
  /** The exact ruling to give, where the witness aims at one branch of a judgment. */
  ruling?: Ruling;
}

export type ActionInput<Task> = { task: Task; context: JsonObject; state: StatePath };

/** Declarations that the types of several kinds use. They match the adapters' by structure. */
export const ACTOR_REQUEST = `/** \`state\` declares the transition, and \`leaf\` is active. */
export type ActorRequest = Record<"signal" | "state" | "leaf", string> &
  { payload: Record<string, unknown>; context: SkillContext & Record<string, unknown> };`;

export const PARSED_EXPRESSION = "export type ParsedExpression = { source: string; ast: unknown };";
