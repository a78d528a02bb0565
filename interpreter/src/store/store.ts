import { resolve } from "node:path";
import type { RunCascade } from "@rsa/adapters/cascade";
import type { Settings } from "@rsa/adapters/settings";
import { readSettings } from "@rsa/adapters/settings";
import { findWorkspace } from "@rsa/compiler/node";
import {
  advice,
  type EventQuery,
  getOrMake,
  type Ledger,
  RsaError,
  type RunKey,
  type RunRecord,
  type SemanticSensor,
  stepOn,
} from "@rsa/schemas";
import QuickLRU from "quick-lru";
import { type Definition, parseDefinition } from "../history/definition.ts";
import { asRunEvent, type RunEvent } from "../history/events.ts";
import type { Head } from "../history/head.ts";
import { readCheckpoint } from "../history/migrations/checkpoint.ts";
import { hasLedger } from "../workspace/rsa-folder.ts";
import { checkRunId } from "../workspace/run-names.ts";
import type { FunctionCall } from "./calls.ts";
import { Calls, closedError } from "./calls.ts";
import { CommitQueue } from "./commit-queue.ts";
import { openLedger } from "./default-ledger.ts";
import { Feed } from "./feed.ts";
import { Mirror } from "./mirror.ts";
import type { InterpreterOptions } from "./options.ts";

const CACHED_DEFINITIONS = 64;
const CACHED_CASCADES = 8;
const DEFAULT_GRACE_MS = 5000;

/** Loads a workspace's runs, and holds what they share. The ledger and the judges are opened on first use. */
export class Store {
  readonly workspace: string;
  readonly options: InterpreterOptions;
  readonly mirror: Mirror | undefined;
  readonly feed = new Feed();
  readonly queue = new CommitQueue();
  readonly calls = new Calls();
  /** Each run's latest call of an app's function, by the run's token, until it has settled. */
  readonly functionCalls = new Map<string, FunctionCall>();
  /** What aborts each action that this interpreter is running, by the token of its run. */
  readonly runningActions = new Map<string, AbortController>();
  readonly #definitions = new QuickLRU<string, Definition>({ maxSize: CACHED_DEFINITIONS });
  #ledger: Promise<Ledger> | undefined;
  #closed: Promise<void> | undefined;
  #isClosed = false;
  #sensor: SemanticSensor | undefined;
  readonly #cascades = new QuickLRU<string, RunCascade>({ maxSize: CACHED_CASCADES });

  constructor(options: InterpreterOptions) {
    this.options = options;
    this.workspace = options.workspace === undefined ? findWorkspace(process.cwd()) : resolve(options.workspace);

    this.mirror = (options.mirror ?? !options.ledger) ? new Mirror(this.workspace, this) : undefined;
  }

  async ledger(): Promise<Ledger> {
    if (this.#isClosed) throw closedError();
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

  /** Returns the judges for these settings. Runs with the same settings share them, and so their queues. */
  async cascade(settings: Settings): Promise<RunCascade> {
    const [{ createCascade }, shared] = await Promise.all([import("@rsa/adapters/cascade"), this.ledger()]);
    const key = JSON.stringify(settings);
    const cascade = this.#cascades.get(key) ?? createCascade({ adapters: this.options.adapters, settings, shared });
    this.#cascades.set(key, cascade);
    return cascade;
  }

  async sensor(): Promise<SemanticSensor> {
    if (this.options.sensor) return this.options.sensor;
    const { createSensorBank } = await import("@rsa/adapters/sensor-bank");
    const settings = await this.settings();
    this.#sensor ??= createSensorBank({ settings });
    return this.#sensor;
  }

  async findHead(skill: string, runId?: string): Promise<Head | undefined> {
    const ledger = await this.existingLedger();
    const record = await ledger?.findRun(skill, runId === undefined ? undefined : checkRunId(runId));
    return record && (await this.headOf(record));
  }

  /** Throws if there is no such run. With `token`, a later run of the same name does not count. */
  async head(run: { skill: string; runId?: string; token?: string }): Promise<Head> {
    const { skill, runId, token } = run;
    const head = await this.findHead(skill, runId);
    if (head && token && head.token !== token) {
      const next = advice`Go on with that one through ${stepOn(run, "view")}, if it is yours.`;
      throw new RsaError("no-run", `The run ${runId} was purged, and another now has its name.`, { next });
    }
    if (head) return head;
    const next = advice`Start one with ${stepOn(run, "start")}, or list them with ${stepOn({ skill }, "list")}.`;
    throw new RsaError("no-run", `${skill} has no ${runId === undefined ? "active run" : `run named ${runId}`}.`, {
      next,
    });
  }

  async headOf({ skill, runId, token, seq, archived, checkpoint: stored, definitionHash }: RunRecord): Promise<Head> {
    const definition = await this.definition(definitionHash);
    const { model } = definition;
    const { bytes, ...checkpoint } = readCheckpoint(stored);
    return { skill, runId, token, seq, archived, definitionHash, definition, model, checkpoint, bytes };
  }

  async events(run: RunKey, query?: EventQuery): Promise<RunEvent[]> {
    return (await (await this.ledger()).events(run, query)).map(asRunEvent);
  }

  /** Returns the one parsed copy of a definition, so that its machine is built once. */
  intern(hash: string, body: string): Definition {
    return getOrMake(this.#definitions, hash, () => parseDefinition(body));
  }

  async definition(hash: string): Promise<Definition> {
    const known = this.#definitions.get(hash);
    if (known) return known;
    const body = await (await this.ledger()).definition(hash);
    if (body === undefined)
      throw new RsaError("storage", `The ledger has lost the definition ${hash}. Restore it from a backup.`);
    return this.intern(hash, body);
  }

  /** Ends the calls under way, and then closes the ledger if this opened it. Nothing is read or stored afterwards. */
  close(graceMs: number = DEFAULT_GRACE_MS): Promise<void> {
    this.#closed ??= this.calls.end(graceMs).then(async () => {
      this.#isClosed = true;
      const ledger = this.options.ledger ? undefined : await this.#ledger?.catch(() => undefined);
      const atWork = [...this.functionCalls.values()].flatMap(({ lease, ended }) => (lease ? ended : []));
      // Closing would give up the leases that keep other processes from calling those functions again.
      if (atWork.length > 0) void Promise.allSettled(atWork).then(() => ledger?.close().catch(() => {}));
      else await ledger?.close();
    });
    return this.#closed;
  }
}
