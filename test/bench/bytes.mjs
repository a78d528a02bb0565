// The bytes that an agent receives over MCP, against the flat skill. After a build:
//   node test/bench/bytes.mjs [SKILL_FOLDER...]
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { compileSkill } from "../../dist/lib/compiler.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const textOf = (file) => (fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "");

/** `SKILL.md` and every prompt file. */
function flatBytes(dir, inputs) {
  const files = new Set([join(dir, "SKILL.md"), ...inputs.filter((file) => file.endsWith(".md"))]);
  return sum([...files].map((file) => Buffer.byteLength(textOf(file))));
}

/** A witness assumes what git answers, so these two are driven as an honest agent would. */
const HONEST = {
  "ship-change": [
    { signal: "PLAN_READY", payload: { plan: ["text"] } },
    { signal: "IMPLEMENTED", edits: true },
    { signal: "DELIVERED", payload: { summary: "text" } },
  ],
  "security-review": [
    { signal: "SCOPED", payload: { intent: "text", base: "HEAD" }, edits: true },
    { signal: "SECURITY_CLEAN", payload: { reviewed_files: ["code.txt"], findings: [] } },
    { signal: "SPEC_CHECKED", payload: { gaps: [] } },
  ],
};

/** Follows a witness as the bootloader has an agent do. Undefined unless each signal is taken and the run finishes. */
async function drive(client, skill, entryPoint, { input, steps }) {
  async function call(name, args) {
    const { content, isError } = await client.callTool({ name: `reactive_${name}`, arguments: args });
    return { bytes: Buffer.byteLength(content[0].text), reply: isError ? undefined : JSON.parse(content[0].text) };
  }
  const boot = [await call("bootloader", { skill_name: skill })];
  if (entryPoint.includes("reactive_context_prepare"))
    boot.push(await call("context_prepare", { user_message: `Use ${skill}.` }));
  if (boot[0].reply?.instructions.includes("reactive_capabilities")) boot.push(await call("capabilities", {}));

  const turns = [await call("invoke_skill", { skill, payload: input })];
  let view = turns[0].reply;
  for (const { signal, payload, edits } of steps) {
    if (!view) return undefined;
    if (edits) fs.appendFileSync(join(workspace, "code.txt"), "more");
    // A runtime action's outcome is a step of the witness, and the interpreter has taken it.
    if (!view.contracts.some((line) => line.startsWith(`${signal} `))) continue;
    const turn = await call("emit_signal", { skill, signal, payload });
    turns.push(turn);
    view = turn.reply?.receipt.transitioned ? turn.reply.view : undefined;
  }
  const bytesOf = (calls) => calls.map(({ bytes }) => bytes);
  return view?.done ? { end: view.state, boot: sum(bytesOf(boot)), turns: bytesOf(turns) } : undefined;
}

async function measure(client, workspace, source) {
  const skill = basename(source);
  const dir = join(workspace, "skills", skill);
  fs.rmSync(dir, { recursive: true, force: true });
  fs.cpSync(source, dir, { recursive: true });
  const { witnesses, inputs } = compileSkill(dir);
  const flat = flatBytes(dir, inputs);
  const entryPoint = textOf(join(dir, "SKILL.md"));
  for (const witness of HONEST[skill]
    ? [{ steps: HONEST[skill] }]
    : witnesses.toSorted((a, b) => b.steps.length - a.steps.length)) {
    const run = await drive(client, skill, entryPoint, witness);
    if (!run) continue;
    const { end, boot, turns } = run;
    const saved = (bytes) => `${Math.round(bytes)} (${Math.round(100 * (1 - bytes / flat))}%)`;
    const times = (bytes) => `${bytes} (${(bytes / flat).toFixed(2)}×)`;
    const replies = boot + sum(turns);
    const views = [saved(sum(turns) / turns.length), saved(Math.max(...turns))];
    return [
      skill,
      flat,
      `${turns.length}, to ${end}`,
      ...views,
      times(replies),
      times(replies + Buffer.byteLength(entryPoint)),
    ];
  }
  return [skill, flat, "no witness finishes here", "", "", "", ""];
}

const workspace = fs.mkdtempSync(join(tmpdir(), "rsa-bytes-"));
const client = new Client({ name: "bytes", version: "1.0.0" });
try {
  // A project whose tests pass, for skills that run them.
  fs.writeFileSync(join(workspace, "package.json"), JSON.stringify({ scripts: { test: "exit 0" } }));
  fs.writeFileSync(join(workspace, "rsa.config.json"), JSON.stringify({ commands: { scan: ["true"] } }));
  for (const file of ["code.txt", "test.txt"]) fs.writeFileSync(join(workspace, file), "");
  const identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"];
  for (const args of [["init"], ["add", "-A"], ["commit", "-m", "Start"]])
    execFileSync("git", [...identity, ...args], { cwd: workspace, stdio: "pipe" });
  const args = [join(ROOT, "dist/bin/rsa.js"), "mcp", "--workspace", workspace];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env: { HOME: workspace } }));
  const bundled = fs.readdirSync(join(ROOT, "skills")).map((name) => join(ROOT, "skills", name));
  const sources = [
    ...bundled.filter((dir) => fs.statSync(dir).isDirectory()),
    ...process.argv.slice(2).map((dir) => resolve(dir)),
  ];

  const head = ["Skill", "Flat", "Turns", "Mean turn (saved)", "Largest turn (saved)", "All replies", "With SKILL.md"];
  const rows = [head, head.map(() => "---")];
  for (const source of sources) rows.push(await measure(client, workspace, source));
  console.log(rows.map((row) => `| ${row.join(" | ")} |`).join("\n"));
  const { tools } = await client.listTools();
  console.log(`\ntools/list: ${Buffer.byteLength(JSON.stringify({ tools }))} bytes, ${tools.length} tools`);
} finally {
  await client.close();
  fs.rmSync(workspace, { recursive: true, force: true });
}
