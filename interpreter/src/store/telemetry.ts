// Only names that the skill declares, ids and numbers go out. A payload, a reason or an error's message may hold a secret.
import type { Attributes } from "@opentelemetry/api";
import { RsaError, type RunKey } from "@rsa/schemas";
import packageJson from "../../../package.json" with { type: "json" };
import type { RunEvent } from "../history/events.ts";

type Api = typeof import("@opentelemetry/api");
export type Operation = "start" | "emit" | "decide" | "resume" | "migrate" | "action" | "judge";

/** An app's SDK registers itself here. Without one the API would do nothing, so no command pays for loading it. */
const REGISTRY = Symbol.for("opentelemetry.js.api.1");

let api: Api | undefined;
let loading: Promise<void> | undefined;

async function load(): Promise<void> {
  try {
    api = await import("@opentelemetry/api");
  } catch {
    // It is an optional peer.
  }
}

const meterOf = ({ metrics }: Api) => metrics.getMeter(packageJson.name, packageJson.version);

/** Runs `work` in a span, and times it. `describe` tells how it went. */
export const traced: typeof inSpan = (operation, run, work, describe) =>
  api || REGISTRY in globalThis ? inSpan(operation, run, work, describe) : work();

async function inSpan<Result>(
  operation: Operation,
  { skill, runId }: RunKey,
  work: () => Promise<Result>,
  describe?: (result: Result) => Attributes,
): Promise<Result> {
  loading ??= load();
  await loading;
  if (!api) return work();
  const { trace, SpanStatusCode } = api;
  const duration = meterOf(api).createHistogram("rsa.operation.duration", { unit: "s", advice: BUCKETS });
  const attributes: Attributes = { "rsa.operation": operation, "rsa.skill": skill };
  const began = performance.now();
  const tracer = trace.getTracer(packageJson.name, packageJson.version);
  return tracer.startActiveSpan(
    `rsa.${operation}`,
    { attributes: { ...attributes, "rsa.run_id": runId } },
    async (span) => {
      try {
        const result = await work();
        Object.assign(attributes, describe?.(result));
        return result;
      } catch (error) {
        attributes["error.type"] = error instanceof RsaError ? error.code : "_OTHER";
        span.setStatus({ code: SpanStatusCode.ERROR });
        throw error;
      } finally {
        span.setAttributes(attributes).end();
        duration.record((performance.now() - began) / 1000, attributes);
      }
    },
  );
}

const BUCKETS = { explicitBucketBoundaries: [0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60, 600] };

/** Counts the events of a commit, and notes its moves on the span under way. */
export function countEvents(events: RunEvent[]): void {
  if (!api) return;
  const counter = meterOf(api).createCounter("rsa.events", { unit: "{event}" });
  for (const { type, payload, skill_id, state, seq } of events) {
    counter.add(1, { "rsa.skill": skill_id, "rsa.event.type": type, "rsa.state": state });
    if (type !== "STATE_TRANSITION") continue;
    const move = { "rsa.seq": seq, "rsa.from": payload.from, "rsa.to": payload.to, "rsa.signal": payload.signal };
    api.trace.getActiveSpan()?.addEvent("rsa.transition", move);
  }
}
