// How far a call has come. The children's inputs and results stay in events, so a step costs the same however many there are.
import type { RunKey, StatePath } from "@rsa/schemas";

const NOT_STARTED = 0;
const RUNNING = 1;
const FIRST_END = 2;

/** The children of one call. Their ids follow from `id`, so whoever starts a child gives it the same one. */
export interface Children {
  id: string;
  /** What the children's runs are keyed by. */
  skill: string;
}

/** A call that the run has not left. Its inputs are the events that follow `seq`. */
export interface OwedCall extends Children {
  kind: "call";
  seq: number;
  concurrency: number;
  /** For each item: `NOT_STARTED`, `RUNNING`, or `FIRST_END` plus its place in `ends`. */
  marks: number[];
  /** Each state in which children have ended. In a fork, some have the `id` of the original's call. */
  ends: { id: string; state: StatePath }[];
  failure?: string;
}

/** Children that their parent has left, and that are yet to be archived. */
export type OwedStop = Children & { kind: "stop"; indexes: number[] };

/** The parent of a called child, and the child's place in its call. */
export type ParentCall = RunKey & {
  call: string;
  index: number;
  /** The skill at the top of the calls. */
  root: string;
};

export const childKey = ({ skill, id }: Children, index: number): RunKey => ({ skill, runId: `${id}-${index + 1}` });

export const marksFor = (count: number): number[] => new Array(count).fill(NOT_STARTED);

function indexesOf(marks: number[], mark: number, most = Infinity): number[] {
  const found: number[] = [];
  for (let at = marks.indexOf(mark); at >= 0 && found.length < most; at = marks.indexOf(mark, at + 1)) found.push(at);
  return found;
}

export const running = ({ marks }: OwedCall): number[] => indexesOf(marks, RUNNING);

/** The items that there is room for. */
export const nextItems = (call: OwedCall): number[] =>
  indexesOf(call.marks, NOT_STARTED, call.concurrency - running(call).length);

/** A child exists before its parent's history says so, and so the next items may have runs too. */
export const unfinished = (call: OwedCall): number[] => [...running(call), ...nextItems(call)];

export const hasOutcome = ({ failure, marks }: OwedCall): boolean =>
  failure !== undefined || !(marks.includes(RUNNING) || marks.includes(NOT_STARTED));

export const isUnstarted = ({ marks }: OwedCall, index: number): boolean => marks[index] === NOT_STARTED;

export const hasEnded = ({ marks }: OwedCall, index: number): boolean => (marks[index] as number) >= FIRST_END;

/** Undefined for a child that has not ended. */
export const endOf = ({ marks, ends }: OwedCall, index: number): OwedCall["ends"][number] | undefined =>
  ends[(marks[index] as number) - FIRST_END];

export function withStarted(call: OwedCall, indexes: number[]): OwedCall {
  const marks = [...call.marks];
  for (const index of indexes) marks[index] = RUNNING;
  return { ...call, marks };
}

export function withEnded(call: OwedCall, index: number, state: StatePath, error?: string): OwedCall {
  const { id } = call;
  const known = call.ends.findIndex((end) => end.id === id && end.state === state);
  return {
    ...call,
    marks: call.marks.with(index, FIRST_END + (known < 0 ? call.ends.length : known)),
    ends: known < 0 ? [...call.ends, { id, state }] : call.ends,
    failure: call.failure ?? error,
  };
}

/** As a fork takes it over: the running children stay the original's. */
export const withNewId = (call: OwedCall, id: string): OwedCall => ({
  ...call,
  id,
  marks: call.marks.map((mark) => (mark === RUNNING ? NOT_STARTED : mark)),
});

/** What is left to do of a call that its run has left. */
export function abandoned(call: OwedCall): OwedStop[] {
  const indexes = unfinished(call);
  return indexes.length > 0 ? [{ kind: "stop", id: call.id, skill: call.skill, indexes }] : [];
}
