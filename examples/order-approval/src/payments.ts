import type { FunctionCall, SkillActions } from "../skills/order-approval/skill.machine.ts";

export function paymentsAt(url: string): SkillActions {
  // Every attempt has the same key, also after a crash, so the provider acts once.
  async function post(path: string, body: object, { runId, key, signal }: FunctionCall): Promise<Response> {
    const response = await fetch(url + path, {
      method: "POST",
      headers: { "content-type": "application/json", "idempotency-key": key },
      body: JSON.stringify({ order: runId, ...body }),
      signal,
    });
    const { ok, status } = response;
    if (ok) return response;
    // The skill's `unless` reads `status`.
    throw Object.assign(new Error(`The payment provider answered ${status}.`), { status });
  }

  return {
    async charge(call) {
      const { customer, cents } = call.context;
      // The skill's `returns` checks the id.
      const { id } = Object(await (await post("/charges", { customer, cents }, call)).json());
      return { id };
    },
    async reverse(call) {
      await post("/reversals", {}, call);
    },
  };
}
