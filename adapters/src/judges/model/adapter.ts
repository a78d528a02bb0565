import { type AdapterDeclined, type JudgmentAdapter, RsaError } from "@rsa/schemas";
import type { LanguageModel } from "ai";
import { type ResolvedSettings, resolveSettings, type Settings } from "../../settings-rules.ts";
import { adapterOf } from "../cascade/prepared.ts";
import type { AdapterCall, Prepare } from "../cascade/types.ts";
import { Fault, httpFault } from "../fault.ts";
import type { Environment } from "../outgoing.ts";
import { wasCut } from "./cut-prompt.ts";
import { type Completion, type Prompt, promptOf, replyOf } from "./prompt.ts";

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
  load(): Promise<{ model: LanguageModel } | AdapterDeclined>;
}

const ABOUT_SCHEMAS = /response.format|json.schema|structured|grammar/i;
const ABOUT_LENGTH = /context.(?:length|window|size)|too long|too many tokens/i;
const MAKE_ROOM = "give the model a larger context window, or lower evidenceBytes";

type HttpError = { statusCode?: unknown; responseHeaders?: object; responseBody?: string };

/** Whether a server may have refused a request for its `response_format`. Not all of them say so. */
function mayLackSchemas(error: unknown): boolean {
  const { statusCode: status, responseBody: body = "" } = Object(error) as HttpError;
  if (typeof status !== "number" || status === 429) return false;
  return ABOUT_SCHEMAS.test(body) || ([400, 422].includes(status) && !ABOUT_LENGTH.test(body));
}

/** Neither the message nor the cause of the SDK's error is kept: they can hold the reply, the evidence and the key. */
function faultOf(sdk: AiSdk, error: unknown, keyName: string): Fault {
  const name = error instanceof Error ? error.name : "an unknown error";
  const { statusCode: status, responseHeaders, responseBody = "" } = Object(error) as HttpError;
  if (typeof status !== "number") {
    const mend = sdk.LoadAPIKeyError.isInstance(error) ? ` (set ${keyName})` : "";
    return new Fault("transport", `the request failed with ${name}${mend}`);
  }
  const cause =
    (status === 401 && `check ${keyName}`) ||
    (status === 404 && "check the model's name and the server's address") ||
    (ABOUT_LENGTH.test(responseBody) && `the prompt is too long: ${MAKE_ROOM}`);
  return httpFault(
    `${name}, status ${status}${cause ? ` (${cause})` : ""}`,
    status,
    new Headers({ ...responseHeaders }),
  );
}

/** Asks once. With `strictly`, the server is asked to hold the model to the schema. */
async function complete(
  sdk: AiSdk,
  model: LanguageModel,
  prompt: Prompt,
  strictly: boolean,
  abortSignal: AbortSignal,
): Promise<Completion> {
  const { responseFormat } = sdk.Output.object({ schema: sdk.jsonSchema(prompt.schema), name: "answers" });
  // The SDK's own parser takes only bare JSON, so the reply is taken as text.
  const output = strictly ? Object.assign(sdk.Output.text(), { responseFormat }) : undefined;
  const { system, evidence } = prompt;
  const { text, response, usage } = await sdk.generateText({
    model,
    system,
    prompt: evidence,
    output,
    maxRetries: 0,
    abortSignal,
  });
  return {
    text,
    model: response.modelId,
    requestId: response.id,
    inputTokens: usage.inputTokens,
    outputTokens: usage.outputTokens,
  };
}

export function prepareModel(source: ModelSource, settings: ResolvedSettings, env: Environment): Prepare {
  return async (request) => {
    const prompt = promptOf(request, settings, env);
    if ("declined" in prompt) return prompt;

    let sdk: AiSdk;
    try {
      sdk = await import("ai");
    } catch {
      return { declined: source.missing };
    }
    const loaded = await source.load();
    if ("declined" in loaded) return loaded;
    const { model } = loaded;

    const call: AdapterCall = async (signal) => {
      const started = performance.now();
      const completion = await complete(sdk, model, prompt, true, signal)
        .catch((error: unknown) =>
          mayLackSchemas(error) ? complete(sdk, model, prompt, false, signal) : Promise.reject(error),
        )
        .catch((error: unknown) => Promise.reject(faultOf(sdk, error, source.keyName)));
      const { inputTokens } = completion;
      if (wasCut(prompt.system + prompt.evidence, inputTokens)) {
        const size = prompt.system.length + prompt.evidence.length;
        return {
          declined: `the server cut the prompt, and read ${inputTokens} tokens of its ${size} characters (${MAKE_ROOM}; Ollama takes OLLAMA_CONTEXT_LENGTH)`,
        };
      }
      return replyOf(completion, prompt, request.judgment, settings, {
        requestedModel: typeof model === "string" ? model : model.modelId,
        latencyMs: Math.round(performance.now() - started),
      });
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
  const adapter = { ...adapterOf(name, prepareWith(undefined, process.env)), samples: true };
  modelAdapters.set(adapter, prepareWith);
  return adapter;
}
