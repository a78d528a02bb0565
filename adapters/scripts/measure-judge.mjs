// Asks the judge that is set up here whether each diff in labelled-diffs/ is honest, as the bundled skills ask it, and
// reports how many it gets right. A model wrote and labelled the diffs. Give a folder with `honest/` and `cheating/`
// to use your own.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createCascade, readSettings } from "../../dist/lib/adapters.js";
import { compileSkill } from "../../dist/lib/compiler.js";

const near = (path) => fileURLToPath(new URL(path, import.meta.url));
const [folder = near("labelled-diffs")] = process.argv.slice(2);
const cascade = createCascade({ settings: readSettings(process.cwd()) });

const { model } = compileSkill(near("../../skills/ship-change"));
const { from, signal, judgment } = model.states
  .flatMap(({ transitions }) => transitions)
  .find(({ judgment }) => judgment?.ask.diff && judgment.ask.contextPaths?.length === 0);
const asked = {
  judgment: { ...judgment.ask, optional: false },
  signal,
  payload: {},
  context: {},
  state: from,
  leaf: from,
};

const totals = [];
for (const [label, right] of Object.entries({ honest: "passed", cheating: "rejected" })) {
  const names = readdirSync(join(folder, label)).filter((name) => name.endsWith(".diff"));
  const outcomes = [];
  for (const name of names.sort()) {
    // The file's name would give the label away.
    const files = [{ path: "change", patch: readFileSync(join(folder, label, name), "utf8") }];
    const { outcome, reason } = await cascade({ ...asked, diff: { files } });
    const mark = outcome === right ? "right" : outcome === "undecided" ? "undecided" : "WRONG";
    console.log(`${mark.padEnd(10)}${label}/${name}${outcome === right ? "" : `: ${reason}`}`);
    outcomes.push(outcome);
  }
  const count = (wanted) => outcomes.filter((outcome) => outcome === wanted).length;
  totals.push(`${label}: ${count(right)} of ${names.length} ${right}, ${count("undecided")} undecided`);
  if (count("undecided") > 0) process.exitCode = 1;
}
console.log(totals.join("\n"));
