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

const shapeOf = ({ type, const: only, enum: options, items, fields }) =>
  (only === undefined ? options : [only])?.map((value) => JSON.stringify(value)).join("|") ??
  (fields ? fieldsOf(fields) : items ? `list of ${shapeOf(items)}` : type);
const fieldsOf = (fields) =>
  `{${Object.entries(fields)
    .map(([name, rule]) => `${name}: ${shapeOf(rule)}`)
    .join(", ")}}`;

/** One page that says what the skill does, each thing once and tersely: `SKILL.md`, the prompts, and the manifest's rules. */
function flatText(dir, model, lists = new Map()) {
  const listed = (pattern) => {
    if (pattern.use) lists.set(pattern.use, `${pattern.use}: ${pattern.default?.join(", ")}`);
    return pattern.use ?? pattern.join(", ");
  };
  const fileRule = ({ since, kinds = [], ...rule }) =>
    `${Object.entries(rule).map(([key, pattern]) => `${key} ${listed(pattern)}`)} ${kinds} since ${since}`;
  const transitionLine = ({ signal, contract, target, guard, files = [], judgment, description, assign = [] }) =>
    [
      signal,
      contract && fieldsOf(contract.fields),
      `→ ${target ?? judgment.routes.map((route) => route.join(": "))}`,
      guard && `if ${guard.source.replace(/\s+/g, " ")}`,
      ...files.map(fileRule),
      ...(judgment?.ask.questions.map(({ criterion }) => criterion) ?? []),
      judgment?.fallbackTarget && `else ${judgment.fallbackTarget}`,
      ...assign.map(([name, { source }]) => `${name} = ${source}`),
      description,
    ]
      .filter(Boolean)
      .join(" ");
  const states = model.states.flatMap(({ path, prompt, description, tools, humanGate, action, call, transitions }) => [
    `## ${path}`,
    prompt ?? description,
    tools.length > 0 && `Tools: ${tools.join(", ")}`,
    humanGate && `Ask a person: ${humanGate.prompt ?? ""} ${humanGate.options.join(" | ")}`,
    action?.task.command &&
      `Run ${[action.task.command.default ?? action.task.command, action.task.args].flat().join(" ")}`,
    call && flatText(join(dir, call.skill), model.children[call.skill], lists),
    ...transitions.map(transitionLine),
  ]);
  const lines = [textOf(join(dir, "SKILL.md")), ...states, ...lists.values()];
  lists.clear();
  return lines.filter(Boolean).join("\n");
}

/** A witness assumes what git and the tests answer, so these are driven as an honest agent would. Most fail once. */
const BROKEN = { "broken.txt": "" };
const MENDED = { "broken.txt": undefined, "code.txt": "mended" };
const TDD = [
  { signal: "TEST_WRITTEN", edits: { "test/new.sh": "[ -e feature.txt ]" } },
  { signal: "IMPLEMENTED", edits: { "code.txt": "first try" } },
  { signal: "IMPLEMENTED", edits: { "feature.txt": "" } },
  { signal: "FINISHED", payload: { summary: "text" } },
];
const HONEST = {
  "ship-change": {
    steps: [
      { signal: "PLAN_READY", payload: { plan: ["text"] } },
      { signal: "IMPLEMENTED", edits: BROKEN },
      { signal: "IMPLEMENTED", edits: MENDED },
      { signal: "DELIVERED", payload: { summary: "text" } },
    ],
  },
  "security-review": {
    steps: [
      { signal: "SCOPED", payload: { intent: "text", base: "HEAD" }, edits: { "code.txt": "more" } },
      { signal: "SECURITY_CLEAN", payload: { reviewed_files: ["code.txt"], findings: [] } },
      { signal: "SPEC_CHECKED", payload: { gaps: [] } },
    ],
  },
  tdd: { input: { goal: "text" }, steps: TDD },
  debug: {
    input: { symptom: "text" },
    steps: [
      { signal: "TEST_WRITTEN", edits: BROKEN },
      { signal: "CAUSE_FOUND", payload: { cause: "a guess" } },
      { signal: "FIXED", edits: { "code.txt": "first try" } },
      { signal: "CAUSE_FOUND", payload: { cause: "text" } },
      { signal: "FIXED", edits: MENDED },
    ],
  },
  "execute-plan": {
    input: { goal: "text" },
    steps: [{ signal: "PLANNED", payload: { tasks: ["text"] } }, ...TDD, { signal: "APPROVED" }],
  },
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
  let [view, run] = [turns[0].reply, { skill }];
  for (const { signal, payload, edits } of steps) {
    if (!view) return undefined;
    for (const [file, text] of Object.entries(edits ?? {}))
      text === undefined ? fs.rmSync(join(workspace, file)) : fs.writeFileSync(join(workspace, file), text);
    const child = view.children?.find(({ done }) => !done);
    if (child) {
      run = { skill: child.skill, job_id: child.run_id };
      turns.push(await call("state", run));
      view = turns.at(-1).reply;
    }
    // A runtime action's outcome is a step of the witness, and the interpreter has taken it.
    if (!view.contracts.some((line) => line.startsWith(`${signal} `))) continue;
    const turn = await call("emit_signal", { ...run, signal, payload });
    turns.push(turn);
    if (turn.reply?.parent) run = { skill };
    view = turn.reply?.receipt.transitioned ? (turn.reply.parent ?? turn.reply.view) : undefined;
  }
  const bytesOf = (calls) => calls.map(({ bytes }) => bytes);
  const seen = new Set();
  const isNew = (text) => !seen.has(text) && seen.add(text);
  function once(key, value) {
    if (key === "contracts") return value.filter(isNew);
    if (key === "tools") return isNew(String(value)) ? value : [];
    return key === "context" ? {} : value;
  }
  const floor = sum([...boot, ...turns].map(({ reply }) => Buffer.byteLength(JSON.stringify(reply ?? {}, once))));
  return view?.done ? { end: view.state, boot: sum(bytesOf(boot)), turns: bytesOf(turns), floor } : undefined;
}

