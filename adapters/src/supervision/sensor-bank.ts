import { channel } from "node:diagnostics_channel";
import type {
  EvidenceBudget,
  SemanticSensor,
  SensorFrame,
  SensorHealth,
  SensorReading,
  SensorResult,
} from "@rsa/schemas";
import { describeFault, Fault } from "../judges/fault.ts";
import { JevClient, type JevOptions } from "../judges/jev/client.ts";
import type { Bulkhead } from "../judges/policies.ts";
import { resolveSettings } from "../settings-rules.ts";
import { fitFrame } from "./fit-frame.ts";
import { BANK, observationsOf, QUESTIONS } from "./sensor-questions.ts";

const answerChannel = channel("rsa-statecharts:sensor:answer");

/** One message for each answer. Nothing of the frame is in it. */
function publish({ observations, provenance }: SensorReading): void {
  if (!answerChannel.hasSubscribers) return;
  for (const [sensor, { value, confidence }] of Object.entries(observations)) {
    answerChannel.publish({ sensor, value, confidence, provenance: structuredClone(provenance) });
  }
}

function failure(cause: Extract<SensorResult, { status: "failed" }>["cause"], why: string): SensorResult {
  return { status: "failed", cause, reason: `The sensors gave no reading: ${why}.` };
}

/** Five questions to Jev about one step, in one request, with no retry. */
export function createSensorBank(options: JevOptions = {}): SemanticSensor {
  const settings = resolveSettings(options.settings);
  const jev = new JevClient(settings, options.env);
  let bulkhead: Bulkhead | undefined;
  let latest: SensorHealth = "healthy";

  async function read(frame: SensorFrame, timeoutMs: number, signal?: AbortSignal): Promise<SensorResult> {
    const { task, state, signal: step, payload, effect, history, context } = frame;
    let budget!: EvidenceBudget;
    const send = await jev.prepare({
      evidence: { task, state, signal: step, payload, effect, history, context },
      questions: QUESTIONS,
      timeoutMs,
      advice: "raise that setting",
      fit(redacted) {
        const result = fitFrame(redacted, settings.evidenceBytes);
        budget = result.budget;
        return result.fitted;
      },
    });
    if ("declined" in send) return failure("evidence", send.declined);

    const { createBulkhead, withinTime } = await import("../judges/policies.ts");
    bulkhead ??= createBulkhead(settings.maxInFlight);
    const { answers, provenance } = await bulkhead(() => withinTime(timeoutMs, send, signal));
    return {
      status: "observed",
      observations: observationsOf(answers),
      provenance: { ...provenance, bank: BANK, observedAt: new Date().toISOString() },
      budget,
    };
  }

  return {
    isConfigured: () => jev.keyProblem() === undefined,
    health: () => (jev.keyProblem() ? "unavailable" : latest),
    async observe(frame, { speed = "fast", signal } = {}) {
      const problem = jev.keyProblem();
      if (problem) return { status: "not-configured", reason: `The sensors are not configured: ${problem}.` };

      const timeoutMs = speed === "slow" ? settings.sensorSlowTimeoutMs : settings.sensorFastTimeoutMs;
      const result = await read(frame, timeoutMs, signal).catch((error: unknown) =>
        failure(error instanceof Fault ? error.kind : "transport", describeFault(error)),
      );
      if (signal?.aborted) return failure("cancelled", "the call was cancelled");
      latest = result.status === "observed" ? "healthy" : "degraded";
      if (result.status === "observed") publish(result);
      return result;
    },
  };
}
