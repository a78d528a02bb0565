import {
  type AdapterDeclined,
  describeThreshold,
  type JudgmentAdapter,
  type JudgmentRequest,
  RsaError,
  type Ruling,
  weigh,
} from "@rsa/schemas";
import { describeFault } from "../fault.ts";
import { resolveSettings } from "../settings-rules.ts";
import type { Attempt } from "./attempt.ts";
import { ruleByScript, scriptAdapter } from "./script.ts";
import type { Cascade, PortableCascadeOptions, Prepare } from "./types.ts";

/** One judgment on its way through the cascade. */
interface Hearing {
  request: JudgmentRequest;
  signal: AbortSignal | undefined;
  /** On the clock of `performance.now()`. */
  deadline: number;
  fallbacks: NonNullable<Ruling["fallbacks"]>;
}

function register(adapters: JudgmentAdapter[]): Map<string, Prepare> {
  const registered = new Map<string, Prepare>();
  for (const adapter of adapters.filter((one) => one !== scriptAdapter)) {
    if (typeof adapter?.name !== "string" || typeof adapter.judge !== "function") {
      throw new RsaError("bad-adapter", "An adapter needs a `name` and a `judge(request, { signal })` function.");
    }
    if (registered.has(adapter.name)) {
      throw new RsaError("bad-adapter", `Two adapters are named ${adapter.name}. Rename one.`);
    }
    registered.set(adapter.name, async (request) => async (signal) => adapter.judge(request, { signal }));
  }
  return registered;
}

function undecided({ judgment }: JudgmentRequest, excuses: string[]): Ruling {
  const needed = `A pass needs ${describeThreshold(judgment)}.`;
  return { outcome: "undecided", adapter: judgment.adapter, reason: [...excuses, needed].join(" ") };
}

/** The cascade without Node or a vendor. `jev` is what stands behind that name unless the app replaces it. */
export function createPortableCascade(jev: Prepare, options: PortableCascadeOptions): Cascade {
  const settings = resolveSettings(options.settings);
  const adapters = new Map([["jev", jev], ...register(options.adapters ?? [])]);
  const attempts = new Map<string, Attempt>();

  async function attemptOf(name: string): Promise<Attempt> {
    // Cockatiel is slow to load, and neither Script nor a keyless Jev needs it.
    const { createAttempt } = await import("./attempt.ts");
    const attempt = attempts.get(name) ?? createAttempt(name, settings, options.shared);
    attempts.set(name, attempt);
    return attempt;
  }

  async function ask(
    name: string,
    { request, signal, deadline, fallbacks }: Hearing,
  ): Promise<Ruling | AdapterDeclined> {
    const { judgment } = request;
    const prepare = adapters.get(name);
    if (!prepare && name === scriptAdapter.name) return ruleByScript(request);
    if (!prepare) return { declined: "no adapter has that name (register it in `adapters`, or mend the judgment)" };
    const call = await prepare(request);
    if ("declined" in call) return call;

    const attempt = await attemptOf(name);
    let why = `the total timeout of ${judgment.totalTimeoutMs} ms is spent`;
    for (let tries = 0; tries < judgment.attemptsPerAdapter; tries++) {
      const timeoutMs = Math.min(judgment.timeoutMs, Math.floor(deadline - performance.now()));
      if (timeoutMs <= 0) break;
      const outcome = await attempt(call, judgment, timeoutMs, signal);
      if ("declined" in outcome) return outcome;
      if ("answers" in outcome) return { ...weigh(judgment, outcome.answers, name), ...outcome };
      why = outcome.failed;
      if (outcome.tripped) {
        fallbacks.push({
          adapter: name,
          reason: `The breaker of ${name} opened for ${settings.breakerCooldownMs} ms: ${why}.`,
        });
        break;
      }
    }
    return { declined: why };
  }

  async function rule(hearing: Hearing): Promise<Ruling> {
    const { adapter, fallbackAdapter } = hearing.request.judgment;
    const excuses: string[] = [];
    for (const name of new Set([adapter, fallbackAdapter])) {
      if (excuses[0]) hearing.fallbacks.push({ reason: excuses[0], adapter, fallbackAdapter });
      hearing.signal?.throwIfAborted();
      const result = await ask(name, hearing).catch((error: unknown) => ({ declined: describeFault(error) }));
      hearing.signal?.throwIfAborted();
      if ("outcome" in result) return { ...result, reason: [...excuses, result.reason].join(" ") };
      excuses.push(`${name} could not decide: ${result.declined}.`);
    }
    return undecided(hearing.request, excuses);
  }

  return async (request, { signal } = {}) => {
    const deadline = performance.now() + (request.judgment.totalTimeoutMs ?? Infinity);
    const fallbacks: Hearing["fallbacks"] = [];
    const ruling = await rule({ request, signal, deadline, fallbacks });
    return fallbacks.length > 0 ? { ...ruling, fallbacks } : ruling;
  };
}
