export { type Ledger, type LedgerEvent, RsaError } from "@rsa/schemas";
export type { EvidenceReference } from "./evidence/reference.ts";
export {
  type CompiledSkill,
  createInterpreter,
  type Interpreter,
  type RunSummary,
  type StartOptions,
} from "./interpreter.ts";
export type { RunFilter } from "./manage/find.ts";
export type { MigrateOptions } from "./manage/migrate.ts";
export type { PurgeOptions } from "./manage/purge.ts";
export type { TickOptions, TickResult } from "./manage/tick.ts";
export type { WatchOptions } from "./observe/watch.ts";
export type { Reply, Run } from "./run.ts";
export type { ActionCall, Actions } from "./runs/functions.ts";
export type { InterpreterOptions } from "./runs/host.ts";
export type { GateAnswer, Verdict } from "./runs/person.ts";
export type { ReplayReport } from "./runs/replay.ts";
export type { EmitOptions } from "./runs/send.ts";
export type { Question } from "./views/question.ts";
export type { SignalSchema } from "./views/schemas.ts";
export type { View } from "./views/view.ts";
