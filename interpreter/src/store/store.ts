import { resolve } from "node:path";
import type { Settings } from "@rsa/adapters/settings";
import { readSettings } from "@rsa/adapters/settings";
import { findWorkspace } from "@rsa/compiler/node";
import {
  type EventQuery,
  type JudgmentAdapter,
  type JudgmentRequest,
  type Ledger,
  RsaError,
  type Ruling,
  type RunKey,
  type RunRecord,
  type SemanticSensor,
} from "@rsa/schemas";
import QuickLRU from "quick-lru";
import { shellWord } from "../front-ends/wording/run-id.ts";
import { type Definition, parseDefinition } from "../history/definition.ts";
import { asRunEvent, type RunEvent } from "../history/events.ts";
import type { Head } from "../history/head.ts";
import { readCheckpoint } from "../history/migrations/checkpoint.ts";
import type { Actions } from "../performers/app-functions.ts";
import { hasLedger } from "../workspace/rsa-folder.ts";
import { checkRunId } from "../workspace/run-names.ts";
import { CommitQueue } from "./commit-queue.ts";
import { openLedger } from "./default-ledger.ts";
import { Feed } from "./feed.ts";
import { Mirror } from "./mirror.ts";

export interface InterpreterOptions {
  /** Where commands run and deliverables go. By default the nearest folder upward with `.rsa` or `.git`. */
  workspace?: string;
  /** By default PostgreSQL at `RSA_DATABASE_URL`, else SQLite in `.rsa/`. A ledger given here is yours to close. */
  ledger?: Ledger;
  /** Whether each run is also kept as a JSONL file in `.rsa/`. By default, unless `ledger` is given. */
  mirror?: boolean;
  /** The functions that runtime actions of the kind `function` call. Type them as a generated module's `SkillActions`. */
  actions?: Actions;
  /** Judges beside Jev and Script, or in their place. */
  adapters?: JudgmentAdapter[];
  /** By default those of the workspace's `rsa.config.json`. */
  settings?: Settings;
  /** What watches supervised runs. By default the TypeSafe sensor bank. */
  sensor?: SemanticSensor;
}

const CACHED_DEFINITIONS = 64;

/** What every run in a workspace shares. Each part is loaded when it is first needed. */
export class Store {
  readonly workspace: string;
  readonly options: InterpreterOptions;
  readonly mirror: Mirror | undefined;
  readonly feed = new Feed();
  readonly queue = new CommitQueue();
  readonly #definitions = new QuickLRU<string, Definition>({ maxSize: CACHED_DEFINITIONS });
  #ledger: Promise<Ledger> | undefined;
  #sensor: SemanticSensor | undefined;
  #cascade: Promise<(request: JudgmentRequest) => Promise<Ruling>> | undefined;

  constructor(options: InterpreterOptions) {
    this.options = options;
    this.workspace = options.workspace === undefined ? findWorkspace(process.cwd()) : resolve(options.workspace);
    this.mirror = (options.mirror ?? !options.ledger) ? new Mirror(this.workspace, this) : undefined;
  }

  ledger(): Promise<Ledger> {
    this.#ledger ??= openLedger(this.workspace, this.options.ledger).catch((error: unknown) => {
      this.#ledger = undefined;
      throw error;
    });
    return this.#ledger;
  }

  /** The ledger, unless nothing was ever stored. */
  async existingLedger(): Promise<Ledger | undefined> {
    return this.#ledger || this.options.ledger || hasLedger(this.workspace) ? this.ledger() : undefined;
  }

  async settings(): Promise<Settings> {
    return this.options.settings ?? readSettings(this.workspace);
  }

  async judge(request: JudgmentRequest): Promise<Ruling> {
    if (!this.#cascade) {
      const options = { adapters: this.options.adapters, settings: await this.settings(), shared: await this.ledger() };
      this.#cascade ??= import("@rsa/adapters/cascade").then(({ createCascade }) => createCascade(options));
    }
    return (await this.#cascade)(request);
  }

  async sensor(): Promise<SemanticSensor> {
    if (this.options.sensor) return this.options.sensor;
    const { createSensorBank } = await import("@rsa/adapters/sensor-bank");
    const settings = await this.settings();
    this.#sensor ??= createSensorBank({ settings });
    return this.#sensor;
  }

  async findHead(skill: string, runId?: string): Promise<Head | undefined> {
    const ledger = await (this.#ledger ?? this.existingLedger());
    const record = await ledger?.findRun(skill, runId === undefined ? undefined : checkRunId(runId));
    return record && (await this.headOf(record));
  }

  async head({ skill, runId, token }: { skill: string; runId?: string; token?: string }): Promise<Head> {
    const head = await this.findHead(skill, runId);
    if (head && token && head.token !== token)
      throw new RsaError("no-run", `The run ${runId} was purged, and another run has its name now.`);
    if (head) return head;
    const [which, flag] =
      runId === undefined ? ["active run", ""] : [`run named ${runId}`, ` --job ${shellWord(runId)}`];
    throw new RsaError(
      "no-run",
      `${skill} has no ${which}. Start one with \`rsa invoke ${skill}${flag}\`, or list them with \`rsa jobs ${skill}\`.`,
    );
  }

  async headOf({ skill, runId, token, seq, archived, checkpoint: stored, definitionHash }: RunRecord): Promise<Head> {
    const definition = this.#definitions.get(definitionHash) ?? (await this.definition(definitionHash));
    const { bytes, ...checkpoint } = readCheckpoint(stored);
    return {
      skill,
      runId,
      token,
      seq,
      archived,
      definitionHash,
      definition,
      model: definition.model,
      checkpoint,
      bytes,
    };
  }

  async events(run: RunKey, query?: EventQuery): Promise<RunEvent[]> {
    return (await (await this.ledger()).events(run, query)).map(asRunEvent);
  }

  /** The one copy of a definition, so that its machine is built once. */
  intern(hash: string, body: string): Definition {
    let definition = this.#definitions.get(hash);
    if (!definition) {
      definition = parseDefinition(body);
      this.#definitions.set(hash, definition);
    }
    return definition;
  }

  async definition(hash: string): Promise<Definition> {
    const known = this.#definitions.get(hash);
    if (known) return known;
    const body = await (await this.ledger()).definition(hash);
    if (body === undefined)
      throw new RsaError("storage", `The ledger has lost the definition ${hash}. Restore it from a backup.`);
    return this.intern(hash, body);
  }

  async close(): Promise<void> {
    const opened = this.options.ledger ? undefined : this.#ledger;
    if (!opened) return;
    this.#ledger = undefined;
    this.#cascade = undefined;
    await (await opened).close();
  }
}
