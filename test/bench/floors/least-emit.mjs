// The libraries' share of a cold `rsa emit`: read the command line, step a machine, commit one row, and render a template.
import { readFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import Handlebars from "handlebars";
import { createMachine, transition } from "xstate";

const [modules, file, template] = new Command().argument("<paths...>").parse().args;
const machine = createMachine({ initial: "S0", states: { S0: { on: { NEXT: "S1" } }, S1: {} } });
const [{ value }] = transition(machine, machine.resolveState({ value: "S0" }), { type: "NEXT" });

// The launcher gives `requireCached`.
const Database = requireCached(join(modules, "better-sqlite3/lib/index.js"));
const db = new Database(file, { nativeBinding: join(modules, "better-sqlite3/build/Release/better_sqlite3.node") });
db.exec("PRAGMA synchronous = FULL; PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS events (id, state)");
db.prepare("INSERT INTO events VALUES (?, ?)").run(Math.random(), value);
db.close();
writeSync(1, Handlebars.compile(readFileSync(template, "utf8"))({}));
