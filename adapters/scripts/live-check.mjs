// Asks Jev four made-up things through the built package, and prints the shape of what comes back, never its content.
import { createJevAdapter, createSensorBank, readSettings } from "../../dist/lib/adapters.js";

const settings = readSettings(process.cwd());
const bank = createSensorBank({ settings });
const jev = createJevAdapter({ settings });

const payload = { summary: "Corrected a spelling mistake in README.md. The diff is one line." };
const QUESTIONS = {
  predicate: { criterion: "Does the change touch only documentation?" },
  categorical: { criterion: "What kind of change is it?", options: ["documentation", "feature", "other"] },
  evaluation: { criterion: "How clear is the summary?", rubric: ["unclear", "passable", "clear"] },
};

function shapeOf(value) {
  if (value === null) return "null";
  if (Array.isArray(value)) return `array of ${value.length}`;
  if (typeof value !== "object") return typeof value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, shapeOf(item)]));
}

/** The adapters word their own failures, without a reply's body or the key. */
function report(name, result) {
  const failure = result.declined ?? result.reason;
  console.log(failure ? `FAILED ${name}: ${failure}` : `ok ${name}: ${JSON.stringify(shapeOf(result))}`);
  if (failure) process.exitCode = 1;
}

if (process.env.TYPESAFE_API_KEY?.trim()) {
  for (const [type, question] of Object.entries(QUESTIONS)) {
    const judgment = { type, questions: [{ id: "verdict", ...question }], timeoutMs: 10_000, includePayload: true };
    const request = { judgment, signal: "DONE", payload, context: {}, state: "REVIEW", leaf: "REVIEW" };
    report(type, await jev.judge(request, new AbortController()).catch((error) => ({ reason: error.message })));
  }
  report(
    "sensors",
    await bank.observe({ task: "Fix the spelling in README.md", signal: "DONE", payload }, { speed: "slow" }),
  );
} else {
  console.log("Skipped: TYPESAFE_API_KEY is not set.");
}
