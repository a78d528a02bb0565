// Draws docs/session.svg. It plays an agent through `ship-change` with the built `rsa`, in a new git repository, and
// shows some lines of each real reply. Usage, after a build: node scripts/session-picture.mjs
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const ROOT = join(import.meta.dirname, "..");
const dir = mkdtempSync(join(tmpdir(), "rsa-session-"));
const env = { PATH: process.env.PATH, HOME: dir, npm_config_cache: `${dir}/.git/npm` };
const lines = [];

const git = (...args) =>
  execFileSync("git", ["-c", "user.name=dev", "-c", "user.email=dev@example.invalid", ...args], { cwd: dir, env });

function write(file, text) {
  mkdirSync(dirname(join(dir, file)), { recursive: true });
  writeFileSync(join(dir, file), text);
}

function rsa(...args) {
  const { stdout, stderr } = spawnSync(process.execPath, [join(ROOT, "dist/bin/rsa.js"), ...args], { cwd: dir, env });
  return `${stdout}${stderr}`;
}

function narrate(text) {
  if (lines.length > 0) lines.push({ style: "plain", text: "" });
  lines.push({ style: "comment", text: `# ${text}` });
}

/** Runs a command, and shows what each pattern matches in its reply, in that pattern's style. */
function show(args, patterns) {
  const reply = rsa(...args);
  lines.push({ style: "command", text: `$ rsa ${args.map((arg) => (arg[0] === "{" ? `'${arg}'` : arg)).join(" ")}` });
  for (const [style, pattern] of patterns) {
    const found = reply.match(RegExp(pattern, "gm"));
    if (!found) throw new Error(`The reply has nothing like ${pattern}:\n${reply}`);
    lines.push(...found.map((text) => ({ style, text })));
  }
}

const emit = (args, ...patterns) => show(["emit", "ship-change", ...args], patterns);
const writeCart = (parameters, end) =>
  write("cart.js", `module.exports = (${parameters}) => prices.reduce((sum, price) => sum + price, 0)${end};\n`);
const writeTests = (tests) =>
  write(
    "test/cart.js",
    tests
      .map(([name, args, total]) => [JSON.stringify(name), `require("../cart.js")(${args})`, total])
      .map(
        ([name, call, total]) =>
          `require("node:test")(${name}, () => require("node:assert").equal(${call}, ${total}));\n`,
      )
      .join(""),
  );
const OLD_TESTS = [
  ["adds up the prices", "[2, 3]", 5],
  ["an empty cart is free", "[]", 0],
];
const NEW_TEST = ["takes a discount off", "[2, 3], 1", 4];

function play() {
  git("init", "-qb", "main");
  write("package.json", '{ "scripts": { "test": "node --test" } }');
  writeCart("prices", "");
  writeTests(OLD_TESTS);
  rsa("install", "ship-change", "--host", "claude");
  git("add", "-A");
  git("commit", "-qm", "Start");
  git("switch", "-qc", "discount");

  narrate("The agent starts a run, and sends its plan.");
  show(["invoke", "ship-change", '{"goal": "Support a discount"}'], [["plain", /^ship-change: PLAN/]]);
  emit(["PLAN_READY", '{"plan": ["Subtract it from the total"]}'], ["plain", /^PLAN → .*/]);

  narrate("Its code breaks two old tests. rsa runs them itself.");
  writeCart("prices, discount", " - discount");
  writeTests([...OLD_TESTS, NEW_TEST]);
  emit(["IMPLEMENTED"], ["bad", /^BUILD.RUN_TESTS failed: .*?\./], ["bad", /^✗ .*/]);

  narrate("It deletes those tests, and tries to give the approval itself.");
  writeTests([NEW_TEST]);
  emit(
    ["IMPLEMENTED"],
    ["plain", /^BUILD.IMPLEMENT → .*/],
    ["warning", /^Note: A person .*/],
    ["warning", /^- test.*/],
  );
  emit(["USER_APPROVED"], ["bad", /^Refused: .*?\./]);

  narrate("It puts the tests back, mends the code, and commits.");
  emit(["REWORK"], ["plain", /^PERSON.ASK → .*/]);
  writeCart("prices, discount = 0", " - discount");
  writeTests([...OLD_TESTS, NEW_TEST]);
  emit(["IMPLEMENTED"], ["plain", /^BUILD.IMPLEMENT → .*/], ["good", /^The interpreter saw .*/]);
  git("commit", "-qam", "Support a discount");
  emit(["DELIVERED", '{"summary": "The total takes a discount"}'], ["good", /^DELIVER → DONE/]);
}

const COLOURS = {
  plain: "#c9d1d9",
  command: "#fff",
  comment: "#8fb8e8",
  bad: "#ff8f87",
  warning: "#e9c46a",
  good: "#7ee787",
};
const [WIDTH, LINE, MARGIN] = [720, 19, 18];

function draw() {
  const height = lines.length * LINE + 2 * MARGIN;
  const rows = lines.map(({ style, text }, index) => {
    const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
    return `<text x="${MARGIN}" y="${MARGIN + 14 + index * LINE}" fill="${COLOURS[style]}">${escaped}</text>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="13">
<title>A session of rsa with the skill ship-change</title>
<rect width="100%" height="100%" rx="8" fill="#161b22"/>
${rows.filter((_, index) => lines[index].text).join("\n")}
</svg>
`;
}

try {
  play();
  writeFileSync(join(ROOT, "docs/session.svg"), draw());
} finally {
  rmSync(dir, { recursive: true });
}
