// Installs whatever a fresh clone lacks, then runs the turbo tasks it is given. It uses only what comes with Node.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
// A global installation from a git URL builds here, and its options would have npm install our tools globally too.
const GLOBAL_OPTIONS = /^npm_config_(global|location|prefix|install_links)$/i;
const inherited = Object.entries(process.env).filter(([name]) => !GLOBAL_OPTIONS.test(name));
const env = { ...Object.fromEntries(inherited), TURBO_TELEMETRY_DISABLED: "1" };
const tasks = process.argv.slice(2).filter((argument) => argument !== "--with-sqlite");

function node(...args) {
  const { status } = spawnSync(process.execPath, args, { cwd: root, env, stdio: "inherit" });
  if (status !== 0) process.exit(status ?? 1);
}

const npm = (...args) => node(process.env.npm_execpath, ...args);

const { dependencies, devDependencies } = createRequire(import.meta.url)("../package.json");
const isInstalled = (name) => existsSync(`${root}node_modules/${name}`);
// `npm ci` would delete a SQLite that is compiled already.
if (!Object.keys({ ...dependencies, ...devDependencies }).every(isInstalled))
  npm(isInstalled("turbo") ? "install" : "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund");

const opensSqlite = () =>
  spawnSync(process.execPath, ["-e", 'require("better-sqlite3")(":memory:")'], { cwd: root }).status === 0;
if (process.argv.includes("--with-sqlite") && !opensSqlite()) {
  console.error("Building better-sqlite3. Where no binary can be downloaded, that takes a few minutes, once.");
  npm("rebuild", "better-sqlite3", "--ignore-scripts=false");
}

if (tasks.length === 0) process.exit(0);

// Its output goes to stderr, since `npm pack --json` runs this too.
const turbo = createRequire(import.meta.url).resolve("turbo/bin/turbo");
const stdout = tasks.includes("bundle") ? 2 : 1;
const run = spawnSync(process.execPath, [turbo, "run", ...tasks], { cwd: root, env, stdio: ["inherit", stdout, 2] });
process.exit(run.status ?? 1);
