export { type Ledger, type LedgerEvent, RsaError } from "@rsa/schemas";
export {
  type CompiledSkill,
  createInterpreter,
  type Interpreter,
  type RunSummary,
  type StartOptions,
} from "./api/interpreter.ts";
export type { Reply, Run } from "./api/run.ts";
export type { RunFilter } from "./operations/find.ts";
export type { MigrateOptions } from "./operations/migrate/migrate.ts";
export type { PurgeOptions } from "./operations/purge/purge.ts";
export type { ReplayReport } from "./operations/replay/replay.ts";
export type { GateAnswer, Verdict } from "./operations/send/person.ts";
export type { EmitOptions } from "./operations/send/send.ts";
export type { TickOptions, TickResult } from "./operations/tick.ts";
export type { WatchOptions } from "./operations/watch.ts";
export type { ActionCall, Actions } from "./performers/app-functions.ts";
export type { InterpreterOptions } from "./store/store.ts";
export type { Question } from "./views/question.ts";
export type { SignalSchema } from "./views/schemas.ts";
export type { View } from "./views/view.ts";
export type { EvidenceReference } from "./workspace/evidence/reference.ts";
