export {
  type Advice,
  type ChildQuery,
  type Commit,
  type ErrorCode,
  type EventQuery,
  type EventSource,
  type EventType,
  type FoundRun,
  type Json,
  type JsonObject,
  type Lease,
  type Ledger,
  type LedgerEvent,
  type NewRun,
  type NextStep,
  type Notice,
  type NoticeCode,
  RsaError,
  type RunAt,
  type RunKey,
  type RunQuery,
  type RunRecord,
  type RunRef,
  type RunStatus,
  type SharedValues,
  type Wait,
} from "@rsa/schemas";
export {
  type CompiledSkill,
  createInterpreter,
  type Interpreter,
  type RunSummary,
  type StartOptions,
} from "./api/interpreter.ts";
export type { Reply, Run, SendOptions } from "./api/run.ts";
export type { Payloads as EventPayloads, RunEvent } from "./history/events.ts";
export type { RunFilter } from "./operations/find.ts";
export type { MigrateOptions } from "./operations/migrate/migrate.ts";
export type { PurgeOptions } from "./operations/purge/purge.ts";
export type { PurgeRelative } from "./operations/purge/relatives.ts";
export type { ReplayReport } from "./operations/replay/report.ts";
export type { SignalOutcome } from "./operations/send/outcome.ts";
export type { GateAnswer, Verdict } from "./operations/send/person.ts";
export type { EmitOptions } from "./operations/send/send.ts";
export type { TickOptions, TickResult } from "./operations/tick.ts";
export type { WatchOptions } from "./operations/watch.ts";
export type { ActionCall, Actions, InterpreterOptions } from "./store/options.ts";
export type { Question } from "./views/question.ts";
export type { SignalSchema } from "./views/schemas.ts";
export type { View } from "./views/view.ts";
export type { EvidenceReference } from "./workspace/evidence/reference.ts";
