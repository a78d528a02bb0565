// What runs, also in a browser: the model, guards, kinds of actor, and the engine.

export { skillFilesOf, valueRuleOf } from "./actors/action-data.ts";
export { type CallResult, type ChildResult, call, evaluateInputs, recordedBy } from "./actors/call.ts";
export {
  BASE,
  describeFileRule,
  describeKinds,
  describeList,
  describePattern,
  describeSince,
  PATTERN_KEYS,
  partsOf,
  STANDARD_PATHS,
  START,
} from "./actors/file-gate.ts";
export { NOBODY, PERSON, personsRuling, unreviewedRuling } from "./actors/judge-given.ts";
export type { Answer, AnswerPayloads, GateVerdict, Proposal } from "./actors/kind.ts";
export {
  ACTOR_NAMES,
  type ActorAnswer,
  type ActorRequest,
  type GateName,
  type GateRequest,
  gateOf,
  gatesOf,
  kindOf,
} from "./actors/kinds.ts";
export { waitAfter } from "./actors/retries.ts";
export {
  type ActionResult,
  type CommandTask,
  commandLine,
  describeExit,
  describeTask,
  heldToReturns,
  isExpectedExit,
} from "./actors/runtime-action.ts";
export { describeSender } from "./actors/sender-gate.ts";
export { plainTestsResult, type TestName, type TestsResult, type TestsTask } from "./actors/tests.ts";
export { engineOf, openingOf, openingPosition } from "./engine/engine.ts";
export type { DeadlineTimes, Engine, Move, Position, Signal, Step, TraceEntry } from "./engine/types.ts";
export { PAYLOAD } from "./guards/build.ts";
export { evaluate, evaluatorOf, valueAt, valuesAt } from "./guards/evaluate.ts";
export { type GateInput, guardScope } from "./guards/scope.ts";
export { isScripted, SCRIPT, scriptRuling } from "./guards/script.ts";
export { contextKeysRead, fieldsStored, payloadFields } from "./guards/shape.ts";
export { pathOf, pathsRead, withoutEvent } from "./guards/walk.ts";
export { detailsOfError, timeIn, timeoutError } from "./lower/attempts.ts";
export { causeOfRefusal, conditionBehind } from "./lower/conditions.ts";
export { BYPASS, PREEMPT } from "./lower/config.ts";
export { faultsOf, listFaults } from "./lower/value-rules.ts";
export { deadlinesOf } from "./lower/waiting.ts";
export {
  type Branch,
  branchesOf,
  Chart,
  chartOf,
  isPass,
  isWithin,
  type Origin,
  timersAndDeadlinesOf,
} from "./model/chart.ts";
export { type Invocation, splitCommand } from "./model/command-words.ts";
export { DELAY_UNITS, delayOf, MEND_DELAY, millisecondsIn } from "./model/delays.ts";
export { describeInput, describeRule } from "./model/describe-rule.ts";
export { isMediaType, PROJECTIONS } from "./model/media-types.ts";
export { checkSignalName, isSuccessName } from "./model/names.ts";
export { onPattern } from "./model/patterns.ts";
export { childOf, follow, keysOf } from "./model/pointer.ts";
export { isSameModel, loadModel, type StoredModel, storeModel, withCalled } from "./model/stored.ts";
export { subschemasOf } from "./model/subschemas.ts";
export { bulleted, closest, countOf, listOf, quote, suggest } from "./model/wording.ts";
