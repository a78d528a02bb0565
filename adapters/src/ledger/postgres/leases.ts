// A lease is a row that its holder renews. Another takes it over only when both of these hold:
// - It has expired, by the server's clock. That carries a holder through a restart, which ends every session.
// - Its holder has no session. That covers a suspended or blocked process, whose command may still be running.
// A holder that cannot renew gives up before the row expires.
import { randomUUID } from "node:crypto";
import type { Lease } from "@rsa/schemas";
import { closedError, storageError } from "../format.ts";
import type { Connections, Query } from "./connections.ts";

const RENEW_MS = 1_000;
/** A holder that cannot renew for this long aborts its action, before the lease expires and another can take it. */
const GIVE_UP_MS = 6_000;
const EXPIRY = "clock_timestamp() + interval '8 seconds'";

/** Names the session after the holder, and has the server notice within seconds if the holder's machine vanishes. */
const MARK_SESSION = `
  SELECT set_config('application_name', $1, false), set_config('tcp_user_timeout', '8000', false),
    set_config('tcp_keepalives_idle', '5', false), set_config('tcp_keepalives_interval', '1', false),
    set_config('tcp_keepalives_count', '3', false)`;

const TAKE = `
  INSERT INTO rsa_leases AS old SELECT $2, $3, $1, ${EXPIRY} FROM (${MARK_SESSION}) AS marked
  ON CONFLICT (run) DO UPDATE SET token = excluded.token, holder = excluded.holder, expires_at = ${EXPIRY}
  WHERE old.holder = $1 OR (
    old.expires_at < clock_timestamp() AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE application_name = old.holder)
  )
  RETURNING token`;

/** Also clears the rows whose release never reached the server, which this connection would otherwise protect. */
const RENEW = `
  WITH cleared AS (DELETE FROM rsa_leases WHERE holder = $1 AND token <> ALL ($2) AND expires_at < clock_timestamp())
  UPDATE rsa_leases SET expires_at = ${EXPIRY} FROM (${MARK_SESSION}) AS marked WHERE token = ANY ($2)
  RETURNING token`;

interface Held {
  token: string;
  loss: AbortController;
  deadline?: NodeJS.Timeout;
}

/** All the leases of one ledger object. They share one connection of their own, so no load of calls delays them. */
export class RowLeases {
  readonly #db: Connections;
  readonly #holder = `rsa-leases-${randomUUID()}`;
  readonly #held = new Map<string, Held>();
  #heartbeat: NodeJS.Timeout | undefined;
  #renewedAt = 0;

  /** `db` has one connection, so that takes, renewals and releases never overlap. */
  constructor(db: Connections) {
    this.#db = db;
  }

  take(run: string): Promise<Lease | undefined> {
    return this.#inTurn(async (query) => {
      if (this.#held.has(run)) return undefined;
      const held: Held = { token: randomUUID(), loss: new AbortController() };
      const askedAt = performance.now();
      if ((await query(TAKE, [this.#holder, run, held.token])).length === 0) return undefined;
      this.#held.set(run, held);
      this.#extend(held, askedAt);
      this.#keepBeating();
      return { lost: held.loss.signal, release: () => this.#release(run, held) };
    });
  }

  async close(): Promise<void> {
    const releases = [...this.#held].map(([run, held]) => {
      held.loss.abort(closedError());
      return this.#release(run, held);
    });
    await Promise.all([...releases, this.#db.close()]);
  }

  async #release(run: string, held: Held): Promise<void> {
    if (this.#held.get(run) !== held) return;
    this.#held.delete(run);
    clearTimeout(held.deadline);
    await this.#inTurn((query) => query("DELETE FROM rsa_leases WHERE run = $1 AND token = $2", [run, held.token]))
      // The row expires by itself.
      .catch(() => {});
  }

  /** Any turn renews when that is due, so a long queue of takes cannot hold the heartbeat up. */
  #inTurn<T>(work: (query: Query) => Promise<T>): Promise<T> {
    return this.#db.session(async (query) => {
      if (performance.now() - this.#renewedAt >= RENEW_MS) await this.#renew(query);
      return work(query);
    });
  }

  async #renew(query: Query): Promise<void> {
    const tokens = [...this.#held.values()].map(({ token }) => token);
    const askedAt = performance.now();
    const rows = await query<{ token: string }>(RENEW, [this.#holder, tokens]);
    this.#renewedAt = askedAt;
    const renewed = new Set(rows.map(({ token }) => token));
    for (const held of this.#held.values()) {
      if (renewed.has(held.token)) this.#extend(held, askedAt);
      else this.#lose(held);
    }
  }

  #keepBeating(): void {
    this.#heartbeat ??= setTimeout(async () => {
      // A failure is left to each lease's deadline: the server may be back before then.
      await this.#inTurn(async () => {}).catch(() => {});
      this.#heartbeat = undefined;
      if (this.#held.size > 0) this.#keepBeating();
    }, RENEW_MS / 2).unref();
  }

  /** Counts from when the server was asked, which is no later than when it set the expiry. */
  #extend(held: Held, askedAt: number): void {
    clearTimeout(held.deadline);
    held.deadline = setTimeout(() => this.#lose(held), Math.max(0, askedAt + GIVE_UP_MS - performance.now())).unref();
  }

  #lose(held: Held): void {
    const mend = "Check that the server is up, then resume the run, which runs the action again.";
    held.loss.abort(storageError(`The action's lease in ${this.#db.place} could not be renewed. ${mend}`));
  }
}
