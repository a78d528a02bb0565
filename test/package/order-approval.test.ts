import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { CHECKOUT, packedApp, TSC, VITE } from "../support/packed.ts";
import { runSql, startPostgres } from "../support/postgres.ts";
import { eventually, serve } from "../support/serve.ts";

const postgres = await startPostgres();
afterAll(() => postgres?.stop());

const example = async () =>
  (await packedApp(["vite", "pg", "@types/node"])).copy(join(CHECKOUT, "examples/order-approval"));

const MISTAKES = `import type { SkillActions } from "../skills/order-approval/skill.machine.ts";
// @ts-expect-error: the function is named charge.
export const misnamed: SkillActions = { pay: () => {} };
// @ts-expect-error: cents is a number.
export const mistyped: SkillActions = { charge: ({ context }) => context.cents.trim() };`;

const THREE_DAYS_ON = `const Real = Date, shift = 3 * 86_400_000;
globalThis.Date = class extends Real {
  constructor(...given) { super(...(given.length > 0 ? given : [Real.now() + shift])); }
  static now() { return Real.now() + shift; }
};`;

/** The customer's name says how it answers. The first charge for `slow` gets no answer. */
async function startPayments() {
  const charges = [];
  const server = createServer(async (request, response) => {
    const { customer } = await json(request);
    const isFirst = !charges.some((charge) => charge.customer === customer);
    charges.push({ customer, key: request.headers["idempotency-key"] });
    if (customer !== "slow" || !isFirst)
      response.writeHead({ broke: 402, unlucky: 500 }[customer] ?? 200).end('{"id":"ch_1"}');
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { charges, url: `http://127.0.0.1:${server.address().port}` };
}

test("the example passes strict tsc, and its functions are typed by the skill", async () => {
  const app = await example();
  app.write("src/mistakes.ts", MISTAKES);
  expect(await app.run(process.execPath, [TSC, "--skipLibCheck"])).toMatchObject({ status: 0, stdout: "" });
});

test.skipIf(!postgres)("an order is charged only with a person's word in time, and once across a crash", async () => {
  const app = await example();
  await app.output(process.execPath, [VITE, "build", "--ssr", "src/server.ts"]);
  const payments = await startPayments();
  const env = { PORT: "0", DATABASE_URL: postgres.url, PAYMENTS_URL: payments.url, APPROVER_TOKEN: "token" };
  let server = await serve(app, ["dist/server.js"], { env });
  async function call(method: string, path: string, body?: object, authorization = "Bearer token") {
    const response = await fetch(server.url + path, { method, body: JSON.stringify(body), headers: { authorization } });
    return { status: response.status, ...(await response.json()) };
  }
  const answer = (id, body, authorization?) => call("POST", `/orders/${id}/answer`, body, authorization);
  const APPROVE = { choice: "approve" };

  expect(await call("PUT", "/orders/free", { customer: "free", cents: 0 })).toMatchObject({ status: 400 });
  for (const customer of ["slow", "late", "broke", "unlucky", "unwanted"]) {
    const placed = await call("PUT", `/orders/${customer}`, { customer, cents: 500 });
    expect(placed).toMatchObject({
      state: "REVIEW",
      question: `Charge ${customer} 500 cents?`,
      due: expect.any(String),
    });
  }
  expect(await answer("slow", APPROVE, "Bearer other")).toMatchObject({ status: 401 });
  expect(await answer("unwanted", { choice: "reject" })).toMatchObject({ state: "REJECTED" });
  expect(await answer("broke", APPROVE)).toMatchObject({ state: "DECLINED" });
  expect(await answer("unlucky", APPROVE)).toMatchObject({ state: "UNSETTLED" });
  expect((await call("GET", "/inbox?after=slow")).orders).toEqual(["late", "unlucky"]);

  answer("slow", APPROVE).catch(() => {});
  await eventually(() => expect(payments.charges).toHaveLength(3));
  await server.kill();
  await runSql(postgres.url, "UPDATE rsa_leases SET expires_at = now()");
  app.write("later.mjs", THREE_DAYS_ON);
  server = await serve(app, ["--import=./later.mjs", "dist/server.js"], { env });

  await eventually(() => expect(server.output()).toMatch(/^(?=.*slow: CHARGE → PAID)(?=.*late: REVIEW → EXPIRED)/s));
  expect(await call("GET", "/orders/slow")).toMatchObject({ payment: { value: { id: "ch_1" } } });
  expect(await answer("late", APPROVE)).toMatchObject({ status: 409, state: "EXPIRED" });
  expect(await answer("unlucky", { choice: "paid" })).toMatchObject({ state: "PAID" });
  expect(payments.charges.map(({ customer }) => customer)).toEqual(["broke", "unlucky", "slow", "slow"]);
  expect(new Set(payments.charges.map(({ key }) => key)).size).toBe(3);
  expect((await call("GET", "/inbox")).orders).toEqual([]);
});
