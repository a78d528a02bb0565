import { once } from "node:events";
import { rmSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { startView } from "../support/simulator.ts";
import { RSA, workspaceWith } from "../support/workspace.ts";

const STATES = "\n  A: { transitions: { GO: DONE } }\n  DONE:";
const SCRIPT = { input: "{}", plays: [] };

/** Not `fetch`, which sets Host itself and tidies paths. */
async function call(url, path, { body = undefined, headers = {} } = {}) {
  const sent = request(url, {
    path: new URL(url).pathname + path.slice(1),
    headers,
    method: body === undefined ? "GET" : "POST",
  });
  const [response] = await once(sent.end(typeof body === "object" ? JSON.stringify(body) : body), "response");
  const reply = await text(response);
  return { status: response.statusCode, headers: response.headers, text: reply, json: () => JSON.parse(reply) };
}

test("it serves on loopback under a strict policy, and ends cleanly", async () => {
  const { url, stop } = await startView(workspaceWith(STATES), "demo");
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[\w-]{36}\/$/);
  for (const path of ["/", "/page.js", "/page.css"]) {
    const { status, headers } = await call(url, path);
    expect(status).toBe(200);
    expect(headers["content-security-policy"]).toMatch(/^default-src 'none'/);
    expect(headers["content-security-policy"]).not.toMatch(/unsafe|\*/);
  }
  expect(await stop()).toMatchObject({ code: 0, stderr: "" });
});

test("a foreign Host or Origin is refused", async () => {
  const { url } = await startView(workspaceWith(STATES));
  const { host, port, origin } = new URL(url);
  const statusWith = async (headers) => [
    (await call(url, "/", { headers })).status,
    (await call(url, "/api/overview", { headers, body: {} })).status,
  ];
  for (const own of [{ origin }, { host: `localhost:${port}`, origin: `http://localhost:${port}` }]) {
    expect(await statusWith(own)).toEqual([200, 200]);
  }
  for (const foreign of [
    { host: `other.example:${port}` },
    { host: `localhost.other.example:${port}`, origin: `http://localhost.other.example:${port}` },
    { origin: "http://other.example" },
    { origin: `http://${host}0` },
    { origin: "null" },
  ]) {
    expect(await statusWith(foreign)).toEqual([403, 403]);
  }
});

test("every request needs the secret in the address, which is new each time", async () => {
  const w = workspaceWith(STATES);
  const [{ url }, other] = await Promise.all([startView(w), startView(w)]);
  for (const wrong of [new URL("/", url), new URL(new URL(other.url).pathname, url)]) {
    expect((await call(wrong, "/")).status).toBe(403);
    expect((await call(wrong, "/api/overview", { body: {} })).status).toBe(403);
  }
});

test("no request names a file", async () => {
  const w = workspaceWith(STATES);
  w.write("private/skill.yaml", `name: private\ninitial_state: A\nstates:${STATES}`);
  const { url } = await startView(w);
  for (const path of ["/../private/skill.yaml", "/skills/demo/skill.yaml", "/api/constructor", "//"]) {
    expect((await call(url, path)).status).toBe(404);
  }
  for (const skill of ["private", "./private", "../private", join(w.dir, "private"), "__proto__"]) {
    const reply = await call(url, "/api/scene", { body: { skill, source: SCRIPT } });
    expect([reply.status, reply.json().error]).toEqual([400, expect.stringContaining("no folder of a skill")]);
  }
  for (const [more, why] of [
    [{ worktree: join(w.dir, "private") }, "no worktree of this repository"],
    [{ skill: "../private" }, "has no run named"],
  ]) {
    const reply = await call(url, "/api/tests", {
      body: { skill: "demo", id: "one", started: 1, search: "", ...more },
    });
    expect([reply.status, reply.json().error]).toEqual([400, expect.stringContaining(why)]);
  }
});

test("a request that is not the page's gets an error, and the server goes on", async () => {
  const { url, stop } = await startView(workspaceWith(STATES));
  const scene = (more) => ({ skill: "demo", source: SCRIPT, ...more });
  const playing = (play) => scene({ source: { input: "{}", plays: [play] } });
  for (const body of [
    "{",
    [],
    scene({ skill: 1 }),
    scene({ at: 0 }),
    scene({ scope: "all" }),
    scene({ source: "../run" }),
    playing(null),
    playing({ signal: "GO", payload: "[]" }),
    playing({ signal: "xstate.init", payload: "{}" }),
  ]) {
    expect((await call(url, "/api/scene", { body })).status).toBe(400);
  }
  expect((await call(url, "/api/scene", { body: scene() })).json().state).toBe("A");
  expect((await stop()).stderr).toBe("");
});

test("watching writes nothing, outlives the skill's folder, and notices a new store", async () => {
  const w = workspaceWith(STATES);
  await w.rsa("invoke", "--job", "first");
  for (const path of [".rsa/demo", "skills/demo"]) rmSync(join(w.dir, path), { recursive: true });
  const { url } = await startView(w, "demo");
  const ask = async (name, body) => (await call(url, `/api/${name}`, { body: { skill: "demo", ...body } })).json();
  expect((await ask("overview")).skills).toEqual([{ name: "demo", hasFolder: false }]);
  expect(await ask("scene", { source: "first" })).toMatchObject({ state: "A", total: 1 });
  expect(w.has(".rsa/demo")).toBe(false);

  rmSync(join(w.dir, ".rsa"), { recursive: true });
  w.write("skills/demo/skill.yaml", `name: demo\ninitial_state: A\nstates:${STATES}`);
  await w.rsa("invoke", "--job", "second");
  expect(await ask("runs")).toMatchObject({ runs: [{ id: "second" }] });
  expect((await w.rsa("emit", "GO", "--job", "second")).code).toBe(0);
  expect(await ask("scene", { source: "second" })).toMatchObject({ state: "DONE" });
});

test("a call that cannot be used says how to mend it", async () => {
  const w = workspaceWith(STATES);
  const { port } = new URL((await startView(w)).url);
  for (const [args, mend] of [
    [["nothing"], "Known skills: demo"],
    [["demo", "--port", port], "Choose another with --port"],
    [["demo", "--port", "70000"], "at most 65535"],
    [["demo", "--job", ""], "cannot name a run"],
  ]) {
    const { ended } = w.launch(process.execPath, [RSA, "view", ...args]);
    expect(await ended).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(mend) });
  }
});
