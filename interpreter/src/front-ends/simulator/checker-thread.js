// Runs on a thread of its own, and checks each skill whose folder it is sent.
const { parentPort, workerData } = require("node:worker_threads");

const library = import(workerData);

parentPort.on("message", async (dir) => {
  const { diagnostics, notes, witnesses } = (await library).compileSkill(dir);
  const payloads = witnesses.map(({ from, signal, steps }) => ({
    from,
    signal,
    payload: steps.findLast((step) => step.signal === signal)?.payload,
  }));
  parentPort.postMessage({ remarks: [...diagnostics, ...notes], witnesses: payloads });
});
