import type { AdapterDeclined, JsonObject, ReplyProvenance } from "@rsa/schemas";
import type { Questions as SdkQuestions } from "@typesafe-ai/sdk";
import type { ResolvedSettings, Settings } from "../../settings-rules.ts";
import { Fault, httpFault } from "../fault.ts";
import { keyProblem, overBudget, scrub, variableOf } from "../outgoing.ts";
import { fingerprintOf, type JevQuestions } from "./questions.ts";
import { checkReply, isIdentifier, type JevAnswers } from "./reply.ts";

export interface JevOptions {
  settings?: Settings;
  /** Read in place of `process.env` for the variables `TYPESAFE_*` and `RSA_JUDGE_*`. */
  env?: Record<string, string | undefined>;
}

interface Query<Questions> {
  evidence: object;
  questions: Questions;
  timeoutMs: number;
  /** Makes redacted evidence fit the budget. Without it, evidence is sent whole or not at all. */
  fit?: (evidence: JsonObject) => JsonObject;
  /** How to send less, for the refusal. */
  advice: string;
}

/** Sends one request, with no retry. Rejects with a `Fault`. */
type Send<Questions extends JevQuestions> = (
  signal: AbortSignal,
) => Promise<{ answers: JevAnswers<Questions>; provenance: ReplyProvenance }>;

type Sdk = typeof import("@typesafe-ai/sdk");

/** The SDK refuses text that looks like one of its own image references. */
const IMAGE_REFERENCE = /<image:([0-9a-f]{32})>/g;

/** The one path to Jev: redaction, budgets, the SDK, and the check of each reply. */
export class JevClient {
  readonly #settings: ResolvedSettings;
  readonly #env: Record<string, string | undefined>;

  constructor(settings: ResolvedSettings, env: JevOptions["env"] = process.env) {
    this.#settings = settings;
    this.#env = env;
  }

  /** Why Jev cannot be asked at all, if so. */
  keyProblem(): string | undefined {
    if (this.#key === "") return "there is no key (set TYPESAFE_API_KEY)";
    return keyProblem(this.#env, "TYPESAFE_API_KEY");
  }

  /** Does all that needs no network. The SDK is loaded only for a request that can be sent. */
  async prepare<Questions extends JevQuestions>(query: Query<Questions>): Promise<AdapterDeclined | Send<Questions>> {
    const problem = this.keyProblem();
    if (problem) return { declined: problem };

    const evidence = scrub(query.evidence, this.#env, (text) => text.replace(IMAGE_REFERENCE, "<image $1>"));
    if ("declined" in evidence) return evidence;
    const state = evidence.scrubbed;
    const model = this.#settings.model ?? this.#variable("TYPESAFE_DEFAULT_MODEL") ?? "jev-latest";
    const request = { state: query.fit?.(state) ?? state, questions: query.questions, model };
    const excess = overBudget({ evidence: request.state, request }, this.#settings, query.advice);
    if (excess) return excess;

    const sdk = await import("@typesafe-ai/sdk");
    return async (signal) => {
      const started = performance.now();
      const response = await this.#post(sdk, request, { signal, timeout: query.timeoutMs });
      const { answers, ...origin } = checkReply(response, query.questions, this.#settings.allowedModels);
      const provenance = {
        ...origin,
        requestedModel: model,
        fingerprint: fingerprintOf(query.questions),
        sdkVersion: sdk.VERSION,
        latencyMs: Math.round(performance.now() - started),
      };
      return { answers, provenance };
    };
  }

  get #key(): string {
    return this.#variable("TYPESAFE_API_KEY") ?? "";
  }

  #variable(name: string): string | undefined {
    return variableOf(this.#env, name);
  }

  async #post(
    sdk: Sdk,
    request: { state: JsonObject; questions: JevQuestions; model: string },
    options: { signal: AbortSignal; timeout: number },
  ): Promise<{ data: unknown; requestId: string | undefined }> {
    try {
      const client = new sdk.TypeSafeClient({
        apiKey: this.#key,
        // Always pass these, or the SDK would read `process.env` even when the app gave its own `env`.
        baseURL: this.#variable("TYPESAFE_BASE_URL") ?? "https://api.typesafe.ai",
        retry: { maxRetries: 0 },
        compression: false,
        logLevel: "off",
      });
      return await client
        .systemOne({ ...request, questions: request.questions as SdkQuestions }, options)
        .withResponse();
    } catch (error) {
      if (error instanceof sdk.APITimeoutError)
        throw new Fault("timeout", `no answer came within ${options.timeout} ms`);
      throw faultOf(sdk, error);
    }
  }
}

/** Class, status and request id only: the SDK's messages can hold a reply's body, and even the key. */
function faultOf(sdk: Sdk, error: unknown): Fault {
  if (!(error instanceof sdk.APIError)) {
    return new Fault(
      "transport",
      `the request failed with ${error instanceof Error ? error.name : "an unknown error"}`,
    );
  }
  const { name, status, requestId, headers } = error;
  const request = isIdentifier(requestId) ? `, request ${requestId}` : "";
  return httpFault(
    `${name}, status ${status}${request}${status === 401 ? " (check TYPESAFE_API_KEY)" : ""}`,
    status,
    headers,
  );
}
