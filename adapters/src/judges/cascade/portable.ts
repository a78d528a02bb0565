import {
  type AdapterDeclined,
  describeThreshold,
  getOrMake,
  type JudgmentAdapter,
  RsaError,
  type Ruling,
  weigh,
} from "@rsa/schemas";
import { resolveSettings } from "../../settings-rules.ts";
import { describeFault } from "../fault.ts";
import type { Attempt } from "./attempt.ts";
import { ruleByScript, scriptAdapter } from "./script.ts";
import type { BuiltIn, Cascade, PortableCascadeOptions, Prepare } from "./types.ts";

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

/** Creates the cascade from parts that need neither Node nor a vendor's SDK. */
export function createPortableCascade(builtIn: BuiltIn, options: PortableCascadeOptions): Cascade {
  const settings = resolveSettings(options.settings);
  const adapters = new Map([...Object.entries(builtIn.adapters), ...register(options.adapters ?? [], builtIn)]);
  const answererOf = (name: string): string => builtIn.answererOf?.(name) ?? name;
  const attempts = new Map<string, Attempt>();

  async function attemptOf(name: string): Promise<Attempt> {
    // Cockatiel is slow to load, and neither Script nor a keyless Jev needs it.
    const { createAttempt } = await import("./attempt.ts");
    return getOrMake(attempts, name, () => createAttempt(name, settings, options.shared));
  }

  return async (request, { signal } = {}) => {
    const { judgment } = request;
    const adapter = answererOf(judgment.adapter);
    const fallbackAdapter = answererOf(judgment.fallbackAdapter);
    const deadline = performance.now() + (judgment.totalTimeoutMs ?? Infinity);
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
        if ("answers" in outcome) return { ...weigh(judgment, outcome.answers, name), ...outcome };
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
      if (failures[0]) fallbacks.push({ reason: failures[0], adapter, fallbackAdapter });
      signal?.throwIfAborted();
      const result = await ask(name).catch((error: unknown) => ({ declined: describeFault(error) }));
      signal?.throwIfAborted();
      if ("outcome" in result) return withHistory(result);
      failures.push(`${name} could not decide: ${result.declined}.`);
    }
    return withHistory({ outcome: "undecided", adapter, reason: `A pass needs ${describeThreshold(judgment)}.` });
  };
}
