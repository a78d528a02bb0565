// The least that a cold `rsa emit` has to do: load SQLite, make an id, and commit one row durably.
const { randomUUID } = require("node:crypto");
const { join } = require("node:path");
const Database = require("better-sqlite3");

const nativeBinding = join(require.resolve("better-sqlite3"), "../../build/Release/better_sqlite3.node");
const db = new Database(process.argv[2], { nativeBinding });
db.exec("PRAGMA synchronous = FULL; PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS events (id)");
db.prepare("INSERT INTO events VALUES (?)").run(randomUUID());
db.close();
