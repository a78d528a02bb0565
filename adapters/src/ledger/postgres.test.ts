import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { afterAll, describe, expect, test } from "vitest";
import { type PostgresServer, runSql, startPostgres } from "../../../test/support/postgres.ts";
import { relayTo } from "../../../test/support/relay.ts";
import { buildWorker, closedAfterTest, ready, startWorker, storageFault } from "./fixtures/harness.ts";
import { appendNext, commit, event, newRun, RUN } from "./fixtures/samples.ts";
import { openPostgresLedger } from "./postgres.ts";

const started = await startPostgres();
afterAll(() => started?.stop());

const open = (url: string) => closedAfterTest(openPostgresLedger(url));
const PATIENT = { timeout: 60_000 };

test.each([
  "secret",
  "mysql://me:secret@db.invalid/x",
  "postgres://me:1/secret@db.invalid/x",
  "postgres://me:secret@[",
])("the URL %s is refused without being repeated", async (url) => {
  const error = await open(url).catch((thrown) => thrown);
  expect(error).toEqual(storageFault(/Write it as postgres:/));
  expect(inspect(error)).not.toContain("secret");
});

test("a missing driver is explained", async () => {
  const go = await ready(process.execPath, await buildWorker({ drivers: false }), "postgres://db.invalid/x", "race");
  expect(await go().line()).toMatch(/^RsaError: .*npm install pg/);
});

