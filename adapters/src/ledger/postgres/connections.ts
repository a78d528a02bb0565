import { messageOf } from "@rsa/schemas";
import type pg from "pg";
import { closedError, storageError } from "../format.ts";
import { explain, isTransient } from "./faults.ts";
import { withFullVerification } from "./tls.ts";

export type Query = <Row = unknown>(sql: string, values?: unknown[], timeoutMs?: number) => Promise<Row[]>;

const CONNECT_MS = 10_000;
const QUERY_MS = 30_000;
const URL_MEND = "Write it as postgres://user:password@host:port/database, with the password percent-encoded.";

/** A pool whose every fault is a storage error, and which holds the process only while a call is under way. */
export class Connections {
  /** Where the ledger is, without the password. */
  readonly place: string;
  readonly #pool: pg.Pool;
  readonly #calls = new Set<Promise<unknown>>();
  #closing: Promise<void> | undefined;

  static async open(given: string, size: number): Promise<Connections> {
    const url = withFullVerification(given);
    const driver = await loadDriver();
    const place = placeOf(url, driver);
    const pool = new driver.Pool({
      connectionString: url,
      max: size,
      allowExitOnIdle: true,
      connectionTimeoutMillis: CONNECT_MS,
      query_timeout: QUERY_MS,
      fallback_application_name: "rsa",
    });
    // A lost connection also fails the query that is using it, and the pool replaces an idle one.
    const ignore = (): void => {};
    pool.on("error", ignore).on("connect", (client) => client.on("error", ignore));
    return new Connections(pool, place);
  }

  private constructor(pool: pg.Pool, place: string) {
    this.#pool = pool;
    this.place = place;
  }

  /** One statement, in one round trip. */
  async query<Row = unknown>(sql: string, values?: unknown[]): Promise<Row[]> {
    for (;;) {
      try {
        return await this.session((query) => query<Row>(sql, values));
      } catch (error) {
        if (!isTransient(error)) throw error;
      }
    }
  }

  transaction<T>(work: (query: Query) => Promise<T>): Promise<T> {
    return this.session(async (query) => {
      // The timeout frees the locks of a client that vanishes half-way.
      await query(
        `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = ${CONNECT_MS}`,
      );
      const result = await work(query);
      await query("COMMIT");
      return result;
    });
  }

  /** Lends one connection to `work`. After any error it is closed, which also rolls back what was begun on it. */
  async session<T>(work: (query: Query) => Promise<T>): Promise<T> {
    if (this.#closing) throw closedError();
    const call = this.#lend(work);
    this.#calls.add(call);
    return call.finally(() => this.#calls.delete(call));
  }

  /** Lets the calls under way finish first: a pool that is ending never answers those in its queue. */
  close(): Promise<void> {
    this.#closing ??= Promise.allSettled(this.#calls).then(() => this.#pool.end());
    return this.#closing;
  }

  async #lend<T>(work: (query: Query) => Promise<T>): Promise<T> {
    const fail = (error: unknown): never => {
      throw explain(error, this.place);
    };
    const client = await this.#pool.connect().catch(fail);
    try {
      const result = await work(async (text, values, timeoutMs) => {
        const config = { text, values, query_timeout: timeoutMs };
        return (await client.query(config).catch(fail)).rows;
      });
      client.release();
      return result;
    } catch (error) {
      client.release(true);
      throw error;
    }
  }
}

async function loadDriver(): Promise<typeof pg> {
  try {
    return (await import("pg")).default;
  } catch (error) {
    throw storageError("A PostgreSQL ledger needs the package pg. Run `npm install pg` beside rsa-statecharts.", error);
  }
}

function placeOf(url: string, driver: typeof pg): string {
  // The driver takes any text for a URL. After a bare / ? or # it would take part of a password for the address.
  if (!/^postgres(ql)?:\/\//.test(url) || /^\w+:\/\/[^/?#]*[/?#][^=]*@/.test(url)) {
    throw storageError(`The ledger's URL is not a PostgreSQL URL. ${URL_MEND}`);
  }
  try {
    const { host, port, database } = new driver.Client({ connectionString: url });
    return `${host}:${port}/${database}`;
  } catch (error) {
    const { path, code } = error as NodeJS.ErrnoException;
    if (path !== undefined) {
      const mend = "Mend sslrootcert, sslcert or sslkey. A relative path starts at the current folder.";
      throw storageError(`The ledger's URL names the TLS file ${path}, which cannot be read (${code}). ${mend}`);
    }
    // No cause: it may hold the URL.
    throw storageError(`The ledger's URL cannot be used: ${messageOf(error)}. ${URL_MEND}`);
  }
}
