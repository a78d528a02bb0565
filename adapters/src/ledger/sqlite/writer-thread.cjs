// The program of a `Writer`. It stores each group of chains in one transaction, and answers after the flush.
const { parentPort, workerData } = require("node:worker_threads");

const { file, main, options, setup, isBusy, isStopped } = workerData;

/** An exit of the process waits for `work`, and none begins after it. */
function unlessStopped(work) {
  Atomics.store(isBusy, 0, 1);
  try {
    if (!Atomics.load(isStopped, 0)) work();
  } finally {
    Atomics.store(isBusy, 0, 0);
    Atomics.notify(isBusy, 0);
  }
}

let db;
let store;
const statements = new Map();
const sql = (text) => statements.get(text) ?? statements.set(text, db.prepare(text)).get(text);

/** As `Connection.follow`. */
function follow([[first, values], ...rest]) {
  const id = sql(first).pluck().get(values);
  if (id !== undefined) for (const [text, values] of rest) sql(text).run(values, id);
  return id !== undefined;
}

function answer(chains) {
  try {
    return store.immediate(chains);
  } catch (error) {
    // A transaction that could not be rolled back ends the thread.
    if (db.inTransaction) throw error;
    return undefined;
  }
}

function hear(message) {
  if (message !== "end") return parentPort.postMessage(answer(message));
  db.close();
  parentPort.close();
}

unlessStopped(() => {
  db = new (require(main))(file, { ...options, fileMustExist: true });
  db.exec(setup);
  store = db.transaction((chains) => chains.map(follow));
  parentPort.on("message", (message) => unlessStopped(() => hear(message))).postMessage("ready");
});
