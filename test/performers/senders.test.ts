import { expect, test } from "vitest";
import { repository, workspaceWith } from "../support/workspace.ts";

const REVIEWED = (rule = "{ not: [A] }") => `
  A:
    initial_substate: WORK
    substates:
      WORK: { transitions: { BUILT: { target: REVIEW, guard: "!payload.bad" } } }
  REVIEW:
    transitions:
      ACCEPT: { target: DONE, sender: ${rule} }
      REWORK: A
  DONE:`;

const sender = (run) => async (actor, type, payload?) => (await run.emit({ type, payload }, { actor })).refusal_reason;

test("whoever sent an accepted signal inside the state is refused, also in a fork, and so is an unknown caller", async () => {
  const run = await workspaceWith(REVIEWED()).start({ actor: "ann" });
  const send = sender(run);
  await send("bob", "BUILT", { bad: true });
  await send("ann", "BUILT");
  expect(await send("ann", "ACCEPT")).toContain("did no work in A, and you did");
  expect(await send(undefined, "ACCEPT")).toContain("this caller is not known");
  const fork = await run.fork((await run.view()).seq);
  expect(await sender(fork)("ann", "ACCEPT")).toContain("and you did");
  expect(await send("bob", "ACCEPT")).toBeUndefined();
  const actors = (await run.events()).flatMap(({ actor }) => actor?.name ?? []);
  expect(actors).toEqual(["ann", "bob", "ann", "ann", "bob"]);
  expect((await run.replay()).matches).toBe(true);
  await expect(send("", "ACCEPT")).rejects.toMatchObject({ code: "bad-option" });
});

test("a signal that a person's verdict let through is still its sender's", async () => {
  const run = await workspaceWith(`
  A: { transitions: { BUILT: { target: B, judgment: { type: predicate, criterion: Is it built?, adapter_hint: none } } } }
  B: { transitions: { ACCEPT: { target: DONE, sender: { not: [A] } } } }
  DONE:`).start();
  await sender(run)("ann", "BUILT");
  await run.decide({ approved: true }, { actor: "bob" });
  expect(await sender(run)("ann", "ACCEPT")).toContain("and you did");
  expect(await sender(run)("bob", "ACCEPT")).toBeUndefined();
});

test("a child's signals count in the calling state, and a call holds its child's to the rule", async () => {
  const call = (more = "") => `call: { skill: part, on_success: OK, on_failure: FAILED${more} }`;
  const w = workspaceWith(
    `
  A: { ${call()}, transitions: { OK: B, FAILED: ERROR } }
  B: { ${call(", sender: { not: [A, B] }")}, transitions: { OK: C, FAILED: ERROR } }
  C: { transitions: { ACCEPT: { target: DONE, sender: { not: [A] } } } }
  DONE:
  ERROR:`,
    "",
    {
      "part/skill.yaml":
        "name: part\ninitial_state: X\nstates: { X: { transitions: { GO: Y } }, Y: { transitions: { GO: DONE } }, DONE: }",
    },
  );
  const interpreter = w.interpreter();
  const run = await interpreter.start("demo");
  const child = async () => sender(await interpreter.open("part", { job: (await run.view()).children[0].run_id }));
  const builder = await child();
  await builder("ann", "GO");
  await builder("ann", "GO");
  const reviewer = await child();
  expect(await reviewer("ann", "GO")).toContain("did no work in A or B, and you did");
  expect(await reviewer(undefined, "GO")).toContain("not known");
  expect([await reviewer("bob", "GO"), await reviewer("bob", "GO")]).toEqual([undefined, undefined]);
  expect(await sender(run)("ann", "ACCEPT")).toContain("and you did");
  expect(await sender(run)("bob", "ACCEPT")).toBeUndefined();
});

test("an optional rule holds once a host has named the agent that worked", async () => {
  const w = workspaceWith(REVIEWED("{ not: [A], optional: true }"));
  const from = async (env, signal) => {
    Object.assign(w.env, { CODEX_SESSION_ID: "s", CODEX_THREAD_ID: undefined, ...env });
    return (await w.rsa("emit", signal)).code;
  };
  await w.rsa("invoke");
  expect([await from({}, "BUILT"), await from({}, "ACCEPT")]).toEqual([0, 0]);
  await w.rsa("invoke");
  await from({ CODEX_THREAD_ID: "one" }, "BUILT");
  const callers = [{ CODEX_THREAD_ID: "one" }, {}, { CODEX_SESSION_ID: undefined }, { CODEX_THREAD_ID: "s" }];
  const codes = [];
  for (const env of callers) codes.push(await from(env, "ACCEPT"));
  expect(codes).toEqual([1, 1, 1, 0]);
});

test("a person is known by their git name", async () => {
  const w = workspaceWith("\n  A:\n  DONE:");
  repository(w, {})("config", "user.name", "Zoë Example");
  const { personIn } = await import("../../interpreter/src/front-ends/sessions/caller.ts");
  expect(await personIn(w.dir)).toEqual({ person: "Zoë Example" });
});

test("a signal that only the runtime sends cannot have a sender", async () => {
  const w = workspaceWith(`
  A: { after: { delay: 1h, signal: LATE }, transitions: { LATE: { target: DONE, sender: { not: [A] } } } }
  DONE:`);
  await expect(w.start()).rejects.toThrow(/comes from the runtime/);
});
