// The program of a `Writer`. It stores each group of chains in one transaction, and answers after the flush.
const { parentPort, workerData } = require("node:worker_threads");

const Database = require(workerData.main);
const db = new Database(workerData.file, { ...workerData.options, fileMustExist: true });
db.pragma("synchronous = FULL");

const statements = new Map();
const sql = (text) => statements.get(text) ?? statements.set(text, db.prepare(text)).get(text);

/** As `Connection.follow`. */
function follow([[first, values], ...rest]) {
  const id = sql(first).pluck().get(values);
  if (id !== undefined) for (const [text, values] of rest) sql(text).run(id, values);
  return id !== undefined;
}
const store = db.transaction((chains) => chains.map(follow));

function answer(chains) {
  try {
    return store.immediate(chains);
  } catch (error) {
    // A transaction that could not be rolled back ends the thread.
    if (db.inTransaction) throw error;
    return undefined;
  }
}

parentPort.on("message", (chains) => {
  if (chains !== "end") return parentPort.postMessage(answer(chains));
  db.close();
  parentPort.close();
});
parentPort.postMessage("ready");
