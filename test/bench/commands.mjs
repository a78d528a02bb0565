// Whole processes of the two commands.
import { cpSync, mkdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { atMost, bareNode, node, PRINT_PEAK, peakIn, ROOT, RSA, RSA_COMPILE, sideBySide } from "./measure.mjs";
import { chain, mesh, TOGGLE, writeSkill } from "./skills.mjs";

export async function emit(workspace) {
  const rsa = (...args) => node([RSA, ...args, "--workspace", workspace]);
  /** Starts a run. Each call of the result sends the next signal of a cycle, and throws if it is refused. */
  function cycle(skill, signals) {
    rsa("invoke", skill);
    let sent = 0;
    return () => {
      const [signal, payload] = signals[sent++ % signals.length];
      rsa("emit", skill, signal, "--payload", JSON.stringify(payload));
    };
  }
  writeSkill(workspace, TOGGLE);
  const templated = writeSkill(workspace, { ...TOGGLE, name: "templated" });
  mkdirSync(join(templated, "states"));
  const prompt = join(ROOT, "skills/ship-change/states/plan.md");
  for (const file of ["s0.md", "s1.md"]) cpSync(prompt, join(templated, "states", file));
  const plain = cycle("toggle", [["NEXT", { count: 1 }]]);
  const template = cycle("templated", [["NEXT", { count: 1 }]]);
  const works = {
    "Cold `rsa emit`, plain prompt": plain,
    "Cold `rsa emit`, template prompt": template,
    "Cold `rsa state`, plain prompt": () => rsa("state", "toggle"),
    "Cold `rsa state`, template prompt": () => rsa("state", "templated"),
  };
  const ms = await sideBySide({ bareNode, ...works }, { rounds: 31 });
  return Object.keys(works).map((work) => atMost(2.7, work, ms[work], "`node -e 0`", ms.bareNode));
}

export async function check() {
  const published = process.env.RSA_PUBLISHED_SKILLS;
  const skills = resolve(published || join(ROOT, "skills"));
  const args = [RSA_COMPILE, "--check", "--witnesses", "--format", "json", skills];
  const command = () => node(args, { exits: [0, 1] });
  const count = JSON.parse(command().stdout).skills.length;
  const which = published ? `${count} published skills` : `the ${count} in skills/ (RSA_PUBLISHED_SKILLS is not set)`;
  const results = join(ROOT, "node_modules/.cache/rsa-statecharts/checks");
  const anew = () => {
    rmSync(results, { recursive: true, force: true });
    command();
  };

  const ms = await sideBySide({ bareNode, anew, recalled: command }, { rounds: 15 });
  return [
    atMost(25, `\`rsa-compile --check\`, ${which}`, ms.anew, "`node -e 0`", ms.bareNode),

    atMost(5, "The same, with nothing changed", ms.recalled, "`node -e 0`", ms.bareNode),
  ];
}

const MOST_MEGABYTES = 400;

/** The whole process of `rsa-compile`, writing its files, on a chain and on a mesh of states. */
export async function scale(workspace) {
  const rows = [];
  for (const shape of [chain, mesh]) {
    let peak = 0;
    const [small, large] = [500, 5000].map((size) => {
      const dir = writeSkill(workspace, shape(size));
      let runs = 0;
      return () => {
        const { stderr } = node(["--import", PRINT_PEAK, RSA_COMPILE, dir, "--out", join(dir, `out-${runs++}`)]);
        peak = Math.max(peak, peakIn(stderr));
      };
    });
    const ms = await sideBySide({ small, large }, { rounds: 3, warmUp: 0 });
    const work = `\`rsa-compile\`, a ${shape.name} of 5,000 states`;
    const memory = { ours: `${Math.round(peak)} MB`, limit: `< ${MOST_MEGABYTES} MB`, met: peak < MOST_MEGABYTES };
    rows.push(atMost(12, work, ms.large, "500 states", ms.small), { work: `${work}, peak memory`, ...memory });
  }
  return rows;
}
