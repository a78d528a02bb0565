import { join } from "node:path";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { startPostgres } from "../../../test/support/postgres.ts";
import { closedAfterTest, startWorker, startWorkers, storageFault, tempFolder } from "./fixtures/harness.ts";
import { appendNext, commit, event, newRun, RUN } from "./fixtures/samples.ts";
import { openPostgresLedger } from "./postgres.ts";
import { openSqliteLedger } from "./sqlite.ts";

const server = await startPostgres();
afterAll(() => server?.stop());

const ledgers = [
  { name: "SQLite", open: openSqliteLedger, place: async () => join(tempFolder(), "new", "ledger.db"), shared: true },
  { name: "SQLite in memory", open: openSqliteLedger, place: async () => ":memory:", shared: false },
  { name: "PostgreSQL", open: openPostgresLedger, place: server?.createDatabase, shared: true },
];

const LONG = fc.sample(fc.uuid(), { seed: 1, numRuns: 400 }).join("");
const NAMES = ["", "\0", "a\0b", "a\0c", "\ud800", "\ud801", "\ufffd", "\\u0000", "__proto__", "A", "a", "1", "01"];
NAMES.push("'; --", '"', "../x", "NULL", "{a,b}", "名前", LONG);

const TWO = { ...RUN, runId: "two" };
const times = <T>(count: number, work: (index: number) => Promise<T>) =>
  Promise.all(Array.from({ length: count }, (_, index) => work(index)));

