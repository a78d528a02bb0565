import type { SkillActions } from "../skills/order-approval/skill.machine.ts";

export function paymentsAt(url: string): SkillActions {
  return {
    // After a crash this runs again with the same key, so the provider charges once.
    async charge({ context: { customer, cents }, key, signal }) {
      const response = await fetch(`${url}/charges`, {
        method: "POST",
        headers: { "content-type": "application/json", "idempotency-key": key },
        body: JSON.stringify({ customer, cents }),
        signal,
      });
      if (response.status === 402) return { paid: false };
      if (!response.ok) throw new Error(`The payment provider answered ${response.status}.`);
      const { id } = (await response.json()) as { id: string };
      return { paid: true, id };
    },
  };
}
