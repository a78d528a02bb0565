import { afterAll, describe, expect, test } from "vitest";
import { startPgBouncer, wantsPgBouncer } from "../../../test/support/pgbouncer.ts";
import { runSql, startPostgres } from "../../../test/support/postgres.ts";
import { closedAfterTest, startWorker } from "./fixtures/harness.ts";
import { appendNext, newRun, RUN } from "./fixtures/samples.ts";
import { openPostgresLedger } from "./postgres.ts";

const server = wantsPgBouncer ? await startPostgres() : undefined;
afterAll(() => server?.stop());

describe.skipIf(!server).each([
  ["session", []],
  ["transaction", ["default_pool_size = 3", "server_reset_query_always = 1"]],
])("behind PgBouncer in %s mode", (mode, settings) => {
  async function pooled() {
    const direct = await server.createDatabase();
    return {
      direct,
      url: await startPgBouncer(direct, [`pool_mode = ${mode}`, "default_pool_size = 60", ...settings]),
    };
  }

  test("rivals create the ledger, and lose no commit and no update", async () => {
    const { url } = await pooled();
    const ledgers = await Promise.all([0, 1, 2].map(() => closedAfterTest(openPostgresLedger(url))));
    const created = await Promise.all(ledgers.map((ledger) => ledger.createRun(newRun())));
    expect(created.filter(Boolean)).toHaveLength(1);
    const work = async (ledger) => {
      await appendNext(ledger);
      await ledger.updateValue("count", (count = 0) => count + 1);
    };
    await Promise.all(ledgers.flatMap((ledger) => [0, 1, 2, 3, 4].map(() => work(ledger))));
    expect(await ledgers[0].events(RUN)).toHaveLength(16);
    expect(await ledgers[1].readValue("count")).toBe(15);
  });

  test("a lease has one holder, and a killed holder's is taken over", async () => {
    const { direct, url } = await pooled();
    const ledger = await closedAfterTest(openPostgresLedger(url));
    const holder = await startWorker(url, "hold");
    expect(await holder.line()).toBe("true");
    expect(await ledger.lease(RUN)).toBeUndefined();
    // After its next renewal, the holder is the last to have used a pooled connection.
    const expiry = () => runSql(direct, "SELECT expires_at FROM rsa_leases");
    await expect.poll(expiry, { timeout: 30_000 }).not.toEqual(await expiry());
    await holder.kill();
    // Spares the wait for the expiry. No pooled connection may go on speaking for the holder.
    await runSql(direct, "UPDATE rsa_leases SET expires_at = now()");
    const marked = "SELECT FROM pg_stat_activity JOIN rsa_leases ON application_name = holder";
    await expect.poll(() => runSql(direct, marked), { timeout: 30_000 }).toEqual([]);
    expect(await ledger.lease(RUN)).toBeDefined();
  });
});
