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

const MISTAKES = `import { createInterpreter } from "rsa-statecharts/interpreter";
import { type SkillActions, type SkillSignal, skill } from "../skills/order-approval/skill.machine.ts";
// @ts-expect-error: the function is named charge.
export const misnamed: SkillActions = { pay: () => {} };
// @ts-expect-error: cents is a number.
export const mistyped: SkillActions["charge"] = ({ context }) => context.cents.trim();
// @ts-expect-error: the skill's \`returns\` asks for an id.
export const empty: SkillActions["charge"] = async () => ({});

const run = await createInterpreter().start(skill, { input: { customer: "", cents: 1, valid_until: "" } });
const { context, signals } = (await run.emit({ type: "CANCEL" }, { schemas: true })).view;
export const id: string | undefined = context.payment?.value?.id;
export const names: SkillSignal[] = [...signals, ...(await run.view({ schemas: true })).signals].map(({ name }) => name);
// @ts-expect-error: the signals were not asked for.
(await run.view()).signals.length;`;

const THREE_DAYS_ON = `const Real = Date, shift = 3 * 86_400_000;
globalThis.Date = class extends Real {
  constructor(...given) { super(...(given.length > 0 ? given : [Real.now() + shift])); }
  static now() { return Real.now() + shift; }
};`;

/** The customer's name says how it answers. The first charge for `slow` or `hasty` gets no answer. */
async function startPayments() {
  const [charges, reversals] = [[], []];
  const server = createServer(async (request, response) => {
    const { customer, order } = await json(request);
    if (request.url === "/reversals") return response.end(String(reversals.push(order)));
    const isFirst = !charges.some((charge) => charge.customer === customer);
    charges.push({ customer, key: request.headers["idempotency-key"] });
    if (!["slow", "hasty"].includes(customer) || !isFirst)
      response.writeHead({ broke: 402, unlucky: isFirst ? 500 : 200 }[customer] ?? 200).end('{"id":"ch_1"}');
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { charges, reversals, url: `http://127.0.0.1:${server.address().port}` };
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

  const reaches = (id, shown) =>
    eventually(async () => expect(await call("GET", `/orders/${id}`)).toMatchObject(shown));
  const order = { cents: 500, valid_until: new Date(Date.now() + 86_400_000).toISOString() };

  for (const fault of [{ cents: 0 }, { valid_until: "tomorrow" }])
    expect(await call("PUT", "/orders/bad", { ...order, customer: "bad", ...fault })).toMatchObject({ status: 400 });
  for (const customer of ["slow", "late", "broke", "unlucky", "unwanted", "hasty"]) {
    const placed = await call("PUT", `/orders/${customer}`, { ...order, customer });
    expect(placed).toMatchObject({
      state: "REVIEW",
      question: `Charge ${customer} 500 cents?`,
      due: order.valid_until,
    });
  }
  expect(await answer("slow", APPROVE, "Bearer other")).toMatchObject({ status: 401 });
  expect(await answer("unwanted", { choice: "reject" })).toMatchObject({ state: "REJECTED" });
  expect(await answer("broke", APPROVE)).toMatchObject({ state: "CHARGE" });
  await reaches("broke", { state: "DECLINED" });
  await answer("unlucky", APPROVE);
  await reaches("unlucky", { state: "CHARGE", retry: { attempt: 2 }, signals: [{ name: "CANCEL" }] });
  expect((await call("GET", "/inbox?after=slow")).orders).toEqual(["late", "hasty"]);

  await answer("hasty", APPROVE);
  await eventually(() => expect(payments.charges).toHaveLength(3));
  expect(await call("POST", "/orders/hasty/cancel")).toMatchObject({ status: 200 });
  await reaches("hasty", { state: "CANCELLED" });
  expect(payments.reversals).toEqual(["hasty"]);

  await answer("slow", APPROVE);
  await eventually(() => expect(payments.charges).toHaveLength(4));
  await server.kill();
  await runSql(postgres.url, "UPDATE rsa_leases SET expires_at = now()");
  app.write("later.mjs", THREE_DAYS_ON);
  server = await serve(app, ["--import=./later.mjs", "dist/server.js"], { env });

  await eventually(() => expect(server.output()).toMatch(/^(?=.*slow: CHARGE → PAID)(?=.*late: REVIEW → EXPIRED)/s));
  expect(await call("GET", "/orders/slow")).toMatchObject({ payment: { value: { id: "ch_1" } } });
  expect(await answer("late", APPROVE)).toMatchObject({ status: 409, state: "EXPIRED" });
  await reaches("unlucky", { state: "PAID" });
  expect(payments.charges.map(({ customer }) => customer).sort()).toEqual([
    "broke",
    "hasty",
    "slow",
    "slow",
    "unlucky",
    "unlucky",
  ]);
  expect(new Set(payments.charges.map(({ key }) => key)).size).toBe(4);
  expect((await call("GET", "/inbox")).orders).toEqual([]);
});
