// One server of a fleet. It shares each of its runs with a neighbour, and prints each signal that is acknowledged.
import { writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { openPostgresLedger } from "rsa-statecharts/adapters";
import { createInterpreter } from "rsa-statecharts/interpreter";
import { skill } from "./skill.machine.js";

const [me, workers, runs] = process.argv.slice(2).map(Number);
const LANES = 8;
const ledger = await openPostgresLedger(process.env.DATABASE_URL);
const report = (fact) => writeSync(1, `${JSON.stringify(fact)}\n`);

/** Tries again after a fault of the storage, as a client would. */
async function retryOnBusy(call) {
  for (; ; await sleep(100)) {
    try {
      const result = await call();
      if (result) return result;
    } catch (error) {
      if (error.code !== "storage") throw error;
      report({ fault: error.message });
    }
  }
}

async function drive(job) {
  // An action is told nothing but its folder, so each run has its own.
  const interpreter = createInterpreter({ ledger, workspace: `runs/${job}` });
  const run = await retryOnBusy(() => interpreter.open(skill, { job, orStart: {} }));
  // The neighbour sends BUILD and SHIP too, with the same keys.
  const signals = { [`note-${me}`]: "NOTE", build: "BUILD", ship: "SHIP" };
  for (const [key, type] of Object.entries(signals)) {
    await retryOnBusy(async () => {
      const { transitioned, refusal_reason } = await run.emit({ type }, { idempotencyKey: key });
      if (transitioned || /^Another process is running|waits to be tried again/.test(refusal_reason))
        return transitioned;
      throw new Error(`${job} refused ${type}: ${refusal_reason}`);
    });
    report({ job, key });
  }
}

const mine = [...Array(runs).keys()].filter((index) => [index % workers, (index + 1) % workers].includes(me)).values();
await Promise.all(
  Array.from({ length: LANES }, async () => {
    for (const index of mine) await drive(`run-${index}`);
  }),
);
await ledger.close();
