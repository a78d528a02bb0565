import { appendFileSync, readdirSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { RsaError } from "@rsa/interpreter";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parsePayload } from "../../interpreter/src/workspace/payload.ts";
import { payloadsOf, RSA, workspaceWith } from "../support/workspace.ts";

const LINE = `
  A: { transitions: { GO: { target: B, guard: payload.n > 1 } } }
  B: { transitions: { NEXT: C, STAY: B } }
  C:`;

describe("a refusal", () => {
  test("names the guard and the value that failed it", async () => {
    const run = await workspaceWith(LINE).start();
    expect((await run.emit({ type: "GO", payload: { n: 0 } })).refusal_reason).toBe(
      "The guard `payload.n > 1` is false (payload.n is 0).",
    );
    expect((await run.emit({ type: "NEXT" })).refusal_reason).toBe("A does not take NEXT. Open signals: GO.");
  });

  test.each([
    [{ n: 2, contextUpdates: "x" }, "must be an object"],
    [{ n: 2, contextUpdates: { $pending: {} } }, 'Only the runtime sets "$pending"'],
    [JSON.parse('{"n": 2, "contextUpdates": {"__proto__": {"a": 1}}}'), 'Only the runtime sets "__proto__"'],
  ])("meets %j", async (payload, reason) => {
    const run = await workspaceWith(LINE).start();
    expect((await run.emit({ type: "GO", payload })).refusal_reason).toContain(reason);
  });

  test("undoes a signal whose hooks never end", async () => {
    const run = await workspaceWith(`
  A: { transitions: { GO: B } }
  B: { on_enter: [{ emit_signal: ON }, { set_context: { spun: true } }], transitions: { ON: C } }
  C: { on_enter: [{ emit_signal: ON }], transitions: { ON: B } }`).start();
    const reply = await run.emit({ type: "GO" });
    expect(reply).toMatchObject({
      transitioned: false,
      refusal_reason: expect.stringContaining("more than 50"),
      view: { state: "A" },
    });
    expect(reply.view.context).toEqual({});
  });
});

test.each(["xstate.done.actor.judge", "#bypass", "*", ""])(
  "%j is not a signal that a caller can send",
  async (type) => {
    const run = await workspaceWith(LINE).start();
    await expect(run.emit({ type })).rejects.toMatchObject({ code: "bad-signal" });
  },
);

test("a caller can pose neither as the runtime nor as another signal", async () => {
  const run = await workspaceWith(`
  A:
    human_gate: { type: approval, require_person: true }
    transitions: { USER_APPROVED: B }
  B:`).start();
  await expect(run.emit({ type: "USER_APPROVED", origin: "person" })).rejects.toMatchObject({ code: "bad-option" });
  const reply = await run.emit({ type: "USER_APPROVED", payload: { origin: "person", signal: "X" } });
  expect(reply.refusal_reason).toContain("Ask them to answer with `run.respond()`");
  expect(await payloadsOf(run, "SIGNAL_EMITTED")).toEqual([{ origin: "person", signal: "USER_APPROVED" }]);
});