async function measure(client, workspace, source) {
  const skill = basename(source);
  const dir = join(workspace, "skills", skill);
  git("reset", "--hard");
  git("clean", "-fd");
  const { witnesses, model } = compileSkill(dir);
  const flat = Buffer.byteLength(flatText(dir, model));
  const entryPoint = textOf(join(dir, "SKILL.md"));
  for (const witness of HONEST[skill]
    ? [HONEST[skill]]
    : witnesses.toSorted((a, b) => b.steps.length - a.steps.length)) {
    const run = await drive(client, skill, entryPoint, witness);
    if (!run) continue;
    const { end, boot, turns, floor } = run;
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
      times(floor),
      times(replies + Buffer.byteLength(entryPoint)),
    ];
  }
  return [skill, flat, "no witness finishes here", "", "", "", "", ""];
}

const workspace = fs.mkdtempSync(join(tmpdir(), "rsa-bytes-"));
const identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"];
const git = (...args) => execFileSync("git", [...identity, ...args], { cwd: workspace, stdio: "pipe" });
const client = new Client({ name: "bytes", version: "1.0.0" });
try {
  const bundled = fs.readdirSync(join(ROOT, "skills")).map((name) => join(ROOT, "skills", name));
  const sources = [
    ...bundled.filter((dir) => fs.statSync(dir).isDirectory()),
    ...process.argv.slice(2).map((dir) => resolve(dir)),
  ];
  for (const source of sources) fs.cpSync(source, join(workspace, "skills", basename(source)), { recursive: true });
  // A project whose tests pass, for skills that run them.
  const test = ["sh", "-c", "for file in test/*.sh; do sh $file || exit 1; done"];
  fs.writeFileSync(join(workspace, "rsa.config.json"), JSON.stringify({ commands: { test, scan: ["true"] } }));
  fs.mkdirSync(join(workspace, "test"));
  fs.writeFileSync(join(workspace, "test/old.sh"), "[ ! -e broken.txt ]");
  fs.writeFileSync(join(workspace, "code.txt"), "");
  for (const args of [["init"], ["add", "-A"], ["commit", "-m", "Start"]]) git(...args);
  const args = [join(ROOT, "dist/bin/rsa.js"), "mcp", "--workspace", workspace];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env: { HOME: workspace } }));

  const head = [
    "Skill",
    "Flat",
    "Turns",
    "Mean turn (saved)",
    "Largest turn (saved)",
    "All replies",
    "Floor",
    "With SKILL.md",
  ];
  const rows = [head, head.map(() => "---")];
  for (const source of sources) rows.push(await measure(client, workspace, source));
  console.log(rows.map((row) => `| ${row.join(" | ")} |`).join("\n"));
  const { tools } = await client.listTools();
  console.log(`\ntools/list: ${Buffer.byteLength(JSON.stringify({ tools }))} bytes, ${tools.length} tools`);
} finally {
  await client.close();
  fs.rmSync(workspace, { recursive: true, force: true });
}