for (const { name, open, place: newPlace, shared } of ledgers) {
  const setUp = async ({ withRun = true } = {}) => {
    const place = (await newPlace?.()) ?? "";
    const ledger = await closedAfterTest(open(place));
    if (withRun) await ledger.createRun(newRun());
    return { ledger, place };
  };

  describe.skipIf(!newPlace)(name, () => {
    test("runs are found by when their work is due, and children by their parent", async () => {
      const { ledger } = await setUp();
      const now = Date.UTC(2030, 0, 1);
      const statuses = {
        late: { dueAt: now, state: "FIRST" },
        unheard: { dueAt: 0, state: "DONE", done: true },
        early: { dueAt: now + 1, state: "a\0b" },
        heard: { state: "DONE", done: true },
        archived: { dueAt: 0, parentRunId: "other" },
      };
      for (const [runId, some] of Object.entries(statuses)) {
        const status = { state: "A", done: false, waitingFor: [], parentRunId: "p", ...some };
        await ledger.createRun(newRun({ runId, status }));
      }
      await ledger.archive({ ...RUN, runId: "archived" });
      expect((await ledger.dueRuns(now)).map(({ runId, status }) => [runId, status.dueAt])).toEqual([
        ["unheard", 0],
        ["late", now],
      ]);
      const states = await ledger.childStates({ skill: "demo", parentRunId: "p", except: "FIRST" });
      expect(Object.fromEntries(states)).toEqual({ unheard: "DONE", early: "a\0b" });
    });

    test("a new run is found with its events and definition", async () => {
      const { ledger } = await setUp();
      const createdAt = expect.stringMatching(/^\d{4}-.*Z$/);
      const record = { ...RUN, definitionHash: "abc", seq: 1, checkpoint: { at: 1 }, archived: false, createdAt };
      expect(await ledger.findRun("demo")).toEqual(record);
      expect(await ledger.findRun("demo", "one")).toEqual(record);
      const { checkpoint: _, ...listed } = record;
      expect(await ledger.findRuns({})).toMatchObject([{ ...listed, active: true }]);
      expect(await ledger.events(RUN)).toEqual(newRun().events);
      expect(await ledger.definition("abc")).toBe(newRun().definition.body);
    });

    test("a run that does not exist has nothing, and changes nothing", async () => {
      const { ledger } = await setUp();
      expect(await ledger.findRun("demo", "two")).toBeUndefined();
      expect(await ledger.findRun("other")).toBeUndefined();
      expect(await ledger.events(TWO)).toEqual([]);
      expect(await ledger.eventByKey(TWO, "k")).toBeUndefined();
      expect(await ledger.append(TWO, 0, commit(event(1)))).toBe(false);
      await ledger.activate(TWO);
      await ledger.archive(TWO);
      expect(await ledger.findRun("demo")).toMatchObject(RUN);
    });

    test("a taken id, or if-none beside an active run, stores nothing", async () => {
      const { ledger } = await setUp();
      const definition = { hash: "other", body: "{}" };
      expect(await ledger.createRun(newRun({ definition }))).toBe(false);
      expect(await ledger.createRun(newRun({ ...TWO, definition, activate: "if-none" }))).toBe(false);
      expect(await ledger.definition("other")).toBeUndefined();
      expect(await ledger.events(TWO)).toEqual([]);
      expect(await ledger.findRuns({})).toHaveLength(1);
    });

    test("among commits at once, a conflict and a fault store nothing, and fail no other", async () => {
      const { ledger } = await setUp({ withRun: false });
      const runs = ["a", "stale", "b", "reused", "c"].map((runId) => ({ ...RUN, runId }));
      const keyed = (seq: number) => event(seq, { idempotency_key: "k" });
      for (const run of runs) await ledger.createRun(newRun({ ...run, ...commit(keyed(1)) }));
      const outcomes = await Promise.all(
        runs.map((run) =>
          run.runId === "stale"
            ? ledger.append(run, 2, commit(event(3)))
            : ledger.append(run, 1, commit(event(2), run.runId === "reused" ? keyed(3) : event(3))).catch((e) => e),
        ),
      );
      expect(outcomes).toEqual([true, false, true, storageFault(/idempotency key/), true]);
      expect((await ledger.findRuns({})).map(({ seq }) => seq)).toEqual([3, 1, 3, 1, 3]);
      expect(await Promise.all(runs.map(async (run) => (await ledger.events(run)).length))).toEqual([3, 1, 3, 1, 3]);
    });

    test("some checkpoints are kept, large ones more rarely, until the run is purged", async () => {
      const { ledger } = await setUp();
      await ledger.createRun(newRun(TWO));
      for (let seq = 1; seq < 70; seq += 3) {
        const next = commit(event(seq + 1), event(seq + 2), event(seq + 3));
        await ledger.append(RUN, seq, next);
        await ledger.append(TWO, seq, { ...next, checkpoint: { text: LONG } });
      }
      const kept = (run) => Promise.all([33, 34, 63, 70].map((seq) => ledger.keptCheckpoint(run, seq)));
      const at = (seq: number) => ({ seq, checkpoint: { at: seq } });
      expect(await kept(RUN)).toEqual([undefined, at(34), at(34), at(64)]);
      expect((await kept(TWO)).map((one) => one?.seq)).toEqual([undefined, undefined, undefined, 64]);
      await ledger.purge([{ ...TWO, seq: 70 }]);
      await ledger.createRun(newRun(TWO));
      expect([await ledger.keptCheckpoint(TWO, 70), await ledger.keptCheckpoint(RUN, 70)]).toEqual([undefined, at(64)]);
    });

    test("of rivals for the first active run, or for the next event, one wins", async () => {
      const { ledger } = await setUp();
      const appended = await times(8, () => ledger.append(RUN, 1, commit(event(2), event(3))));
      expect(appended.filter(Boolean)).toHaveLength(1);
      expect(await ledger.events(RUN)).toHaveLength(3);
      const rival = (index: number) => newRun({ skill: "new", runId: `${index}`, activate: "if-none" });
      expect((await times(8, (index) => ledger.createRun(rival(index)))).filter(Boolean)).toHaveLength(1);
      expect(await ledger.findRuns({ skill: "new" })).toMatchObject([{ active: true }]);
    });

    test("runs are listed oldest first, and can be switched and archived", async () => {
      const { ledger } = await setUp();
      const flags = async () =>
        (await ledger.findRuns({ skill: "demo" })).map((run) => [run.runId, run.active, run.archived]);
      await ledger.createRun(newRun({ ...TWO, activate: false }));
      await ledger.createRun(newRun({ skill: "another" }));
      await ledger.archive(TWO);
      expect((await flags()).join(" ")).toBe("one,true,false two,false,true");
      await ledger.activate(TWO);
      expect((await flags()).join(" ")).toBe("one,false,false two,true,false");
      await ledger.createRun(newRun({ runId: "a" }));
      expect(await ledger.findRun("demo")).toMatchObject({ runId: "a" });
      await ledger.archive({ ...RUN, runId: "a" });
      expect(await ledger.findRun("demo")).toBeUndefined();
      expect(await ledger.events({ ...RUN, runId: "a" })).toHaveLength(1);
      expect((await ledger.findRuns({})).map((run) => run.skill)).toEqual(["demo", "demo", "another", "demo"]);
    });

    test("nothing that is meant for a purged run reaches a new run of its name", async () => {
      const { ledger } = await setUp();
      expect(await ledger.purge([{ ...RUN, seq: 1 }])).toHaveLength(1);
      await ledger.storeEvidence(RUN, "early", "text");
      await ledger.createRun(newRun(commit(event(1, { id: "another" }))));
      const before = await ledger.findRuns({});
      expect(before).toMatchObject([{ token: "another", active: true }]);

      expect(await ledger.append(RUN, 1, commit(event(2)))).toBe(false);
      expect(await ledger.redefine(RUN, 1, commit(event(2)), { hash: "new", body: "{}" })).toBe(false);
      expect(await ledger.purge([{ ...RUN, seq: 1 }])).toEqual([]);
      await ledger.archive(RUN);
      await ledger.setStatus([{ ...RUN, seq: 1, status: { state: "OLD", done: true, waitingFor: [] } }]);
      await ledger.storeEvidence(RUN, "late", "text");
      expect(await ledger.findRuns({})).toEqual(before);
      expect([await ledger.evidence(RUN, "early"), await ledger.evidence(RUN, "late")]).toEqual([undefined, undefined]);

      await ledger.archive({ ...RUN, token: "another" });
      await ledger.activate(RUN);
      expect(await ledger.findRuns({})).toMatchObject([{ archived: true, active: false }]);
    });

    test("an archived run takes no commit", async () => {
      const { ledger } = await setUp();
      await ledger.archive(RUN);
      expect(await ledger.append(RUN, 1, commit(event(2)))).toBe(false);
      await ledger.activate(RUN);
      expect(await ledger.append(RUN, 1, commit(event(2)))).toBe(true);
    });

    test("evidence comes back as it was, and only to its own run", async () => {
      const { ledger } = await setUp();
      const text = "\uFEFFa\0b\r\n名前";
      await times(2, () => ledger.storeEvidence(RUN, "id", text));
      await ledger.storeEvidence(RUN, "empty", "");
      const asked = [ledger.evidence(RUN, "id"), ledger.evidence(RUN, "empty"), ledger.evidence(TWO, "id")];
      expect(await Promise.all(asked)).toEqual([text, "", undefined]);
    });

    test("a commit that is stale, has a gap or reuses a key stores nothing", async () => {
      const { ledger } = await setUp();
      await appendNext(ledger, { idempotency_key: "k" });
      expect(await ledger.append(RUN, 1, commit(event(2)))).toBe(false);
      expect(await ledger.append(RUN, 3, commit(event(4)))).toBe(false);
      await expect(ledger.append(RUN, 2, commit(event(3), event(5)))).rejects.toEqual(storageFault(/without gaps/));
      const reuse = commit(event(3), event(4, { idempotency_key: "k" }));
      await expect(ledger.append(RUN, 2, reuse)).rejects.toEqual(storageFault(/new key/));
      expect(await ledger.findRun("demo")).toMatchObject({ seq: 2, checkpoint: { at: 2 } });
      expect(await ledger.events(RUN)).toHaveLength(2);
      expect(await ledger.createRun(newRun({ ...TWO, ...commit(event(1, { idempotency_key: "k" })) }))).toBe(true);
    });

    test("events are selected by number, type and count, within their run", async () => {
      const { ledger } = await setUp();
      await ledger.createRun(newRun(TWO));
      const types = ["VIEW_FETCHED", "STATE_TRANSITION", "APPROVAL_DECIDED", "VIEW_FETCHED"] as const;
      for (const type of types) await appendNext(ledger, { type });
      const seqs = async (query = {}) => (await ledger.events(RUN, query)).map(({ seq }) => seq);
      expect(await seqs({ after: 3 })).toEqual([4, 5]);
      expect(await seqs({ after: -5, limit: 2 })).toEqual([1, 2]);
      expect(await seqs({ types: ["VIEW_FETCHED", "APPROVAL_DECIDED"], limit: Infinity })).toEqual([2, 4, 5]);
      expect(await seqs({ types: ["VIEW_FETCHED", "STATE_TRANSITION"], after: 2, limit: 1 })).toEqual([3]);
      expect(await seqs({ types: ["SKILL_INITIALIZED"] })).toEqual([1]);
      for (const query of [{ types: [] }, { limit: 0 }, { after: 2 ** 40 }]) expect(await seqs(query)).toEqual([]);
    });

    test("any JSON comes back as it was appended", async () => {
      const { ledger } = await setUp();
      let seq = 1;
      const roundTrip = async (text: string) => {
        const payload = JSON.parse(`{"z":${text},"__proto__":${text},"a":0}`);
        const stored = event(seq + 1, { payload });
        await ledger.append(RUN, seq, { ...commit(stored), checkpoint: payload });
        expect(JSON.stringify(await ledger.events(RUN, { after: seq++ }))).toBe(JSON.stringify([stored]));
        expect(JSON.stringify((await ledger.findRun("demo"))?.checkpoint)).toBe(JSON.stringify(payload));
      };
      await roundTrip(JSON.stringify([NAMES, '"\\'.repeat(500_000)]));
      await fc.assert(fc.asyncProperty(fc.json({ stringUnit: "binary" }), roundTrip), { seed: 1, numRuns: 50 });
    });

    test("any string is a skill, a run id, an idempotency key and a value's key", async () => {
      const { ledger } = await setUp({ withRun: false });
      const events = NAMES.map((key, index) => event(index + 1, { idempotency_key: key }));
      for (const text of NAMES) {
        expect(await ledger.createRun(newRun({ skill: text, runId: text, events }))).toBe(true);
        await ledger.updateValue(text, () => text);
      }
      for (const [index, text] of NAMES.entries()) {
        const run = { skill: text, runId: text };
        expect(await ledger.findRun(text)).toMatchObject(run);
        expect(await ledger.findRuns({ skill: text })).toMatchObject([run]);
        expect(await ledger.eventByKey(run, text)).toEqual(events[index]);
        expect(await ledger.readValue(text)).toBe(text);
        expect(await ledger.lease(run)).toBeDefined();
      }
    });

    test("a value changes atomically, and not at all when the change throws", async () => {
      const { ledger } = await setUp();
      const refusal = new Error("no");
      const refuse = () => {
        throw refusal;
      };
      await expect(ledger.updateValue("n", refuse)).rejects.toBe(refusal);
      expect(await ledger.readValue("n")).toBeUndefined();
      await times(20, () => ledger.updateValue("n", (n) => Number(n ?? 0) + 1));
      expect(await ledger.readValue("n")).toBe(20);
      await ledger.updateValue("n", () => null);
      expect(await ledger.updateValue("n", (n) => [n === null])).toEqual([true]);
    });

    test("a lease has one holder, and an old release does not free a new one", async () => {
      const { ledger } = await setUp();
      const leases = (await times(5, () => ledger.lease(RUN))).filter(Boolean);
      expect(leases).toHaveLength(1);
      await leases[0]?.release();
      expect(await ledger.lease(RUN)).toBeDefined();
      await leases[0]?.release();
      expect(await ledger.lease(RUN)).toBeUndefined();
      expect(leases[0]?.lost.aborted).toBe(false);
    });

    test("many leases hold up no commit", async () => {
      const { ledger } = await setUp();
      expect(await times(100, (index) => ledger.lease({ ...RUN, runId: `${index}` }))).not.toContain(undefined);
      expect(await ledger.append(RUN, 1, commit(event(2)))).toBe(true);
    });

    test("closing finishes the calls under way, ends the leases and refuses later calls", async () => {
      const { ledger } = await setUp();
      const lease = await ledger.lease(RUN);
      const reads = times(30, () => ledger.findRun("demo"));
      await ledger.close();
      expect(await reads).not.toContain(undefined);
      expect(lease?.lost.aborted).toBe(true);
      await lease?.release();
      await expect(ledger.findRun("demo")).rejects.toEqual(storageFault(/closed/));
      await expect(ledger.lease(RUN)).rejects.toEqual(storageFault(/closed/));
    });

    if (!shared) return;

    test("a lease excludes another ledger object, and a refusal there does not loosen it", async () => {
      const { ledger, place } = await setUp();
      const other = await closedAfterTest(open(place));
      await ledger.lease(RUN);
      expect(await other.lease(RUN)).toBeUndefined();
      expect(await (await startWorker(place, "hold")).line()).toBe("false");
      await ledger.close();
      expect(await other.lease(RUN)).toBeDefined();
    });

    test("ten processes create the ledger and write to one run at once", async () => {
      const place = (await newPlace?.()) ?? "";
      const answers = await Promise.all((await startWorkers(10, place, "race")).map((worker) => worker.line()));
      expect(answers.sort()).toEqual([...Array(9).fill("false"), "true"]);
      const ledger = await closedAfterTest(open(place));
      const events = await ledger.events(RUN, { after: 1 });
      expect(events.map(({ seq }) => seq)).toEqual(Array.from({ length: 100 }, (_, index) => index + 2));
      expect(await ledger.readValue("count")).toBe(100);
    });

    test("killed writers lose nothing that was acknowledged", async () => {
      const { ledger, place } = await setUp();
      const acknowledged = (await startWorkers(4, place, "flood")).map(async (worker) => {
        const first = await worker.line();
        await worker.kill();
        return [first, ...(await worker.rest())];
      });
      const keys = (await Promise.all(acknowledged)).flat();
      expect((await ledger.events(RUN)).map((stored) => stored.idempotency_key)).toEqual(expect.arrayContaining(keys));
    });

    test("of processes that ask for a lease at once, one gets it", async () => {
      const { place } = await setUp();
      const answers = await Promise.all((await startWorkers(6, place, "hold")).map((worker) => worker.line()));
      expect(answers.sort()).toEqual([...Array(5).fill("false"), "true"]);
    });

    test("a killed holder is taken over, though its child lives on", async ({ onTestFinished }) => {
      const { ledger, place } = await setUp();
      const holder = await startWorker(place, "holdWithChild");
      const child = Number(await holder.line());
      onTestFinished(() => void process.kill(child));
      expect(await ledger.lease(RUN)).toBeUndefined();
      await holder.kill();
      if (name === "SQLite") expect(await ledger.lease(RUN)).toBeDefined();
      else await expect.poll(() => ledger.lease(RUN), { timeout: 60_000 }).toBeDefined();
    });

    test("an open ledger does not keep its process alive", async () => {
      const worker = await startWorker((await setUp()).place, "forget");
      expect(await worker.line()).toBe("true");
      expect(await worker.exited).toEqual([0, null]);
    });
  });
}