describe("an idempotency key", () => {
  test("returns the first result, even after the run has moved on", async () => {
    const run = await workspaceWith(LINE).start();
    const go = () => run.emit({ type: "GO", payload: { n: 2, b: 1 } }, { idempotencyKey: "k" });
    const first = await go();
    await run.emit({ type: "NEXT" });
    expect(await go()).toEqual({ ...first, replayed: true });
    expect((await run.view()).state).toBe("C");
  });

  test("is an error with another signal or payload", async () => {
    const run = await workspaceWith(LINE).start();
    await run.emit({ type: "GO", payload: { n: 2 } }, { idempotencyKey: "k" });
    await expect(run.emit({ type: "GO", payload: { n: 3 } }, { idempotencyKey: "k" })).rejects.toThrow(
      "another payload",
    );
    await expect(run.emit({ type: "NEXT" }, { idempotencyKey: "k" })).rejects.toThrow("the signal GO");
  });

  test("applies once when its senders race", async () => {
    const w = workspaceWith("\n  A: { transitions: { TICK: A } }");
    const run = await w.start();
    const replies = await Promise.all([1, 2, 3, 4].map(() => w.rsa("emit", "TICK", "--idempotency-key", "k")));
    expect(replies.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
    expect(await payloadsOf(run, "STATE_TRANSITION")).toHaveLength(1);
  });
});

test("--expect-seq refuses a signal that rests on an old view", async () => {
  const w = workspaceWith(LINE);
  const run = await w.start();
  const { seq } = (await run.emit({ type: "GO", payload: { n: 2 } })).view;
  expect((await w.rsa("emit", "STAY", "--expect-seq", String(seq))).code).toBe(0);
  const stale = await w.rsa("emit", "NEXT", "--expect-seq", String(seq));
  expect([stale.code, (await run.view()).state]).toEqual([1, "B"]);
  expect(stale.stdout).toContain(`not ${seq}`);
});

describe("a payload", () => {
  test("may come from a file with a BOM and CRLF, or from standard input", async () => {
    const w = workspaceWith(LINE, "context_keys: [note]");
    const run = await w.start();
    w.write("my payload.json", '\uFEFF{\r\n\t"n": 2, "note": "héllo 世界"\r\n}\r\n');
    expect((await w.rsa("emit", "GO", "--payload", "@my payload.json")).code).toBe(0);
    expect((await run.view()).context.note).toBe("héllo 世界");
    const piped = w.spawnRsa("emit", "STAY", "--payload", "@-");
    piped.child.stdin.end('{"note": "piped"}');
    expect([(await piped.ended).code, (await run.view()).context.note]).toEqual([0, "piped"]);
  });

  test.each([
    ["UTF-16", Buffer.from('\uFEFF{"n": 2}', "utf16le"), "is not UTF-8"],
    ["nothing", "", "is empty"],
    ["a list", "[1]", "not an array"],
    ["a number that JSON cannot store", '{"n": 1e999}', "Infinity"],
    ["an id that would be rounded", '{"s": "\\" 12345678901234567890", "id": 9007199254740993}', "9007199254740993"],
    ["too many levels", `${'{"a":'.repeat(65)}1${"}".repeat(65)}`, "64 levels"],
    ["too many bytes", JSON.stringify({ a: "x".repeat(4 * 1024 * 1024) }), "4 MiB"],
  ])("of %s is the caller's error, and stores nothing", async (_name, text, message) => {
    const w = workspaceWith(LINE);
    const run = await w.start();
    w.write("p.json", text);
    const { code, stderr } = await w.rsa("emit", "GO", "--payload", "@p.json");
    expect([code, (await run.view()).seq]).toEqual([2, 1]);
    expect(stderr).toContain(message);
    expect(stderr).not.toMatch(/\n\s+at /);
  });

  test("of any text is read exactly, or refused in words", () => {
    const damaged = fc
      .tuple(fc.json(), fc.nat(), fc.string({ unit: "binary", maxLength: 3 }))
      .map(([text, at, noise]) => text.slice(0, at % (text.length + 1)) + noise + text.slice(at % (text.length + 1)));
    const property = fc.property(
      fc.oneof(
        damaged,
        fc.json().map((text) => `{"a":${text}}`),
      ),
      (text) => {
        try {
          expect(JSON.stringify(parsePayload(text))).toBe(JSON.stringify(JSON.parse(text)));
        } catch (error) {
          expect(error).toBeInstanceOf(RsaError);
        }
      },
    );
    fc.assert(property, { seed: 7, numRuns: 1000 });
  });
});

describe("the store", () => {
  test("keeps itself out of git, and is not made by reading", async () => {
    const w = workspaceWith(LINE);
    const { code, stderr } = await w.rsa("state");
    expect([code, w.has(".rsa")]).toEqual([2, false]);
    expect(stderr).toContain("rsa invoke demo");
    await w.start();
    expect(w.read(".rsa/.gitignore")).toBe("*\n");
  });

  test.each([
    ["a cut line", (file) => truncateSync(file, 40)],
    ["rubbish at its end", (file) => appendFileSync(file, `{"cut${"x".repeat(9000)}`)],
    ["its loss", (file) => rmSync(join(file, ".."), { recursive: true })],
  ])("heals the mirror after %s", async (_name, damage) => {
    const w = workspaceWith(LINE);
    const run = await w.start();
    const file = `.rsa/demo/${run.id}.jsonl`;
    damage(join(w.dir, file));
    await run.emit({ type: "GO", payload: { n: 2, text: "ü\n" } });
    const mirrored = w
      .read(file)
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(mirrored).toEqual(await run.events());
  });

  test("that is full gives a clear error, and loses nothing", async () => {
    const w = workspaceWith(LINE);
    await w.rsa("invoke");
    w.write("big.json", JSON.stringify({ n: 2, text: "x".repeat(2_000_000) }));
    const limited = ['trap "" XFSZ; ulimit -f 500; exec "$@"', "sh", process.execPath, RSA];
    const { code, stderr } = await w.launch("/bin/sh", [
      "-c",
      ...limited,
      "emit",
      "demo",
      "GO",
      "--payload",
      "@big.json",
    ]).ended;
    expect(code).toBe(2);
    expect(stderr).toMatch(/^error: .*ledger/);
    expect((await w.rsa("state", "--json")).json()).toMatchObject({ state: "A", seq: 1 });
    expect((await w.rsa("emit", "GO", "--payload", "@big.json")).code).toBe(0);
  });

  test.each(["../x", "a/../../b", "/tmp/x", ".hidden", "--json", "a ", "a\nb", ""])(
    "has no run named %j",
    async (job) => {
      await expect(workspaceWith(LINE).start({ job })).rejects.toMatchObject({ code: "bad-job" });
    },
  );
});

test("a run outlives its skill, and says when that has changed", async () => {
  const w = workspaceWith(LINE, "", { "states/b.md": "Old words" });
  const run = await w.start();
  expect((await run.view()).notices).toBeUndefined();
  w.write("skills/demo/states/b.md", "New words");
  expect((await run.view()).notices).toEqual([expect.stringContaining("has changed")]);
  rmSync(join(w.dir, "skills"), { recursive: true });
  expect((await w.rsa("emit", "GO", "--payload", '{"n": 2}', "--json")).json().view.prompt).toBe("Old words");
});

test("a strict skill counts an agent's fetches, and leaves at the fifth", async () => {
  const run = await workspaceWith(`${LINE}\n  BYPASS_DETECTED:`, "strict_execution: true").start();
  const states = [];
  for (let fetch = 0; fetch < 6; fetch++)
    states.push((await run.view()).state, (await run.view({ counted: true })).state);
  expect(states.indexOf("BYPASS_DETECTED")).toBe(9);
  expect(await payloadsOf(run, "BYPASS_DETECTED")).toEqual([{ state: "A", fetches: 5, to: "BYPASS_DETECTED" }]);
  expect((await run.replay()).matches).toBe(true);
});

test("a mirror that knows more than the ledger is kept", async () => {
  const w = workspaceWith(LINE);
  await w.rsa("invoke", "--job", "x");
  await w.rsa("emit", "GO", "--job", "x", "--payload", '{"n": 2}');
  const history = w.read(".rsa/demo/x.jsonl");
  w.write(".rsa/ledger.db", "");
  await w.rsa("invoke", "--job", "x");
  const kept = readdirSync(join(w.dir, ".rsa/demo")).filter((name) => name.endsWith(".old"));
  expect(kept.map((name) => w.read(`.rsa/demo/${name}`))).toEqual([history]);
});

test.each(["--job", "--idempotency-key"])(
  "an empty %s, as an unset variable gives, is the caller's error",
  async (flag) => {
    const w = workspaceWith(LINE);
    const run = await w.start();
    expect([(await w.rsa("emit", "GO", "--payload", '{"n": 2}', flag, "")).code, (await run.view()).state]).toEqual([
      2,
      "A",
    ]);
  },
);
