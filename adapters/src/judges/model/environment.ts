import { resolveSettings, type Settings } from "../../settings-rules.ts";
import type { Prepare } from "../cascade/types.ts";
import { type Environment, keyProblem, variableOf } from "../outgoing.ts";
import { DEFAULT_TIMEOUT_MS, type ModelSource, prepareModel } from "./adapter.ts";

const KEY = "RSA_JUDGE_API_KEY";
const MISSING = "its packages are missing (run `npm install ai @ai-sdk/openai-compatible` beside rsa-statecharts)";

export const namesModel = (env: Environment): boolean => variableOf(env, "RSA_JUDGE_MODEL") !== undefined;

/** The model that the environment names, at any server that speaks OpenAI's chat protocol. */
export function prepareFromEnvironment(settings: Settings | undefined, env: Environment): Prepare {
  const resolved = resolveSettings(settings);
  return async (request) => {
    const id = variableOf(env, "RSA_JUDGE_MODEL");
    const baseURL = variableOf(env, "RSA_JUDGE_BASE_URL") ?? "";
    const timeoutMs = Number(variableOf(env, "RSA_JUDGE_TIMEOUT_MS") ?? DEFAULT_TIMEOUT_MS);
    if (id === undefined) return { declined: "no model is named (set RSA_JUDGE_MODEL and RSA_JUDGE_BASE_URL)" };
    if (!/^https?:\/\/./.test(baseURL)) {
      return { declined: "RSA_JUDGE_BASE_URL holds no address (set it to one such as https://api.openai.com/v1)" };
    }
    if (!(timeoutMs > 0)) return { declined: "RSA_JUDGE_TIMEOUT_MS is no number of milliseconds (set it again)" };
    const problem = keyProblem(env, KEY);
    if (problem) return { declined: problem };

    const load: ModelSource["load"] = async () => {
      try {
        const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
        const options = { name: "judge", baseURL, apiKey: variableOf(env, KEY), supportsStructuredOutputs: true };
        return { model: createOpenAICompatible(options)(id) };
      } catch {
        return { declined: MISSING };
      }
    };
    return prepareModel({ timeoutMs, keyName: KEY, missing: MISSING, load }, resolved, env)(request);
  };
}
