import type { JudgmentAdapter } from "@rsa/schemas";
import type { Prepare } from "./types.ts";

/** A built-in judge by itself, without thresholds or fallback. */
export function adapterOf(name: string, prepare: Prepare): JudgmentAdapter {
  return {
    name,
    async judge(request, { signal }) {
      const call = await prepare(request);
      return "declined" in call ? call : call(signal);
    },
  };
}
