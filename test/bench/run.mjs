// npm run bench [-- NAME...]. Where .ci/run has compiled SQLite, it is slow: run `npm rebuild better-sqlite3` first.
// Each benchmark's method is in docs/performance.md, or else in its own comments.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { ROOT } from "./measure.mjs";

/** Each benchmark is a function of that name, from an empty folder to rows. */
const MODULES = {
  emit: "./commands.mjs",
  hook: "./hooks.mjs",
  step: "./runs.mjs",
  together: "./load.mjs",
  langgraph: "./load.mjs",
  callers: "./load.mjs",
  lengthy: "./load.mjs",
  machine: "./generated.mjs",
  check: "./commands.mjs",
  scale: "./commands.mjs",
  counters: "./checker.mjs",
  growth: "./checker.mjs",
  cascade: "./cascade.mjs",
  types: "./generated.mjs",
  resume: "./runs.mjs",
  history: "./histories.mjs",
  find: "./finding.mjs",
  files: "./files.mjs",
  verify: "./verify.mjs",
  tests: "./tests.mjs",
  tick: "./flow.mjs",
  retries: "./flow.mjs",
  call: "./flow.mjs",
};
const NAMES = [...Object.keys(MODULES), "survey"];

const wanted = process.argv.length > 2 ? process.argv.slice(2) : NAMES;
const unknown = wanted.find((name) => !NAMES.includes(name));
if (unknown !== undefined) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${NAMES.join(", ")}.`);
  process.exit(2);
}

// These would send a run, a judgment or a trace to another machine.
for (const name of Object.keys(process.env)) {
  if (/^(RSA_DATABASE_URL$|TYPESAFE_|RSA_JUDGE_|LANGCHAIN_|LANGSMITH_)/.test(name)) delete process.env[name];
}

const printRow = (cells) => console.log(`| ${cells.join(" | ")} |`);
const HEAD = ["Name", "Work", "Ours", "Baseline", "Ratio", "Limit", "Met"];

async function measure(name) {
  const workspace = mkdtempSync(join(tmpdir(), "rsa-bench-"));
  try {
    if (name === "survey") return (await (await import("./survey.mjs")).survey(workspace)).forEach(printRow);
    const rows = await (await import(MODULES[name]))[name](workspace);
    for (const { work, ours, baseline = "", ratio = "", limit, met } of rows) {
      printRow([`\`${name}\``, work, ours, baseline, ratio, limit, met ? "yes" : "**no**"]);
    }
  } finally {
    rmSync(workspace, { recursive: true, force: true });
  }
}

function measureAll() {
  // What an earlier command left in the code cache may not be what these calls run.
  rmSync(join(ROOT, "node_modules/.cache/rsa-statecharts"), { recursive: true, force: true });
  console.log(`Node ${process.version}, ${availableParallelism()} × ${cpus()[0]?.model}, load ${loadavg()[0]}\n`);
  printRow(HEAD);
  printRow(HEAD.map(() => "---"));
  // A process for each, since a large one is slow to start another, which would flatter a ratio to `node -e 0`.
  const options = { env: { ...process.env, RSA_BENCH_ROWS_ONLY: "1" }, stdio: "inherit" };
  for (const name of wanted.filter((one) => one in MODULES))
    execFileSync(process.execPath, [import.meta.filename, name], options);
  if (!wanted.includes("survey")) return;
  console.log();
  execFileSync(process.execPath, [import.meta.filename, "survey"], options);
}

if (process.env.RSA_BENCH_ROWS_ONLY) await measure(wanted[0]);
else measureAll();
