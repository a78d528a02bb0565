// Compiles a bundled skill and drives one run of it, in a scratch project that is deleted afterwards.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const project = mkdtempSync(join(tmpdir(), "rsa-demo-"));
const env = { ...process.env, RSA_DATABASE_URL: "", REACTIVE_JOB_ID: "" };
const LINES_SHOWN = 8;

function show(comment, command, args, expectedStatus = 0) {
  const typed = args.map((argument) => (argument.startsWith("{") ? `'${argument}'` : argument)).join(" ");
  console.log(`\n# ${comment}\n$ ${command} ${typed}`);
  const where = command === "rsa" ? ["--workspace", project] : [];
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [join(root, "dist/bin", `${command}.js`), ...args, ...where],
    { cwd: project, env, encoding: "utf8" },
  );
  const lines = (stderr + stdout).trim().split("\n").filter(Boolean);
  const isCut = args[0] !== "events" && lines.length > LINES_SHOWN;
  console.log((isCut ? [...lines.slice(0, LINES_SHOWN / 2), "…", ...lines.slice(-LINES_SHOWN / 2)] : lines).join("\n"));
  if (status !== expectedStatus) throw new Error(`${command} exited with ${status}`);
}

const emit = (comment, signal, payload, status) =>
  show(
    comment,
    "rsa",
    ["emit", "ship-change", signal, ...(payload ? ["--payload", JSON.stringify(payload)] : [])],
    status,
  );

const writeSum = (operator) => writeFileSync(join(project, "sum.cjs"), `module.exports = (a, b) => a ${operator} b;\n`);

try {
  cpSync(join(root, "skills/ship-change"), join(project, "skills/ship-change"), { recursive: true });
  writeFileSync(join(project, "package.json"), JSON.stringify({ scripts: { test: "node test.cjs" } }));
  writeFileSync(join(project, "test.cjs"), 'if (require("./sum.cjs")(2, 3) !== 5) process.exit(1);\n');
  writeSum("-");

  show("Compile the skill, and prove it sound.", "rsa-compile", ["skills/ship-change"]);
  show("Start a run.", "rsa", ["invoke", "ship-change", "--payload", '{"goal":"Make sum() add"}']);
  emit("Skipping ahead is refused.", "DELIVERED", { summary: "Trust me" }, 1);
  emit("The plan is ready.", "PLAN_READY", { plan: ["Change the operator"] });
  emit("The agent says that it is done.", "IMPLEMENTED");
  emit("A guard refuses a failed test run.", "TESTS_PASSED", { exit_code: 1 }, 1);
  emit("A false claim gets no further: the interpreter runs the tests itself.", "TESTS_PASSED", { exit_code: 0 });
  writeSum("+");
  emit("Now the code is mended.", "IMPLEMENTED");
  emit("This time the tests agree.", "TESTS_PASSED", { exit_code: 0 });
  emit("Deliver.", "DELIVERED", { summary: "sum() adds" });
  show("Every step is in the ledger, and replays to the same end.", "rsa", ["replay", "ship-change"]);
} finally {
  rmSync(project, { recursive: true, force: true });
}
