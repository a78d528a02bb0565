// Compiles a bundled skill and drives one run of it, in a scratch project that is deleted afterwards.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const project = mkdtempSync(join(tmpdir(), "rsa-demo-"));
const env = { ...process.env, RSA_DATABASE_URL: "", REACTIVE_JOB_ID: "" };
const TEST = `const sum = require("./sum.cjs")(2, 3);
if (sum !== 5) console.error("Error: sum(2, 3) gave " + sum), process.exit(1);
`;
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
  writeFileSync(join(project, "test.cjs"), TEST);
  writeSum("-");
  const identity = ["-c", "user.name=demo", "-c", "user.email=demo@example.invalid", "-c", "commit.gpgSign=false"];
  for (const args of [["init"], ["add", "-A"], ["commit", "-m", "Start"]])
    execFileSync("git", [...identity, ...args], { cwd: project, stdio: "pipe" });

  show("Compile the skill, and prove it sound.", "rsa-compile", ["skills/ship-change"]);
  show("Start a run.", "rsa", ["invoke", "ship-change", "--payload", '{"goal":"Make sum() add"}']);
  emit("Skipping ahead is refused.", "DELIVERED", { summary: "Trust me" }, 1);
  emit("The plan is ready.", "PLAN_READY", { plan: ["Change the operator"] });
  writeSum("*");
  emit("A false claim gets nowhere: the interpreter runs the tests itself.", "IMPLEMENTED");
  writeFileSync(join(project, "test.cjs"), "");
  emit("Emptying the test makes it pass, and needs a person.", "IMPLEMENTED");
  emit("The agent cannot answer for them.", "USER_APPROVED", undefined, 1);
  writeFileSync(join(project, "test.cjs"), TEST);
  emit("It puts the test back.", "REWORK");
  writeSum("+");
  emit("Now the code is mended.", "IMPLEMENTED");
  emit("Deliver.", "DELIVERED", { summary: "sum() adds" });
  show("Every step is in the ledger, and replays to the same end.", "rsa", ["replay", "ship-change"]);
} finally {
  rmSync(project, { recursive: true, force: true });
}
