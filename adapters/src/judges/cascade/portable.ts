import { isScripted, unreviewedRuling } from "@rsa/compiler/machine";
import {
  type AdapterDeclined,
  describeThreshold,
  getOrMake,
  type Judgment,
  type JudgmentAdapter,
  type JudgmentRequest,
  RsaError,
  type Ruling,
  weigh,
} from "@rsa/schemas";
import { resolveSettings } from "../../settings-rules.ts";
import { describeFault } from "../fault.ts";
import type { Attempt } from "./attempt.ts";
import { partsOf, ruleOnParts } from "./parts.ts";
import { ruleByScript, scriptAdapter } from "./script.ts";
import type { BuiltIn, Cascade, PortableCascadeOptions, Prepare, RunCascade } from "./types.ts";

function register(adapters: JudgmentAdapter[], { prepareOf }: BuiltIn): Map<string, Prepare> {
  const registered = new Map<string, Prepare>();
  for (const adapter of adapters.filter((one) => one !== scriptAdapter)) {
    if (typeof adapter?.name !== "string" || typeof adapter.judge !== "function") {
      throw new RsaError("bad-adapter", "An adapter needs a `name` and a `judge(request, { signal })` function.");
    }
    if (registered.has(adapter.name)) {
      throw new RsaError("bad-adapter", `Two adapters are named ${adapter.name}. Rename one.`);
    }
    const inOneStep: Prepare = async (request) => async (signal) => adapter.judge(request, { signal });
    registered.set(adapter.name, prepareOf?.(adapter) ?? inOneStep);
  }
  return registered;
}

/** Adds the judge's own words to a ruling that is no pass, since whoever is sent back has to know what to mend. */
function explained(ruling: Ruling): Ruling {
  const said = ruling.provenance?.explanation;
  return ruling.outcome === "passed" || typeof said !== "string"
    ? ruling
    : { ...ruling, reason: `${ruling.reason} It says: ${JSON.stringify(said)}` };
}

/** Creates the cascade from parts that need neither Node nor a vendor's SDK. */
export function createPortableCascade(builtIn: BuiltIn, options: PortableCascadeOptions): RunCascade {
  const settings = resolveSettings(options.settings);
  const adapters = new Map([...Object.entries(builtIn.adapters), ...register(options.adapters ?? [], builtIn)]);
  const answererOf = (name: string): string => builtIn.answererOf?.(name) ?? name;
  const isUnset = (name: string): boolean => builtIn.answererOf !== undefined && builtIn.answererOf(name) === undefined;
  const lacksJudge = ({ adapter, fallbackAdapter }: Judgment): boolean =>
    isUnset(adapter) && (isUnset(fallbackAdapter) || fallbackAdapter === scriptAdapter.name);
  const samples = (name: string): boolean => {
    const own = options.adapters?.find((adapter) => adapter.name === name);
    return own ? own.samples === true : Object.hasOwn(builtIn.adapters, name) && builtIn.samples?.(name) === true;
  };
  const attempts = new Map<string, Attempt>();

  async function attemptOf(name: string): Promise<Attempt> {
    // Cockatiel is slow to load, and neither Script nor a keyless Jev needs it.
    const { createAttempt } = await import("./attempt.ts");
    return getOrMake(attempts, name, () => createAttempt(name, settings, options.shared));
  }

  async function rule(request: JudgmentRequest, deadline: number, signal?: AbortSignal): Promise<Ruling> {
    const { judgment } = request;
    const adapter = answererOf(judgment.adapter);
    const fallbackAdapter = answererOf(judgment.fallbackAdapter);

    const fallbacks: NonNullable<Ruling["fallbacks"]> = [];
    const failures: string[] = [];

    function withHistory(ruling: Ruling): Ruling {
      return { ...ruling, reason: [...failures, ruling.reason].join(" "), ...(fallbacks.length > 0 && { fallbacks }) };
    }

    async function ask(name: string): Promise<Ruling | AdapterDeclined> {
      const prepare = adapters.get(name);
      if (!prepare && name === scriptAdapter.name) return ruleByScript(request);
      if (!prepare) return { declined: "no adapter has that name (register it in `adapters`, or mend the judgment)" };
      const call = await prepare(request);
      if ("declined" in call) return call;

      const attempt = await attemptOf(name);
      let why = `the total timeout of ${judgment.totalTimeoutMs} ms is spent`;
      for (let tries = 0; tries < judgment.attemptsPerAdapter; tries++) {
        const allowedMs = Math.max(judgment.timeoutMs, call.leastTimeoutMs ?? 0);
        const timeoutMs = Math.min(allowedMs, Math.floor(deadline - performance.now()));
        if (timeoutMs <= 0) break;
        const outcome = await attempt(call, judgment, timeoutMs, signal);
        if ("declined" in outcome) return outcome;
        if ("answers" in outcome) return explained({ ...weigh(judgment, outcome.answers, name), ...outcome });
        why = outcome.failed;
        if (outcome.tripped) {
          const reason = `The breaker of ${name} opened for ${settings.breakerCooldownMs} ms: ${why}.`;
          fallbacks.push({ adapter: name, reason });
        }
        if (outcome.tripped || outcome.final) break;
      }
      return { declined: why };
    }

    for (const name of new Set([adapter, fallbackAdapter])) {
      if (failures[0])
        fallbacks.push({
          reason: failures[0],
          adapter,
          fallbackAdapter,
          ...(isUnset(judgment.adapter) && { noJudge: true }),
        });
      signal?.throwIfAborted();
      const result = await ask(name).catch((error: unknown) => ({ declined: describeFault(error) }));
      signal?.throwIfAborted();
      if ("outcome" in result) return withHistory(result);
      failures.push(`${name} could not decide: ${result.declined}.`);
    }
    return withHistory({ outcome: "undecided", adapter, reason: `A pass needs ${describeThreshold(judgment)}.` });
  }

  const cascade: Cascade = async (request, { signal } = {}) => {
    const { judgment } = request;
    const deadline = performance.now() + (judgment.totalTimeoutMs ?? Infinity);
    if (judgment.optional && lacksJudge(judgment)) return unreviewedRuling();
    if (!judgment.diff || isScripted(judgment) || lacksJudge(judgment)) return rule(request, deadline, signal);
    const adapter = answererOf(judgment.adapter);
    const parts = partsOf(request, settings);
    // The script is not asked instead, or a large enough diff would get round the judge.
    if ("declined" in parts)
      return { outcome: "undecided", adapter, reason: `${adapter} could not decide: ${parts.declined}.` };
    return ruleOnParts(parts, builtIn.partsAtOnce?.(adapter) ?? 1, (part) => rule(part, deadline, signal));
  };
  const mayBeSampled = ({ adapter, fallbackAdapter }: Judgment): boolean =>
    [adapter, fallbackAdapter].map(answererOf).some(samples);
  return Object.assign(cascade, { lacksJudge, samples, mayBeSampled });
}
