import { type AdapterDeclined, type JsonObject, type JudgmentAdapter, RsaError } from "@rsa/schemas";
import type { LanguageModel } from "ai";
import { type ResolvedSettings, resolveSettings, type Settings } from "../../settings-rules.ts";
import { checkAdapterReply } from "../cascade/check-reply.ts";
import { selectEvidence } from "../cascade/evidence.ts";
import { adapterOf } from "../cascade/prepared.ts";
import type { AdapterCall, Prepare } from "../cascade/types.ts";
import { digestOf } from "../digest.ts";
import { expectThat, Fault, httpFault } from "../fault.ts";
import { isIdentifier } from "../jev/reply.ts";
import { type Environment, overBudget, SEND_LESS, scrub } from "../outgoing.ts";
import { answersOf, promptOf } from "./prompt.ts";

export const MODEL = "model";
export const DEFAULT_TIMEOUT_MS = 20_000;

export type AiSdk = typeof import("ai");

export interface ModelAdapterOptions {
  /** A language model of the Vercel AI SDK, such as `anthropic("claude-sonnet-4-5")`, or its id at the SDK's gateway. */
  model: string | { readonly provider: string; readonly modelId: string };
  /** What `adapter_hint` calls it. By default `model`, which also stands in for Jev while there is no Jev key. */
  name?: string;
  /** An attempt gets this or the judgment's `timeout_ms`, whichever is longer. By default 20 s. */
  timeoutMs?: number;
  /** By default those of the cascade that it is given to. */
  settings?: Settings;
}

/** Where a model comes from: the app's code, or the environment. */
export interface ModelSource {
  timeoutMs: number;
  /** What to check when the server answers 401. */
  keyName: string;
  /** What to say when the SDK is not installed. */
  missing: string;
  load(sdk: AiSdk): Promise<{ model: LanguageModel } | AdapterDeclined>;
}

/** Neither the message nor the cause of the SDK's error is kept: they can hold the reply, the evidence and the key. */
function faultOf(sdk: AiSdk, error: unknown, keyName: string): Fault {
  if (sdk.NoObjectGeneratedError.isInstance(error) || sdk.NoOutputGeneratedError.isInstance(error)) {
    return new Fault("contract", "its reply breaks the contract: it is not a JSON object");
  }
  const name = error instanceof Error ? error.name : "an unknown error";
  const { statusCode: status, responseHeaders } = Object(error) as { statusCode?: unknown; responseHeaders?: object };
  if (typeof status !== "number") {
    const mend = sdk.LoadAPIKeyError.isInstance(error) ? ` (set ${keyName})` : "";
    return new Fault("transport", `the request failed with ${name}${mend}`);
  }
  const headers = new Headers({ ...responseHeaders });
  return httpFault(`${name}, status ${status}${status === 401 ? ` (check ${keyName})` : ""}`, status, headers);
}

const countOf = (tokens: unknown): number | null => (typeof tokens === "number" ? tokens : null);

export function prepareModel(source: ModelSource, settings: ResolvedSettings, env: Environment): Prepare {
  return async (request) => {
    const { judgment } = request;
    const evidence = scrub(selectEvidence(request), env);
    if ("declined" in evidence) return evidence;
    const { system, schema } = promptOf(judgment);
    const parts = { evidence: evidence.scrubbed, request: [system, schema, evidence.scrubbed] };
    const excess = overBudget(parts, settings, SEND_LESS);
    if (excess) return excess;

    let sdk: AiSdk;
    try {
      sdk = await import("ai");
    } catch {
      return { declined: source.missing };
    }
    const loaded = await source.load(sdk);
    if ("declined" in loaded) return loaded;
    const { model } = loaded;

    async function generate(abortSignal: AbortSignal) {
      try {
        const { output, response, usage } = await sdk.generateText({
          model,
          system,
          prompt: JSON.stringify(parts.evidence),
          output: sdk.Output.object({ schema: sdk.jsonSchema<JsonObject>(schema), name: "answers" }),
          maxRetries: 0,
          abortSignal,
        });
        return { output, response, usage };
      } catch (error) {
        throw faultOf(sdk, error, source.keyName);
      }
    }

    const call: AdapterCall = async (signal) => {
      const started = performance.now();
      const { output, response, usage } = await generate(signal);
      const { allowedModels } = settings;
      const answeredBy = isIdentifier(response.modelId) ? response.modelId : "an unnamed model";
      expectThat(
        allowedModels.length === 0 || allowedModels.includes(answeredBy),
        `${answeredBy} is not among allowedModels`,
      );
      const provenance = {
        model: answeredBy,
        requestedModel: typeof model === "string" ? model : model.modelId,
        ...(isIdentifier(response.id) && { requestId: response.id }),
        fingerprint: digestOf(system),
        usage: { inputTokens: countOf(usage.inputTokens), outputTokens: countOf(usage.outputTokens) },
        latencyMs: Math.round(performance.now() - started),
        confidence: "self-reported",
      };
      return checkAdapterReply({ answers: answersOf(output, judgment), provenance }, judgment);
    };
    return Object.assign(call, { leastTimeoutMs: source.timeoutMs });
  };
}

/** How a cascade prepares each adapter made here, so that it gets that cascade's settings. */
export const modelAdapters = new WeakMap<
  JudgmentAdapter,
  (settings: Settings | undefined, env: Environment) => Prepare
>();

/** A judge on any model of the Vercel AI SDK. Its confidence is whatever the model reports. */
export function createModelAdapter(options: ModelAdapterOptions): JudgmentAdapter {
  const { model, name = MODEL, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  if (!(typeof model === "string" ? model : model?.modelId)) {
    throw new RsaError(
      "bad-adapter",
      'createModelAdapter needs a `model` of the AI SDK, such as openai("gpt-5-mini").',
    );
  }
  if (!(timeoutMs > 0)) throw new RsaError("bad-adapter", "createModelAdapter needs a `timeoutMs` above 0.");
  const source = {
    timeoutMs,
    keyName: "the provider's key",
    missing: "the package ai is missing (run `npm install ai` beside rsa-statecharts)",
    load: async () => ({ model: model as LanguageModel }),
  };
  const prepareWith = (settings: Settings | undefined, env: Environment): Prepare =>
    prepareModel(source, resolveSettings({ ...settings, ...options.settings }), env);
  const adapter = adapterOf(name, prepareWith(undefined, process.env));
  modelAdapters.set(adapter, prepareWith);
  return adapter;
}
