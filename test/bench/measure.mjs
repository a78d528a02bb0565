import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const RSA = `${ROOT}dist/bin/rsa.js`;
export const RSA_COMPILE = `${ROOT}dist/bin/rsa-compile.js`;

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/**
 * The median milliseconds of each piece of work. Each round runs them all, starting with a different one,
 * so that a busy moment falls on every side alike. Warm-up rounds are not counted.
 */
export async function sideBySide(works, { rounds, warmUp = 1, per = 1 }) {
  const sides = Object.entries(works).map(([name, work]) => ({ name, work, spent: [] }));
  for (let round = 0; round < warmUp + rounds; round++) {
    const first = round % sides.length;
    for (const { work, spent } of [...sides.slice(first), ...sides.slice(0, first)]) {
      const start = performance.now();
      await work();
      if (round >= warmUp) spent.push((performance.now() - start) / per);
    }
  }
  return Object.fromEntries(sides.map(({ name, spent }) => [name, median(spent)]));
}

export const times = (count, work) => Promise.all(Array.from({ length: count }, (_, index) => work(index)));

/** `total` steps, shared among callers who each wait for one reply before they send the next. */
export const atOnce = (callers, total, step) => () =>
  times(callers, async (caller) => {
    for (let count = 0; count < total / callers; count++) await step(count, caller);
  });

/** Runs Node to its end, and throws unless its exit code is one of `exits`. */
export function node(args, { cwd, input, exits = [0] } = {}) {
  // Extra certificates slow every start of Node, which would flatter the ratios.
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };
  const result = spawnSync(process.execPath, args, { cwd, input, env, encoding: "utf8", maxBuffer: 2 ** 28 });
  if (exits.includes(result.status)) return result;
  throw new Error(`node ${args.join(" ")} gave ${result.status}:\n${result.stdout.slice(0, 2000)}${result.stderr}`);
}

/** For `node --import`. `peakIn` reads the megabytes from what it prints. */
export const PRINT_PEAK =
  'data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))';
export const peakIn = (stderr) => (Number(stderr.trim().split("\n").at(-1)) * 1024) / 1e6;

export const bareNode = () => node(["-e", "0"]);

const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const time = (ms) => (ms < 1 ? `${digits.format(ms * 1000)} µs` : `${digits.format(ms)} ms`);

/** A row of the table, for a time that may be at most `limit` times the baseline's. */
export function atMost(limit, work, ours, baselineName, baseline) {
  const ratio = ours / baseline;
  const figures = { ours: time(ours), baseline: `${time(baseline)}, ${baselineName}` };
  return { work, ...figures, ratio: `${digits.format(ratio)}×`, limit: `≤ ${limit}×`, met: ratio <= limit };
}

/** A row for a time that must be at least `factor` times shorter than the baseline's. */
export function fasterBy(factor, work, ours, baselineName, baseline) {
  const ratio = `${digits.format(baseline / ours)}× faster`;
  return { ...atMost(1 / factor, work, ours, baselineName, baseline), ratio, limit: `≥ ${factor}× faster` };
}