describe.skipIf(!started)("with a server", () => {
  const server = started as PostgresServer;

  async function setUp() {
    const url = await server.createDatabase();
    const ledger = await open(url);
    await ledger.createRun(newRun());
    return { url, ledger };
  }

  test("the database refuses to change history", async () => {
    const { url } = await setUp();
    for (const table of ["rsa_events", "rsa_definitions"]) {
      for (const sql of [`UPDATE ${table} SET body = ''`, `DELETE FROM ${table}`, `TRUNCATE ${table}`]) {
        await expect(runSql(url, sql)).rejects.toThrow(/append-only/);
      }
    }
    await expect(runSql(url, "TRUNCATE rsa_runs")).rejects.toThrow(/append-only/);
  });

  test("a database that publishes all its tables can hold a ledger", async () => {
    const url = await server.createDatabase();
    await runSql(url, "CREATE PUBLICATION changes FOR ALL TABLES");
    const ledger = await open(url);
    await ledger.createRun(newRun());
    await appendNext(ledger);
    expect(await ledger.purge([{ ...RUN, seq: 2 }])).toHaveLength(1);
    const keyless = "SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND NOT hasindexes";
    expect(await runSql(url, keyless)).toEqual([]);
  });

  test("a newer format is refused", async () => {
    const { url } = await setUp();
    await runSql(url, "UPDATE rsa_format SET version = 99");
    await expect(open(url)).rejects.toEqual(storageFault(/format 99.*Upgrade/));
  });

  test("another program's table is left alone, and nothing is made beside it", async () => {
    const url = await server.createDatabase();
    await runSql(url, "CREATE TABLE rsa_events (name text)");
    await expect(open(url)).rejects.toEqual(storageFault(/another schema/));
    expect(await runSql(url, "SELECT FROM pg_tables WHERE schemaname = 'public'")).toHaveLength(1);
  });

  test("a wrong password and a missing database are explained", async () => {
    const error = await open(server.url.replace(/:[^:]*@/, ":secret@")).catch((thrown) => thrown);
    expect(error).toEqual(storageFault(/Check the user and password/));
    expect(inspect(error)).not.toContain("secret");
    await expect(open(`${server.url}_missing`)).rejects.toEqual(storageFault(/Create the database/));
  });

  test("rivals are told apart under a stricter default isolation", async () => {
    const { url } = await setUp();
    const ledger = await open(`${url}?options=-c%20default_transaction_isolation%3Dserializable`);
    await Promise.all(Array.from({ length: 20 }, () => appendNext(ledger)));
    expect(await ledger.events(RUN)).toHaveLength(21);
  });

  test("a server that is down is explained, and the ledger works again once it is back", async () => {
    const { url, ledger } = await setUp();
    await server.restart(async () => {
      const error = await appendNext(ledger).catch((thrown) => thrown);
      expect(error).toEqual(storageFault(/127\.0\.0\.1.*server is up/));
      expect(inspect(error)).not.toContain(new URL(url).password);
      await expect(ledger.lease(RUN)).rejects.toEqual(storageFault(/server is up/));
    });
    await appendNext(ledger);
    expect(await ledger.events(RUN)).toHaveLength(2);
  });

  test("a crash under load loses nothing acknowledged, and ends in an error", async () => {
    const { url, ledger } = await setUp();
    const writer = await startWorker(url, "flood");
    const keys = [await writer.line()];
    await server.restart(async () => keys.push(...(await writer.rest())));
    expect(keys.pop()).toMatch(/^RsaError: .*server is up/);
    expect(await writer.exited).toEqual([0, null]);
    expect((await ledger.events(RUN)).map((stored) => stored.idempotency_key)).toEqual(expect.arrayContaining(keys));
  });

  test("a commit whose reply is lost ends in an error, and is found by its key", async () => {
    const relay = await relayTo((await setUp()).url);
    const ledger = await open(`${relay.url}?query_timeout=2000`);
    const step = commit(event(2, { idempotency_key: "k" }));
    relay.silent = true;
    await expect(ledger.append(RUN, 1, step)).rejects.toEqual(storageFault(/same idempotency key/));
    relay.silent = false;
    expect(await ledger.eventByKey(RUN, "k")).toEqual(step.events[0]);
    expect(await ledger.append(RUN, 1, step)).toBe(false);
  });

  test("a lease outlasts a restart", async () => {
    const { url, ledger } = await setUp();
    const lease = await ledger.lease(RUN);
    const expiry = async () => Number((await runSql(url, "SELECT expires_at FROM rsa_leases"))[0].expires_at);
    await server.restart();
    const before = await expiry();
    expect(await (await open(url)).lease(RUN)).toBeUndefined();
    await expect.poll(expiry, PATIENT).toBeGreaterThan(before);
    await lease?.release();
    expect(await (await open(url)).lease(RUN)).toBeDefined();
  });

  test("a holder that is cut off hears of it before another takes over", async () => {
    const { url, ledger: rival } = await setUp();
    const relay = await relayTo(url);
    const lease = await (await open(`${relay.url}?query_timeout=2000`)).lease(RUN);
    relay.silent = true;
    await expect.poll(() => rival.lease(RUN), PATIENT).toBeDefined();
    expect(lease?.lost.reason).toEqual(storageFault(/could not be renewed/));
    relay.silent = false;
    await lease?.release();
    expect(await (await open(url)).lease(RUN)).toBeUndefined();
  });

  test("a suspended holder keeps its lease past the expiry", async () => {
    const { url, ledger } = await setUp();
    const holder = await startWorker(url, "hold");
    expect(await holder.line()).toBe("true");
    holder.child.kill("SIGSTOP");
    await sleep(200);
    await runSql(url, "UPDATE rsa_leases SET expires_at = now() - interval '1 hour'");
    expect(await ledger.lease(RUN)).toBeUndefined();
    await holder.kill();
    await expect.poll(() => ledger.lease(RUN), PATIENT).toBeDefined();
  });

  test("a release that never reached the server does not block the run for good", async () => {
    const { url, ledger } = await setUp();
    const lease = await ledger.lease(RUN);
    await server.restart(async () => lease?.release());
    await ledger.lease({ ...RUN, runId: "keeps the session open" });
    const rival = await open(url);
    await expect.poll(() => rival.lease(RUN), PATIENT).toBeDefined();
  });
});
