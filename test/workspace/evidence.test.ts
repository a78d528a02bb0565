import { createHash } from "node:crypto";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { connect } from "../support/mcp.ts";
import { workspaceWith } from "../support/workspace.ts";

const DRAFT = "\uFEFF# Notes\r\nExports are faster.";
const MARKDOWN = "{ media_type: text/markdown, projection: utf8 }";
const JSON_FILE = "{ media_type: application/json, projection: json }";
const SOURCE = { path: "draft.md", media_type: "text/markdown" };

function drafted() {
  const w = workspaceWith(
    `
  A:
    transitions:
      COMPOSED: { target: CHECK, guard: 'payload.notes.includes("# Notes")', assign: { size: payload.notes.length } }
      SCANNED: { target: A, guard: "payload.scan.report[2] === 'b'" }
      NOTE: A
      COPY: { target: A, guardFunction: copy.cjs }
      ASK: { target: A, judgment: { type: predicate, criterion: Are the notes good? } }
  CHECK:
    runtime_action: { kind: expression, expression: context.notes.length === context.size, on_success: OK, on_failure: BAD }
    transitions: { OK: REVIEW, BAD: A }
  REVIEW:
    transitions:
      SHIP: { target: DONE, guard: context.notes.endsWith("faster."), invoke: skills/child }
  DONE:`,
    `context_keys: [notes, scan]
variables: { size: { type: integer, initial: 0 } }
deliverable_projections: [{ template: notes.hbs, output: out/notes.md }]
evidence:
  signals:
    COMPOSED: { /notes: ${MARKDOWN} }
    SCANNED: { /scan/report: ${JSON_FILE} }
  context: { /notes: ${MARKDOWN}, /scan/report: ${JSON_FILE} }`,
    {
      "notes.hbs": "{{notes}}",
      "states/review.md": "Read: {{notes}}",
      "copy.cjs": "module.exports = ({ context, event }) => { context.notes = event.payload.other; return true; };",
    },
  );
  w.write(
    "skills/child/skill.yaml",
    "name: child\ninitial_state: A\nstates: { A: { transitions: { GO: DONE } }, DONE: }",
  );
  w.write("draft.md", DRAFT);
  return w;
}
const compose = (run, notes, options?) => run.emit({ type: "COMPOSED", payload: notes && { notes } }, options);

test("gates, assign, actions, prompts, deliverables and children see the content, and the run keeps the reference", async () => {
  const w = drafted();
  const run = await w.start();
  const reference = await run.importEvidence(SOURCE);
  expect((await run.view()).contracts[0]).toContain("[takes evidence: /notes text/markdown]");
  w.write("draft.md", "edited since");
  expect((await compose(run, reference)).view).toMatchObject({
    state: "REVIEW",
    prompt: `Read: ${DRAFT}`,
    context: { notes: reference, size: DRAFT.length },
  });
  expect((await run.emit({ type: "SHIP" })).view.state).toBe("DONE");
  expect(w.read("out/notes.md")).toBe(DRAFT);
  expect((await (await w.interpreter().open("child")).view()).context.notes).toBe(DRAFT);
  expect(JSON.stringify(await run.events())).not.toContain("Exports");
  expect(await run.readEvidence(reference.$evidence)).toEqual({ reference, content: DRAFT });
  expect((await run.replay()).matches).toBe(true);
});

test("JSON is stored in one form, with keys sorted as text", async () => {
  const w = drafted();
  w.write("scan.json", '\uFEFF{\r\n  "z": [1.0, {"b": 1, "a": null}],\r\n  "2": "b", "10": "a"\r\n}\r\n');
  const run = await w.start();
  const evidence = { "/scan/report": { path: "scan.json", media_type: "application/json" } };
  const reply = await run.emit({ type: "SCANNED", payload: { scan: { tool: "x" } } }, { evidence });
  const reference = reply.evidence["/scan/report"];
  expect(reference.$evidence).toMatchObject({
    sha256: createHash("sha256").update('{"10":"a","2":"b","z":[1,{"a":null,"b":1}]}').digest("hex"),
    canonicalization: "rsa-json/v1",
  });
  expect(reply.view.context.scan).toEqual({ tool: "x", report: reference });
  expect((await run.replay()).matches).toBe(true);
});

test("a reference is verified by every route to a declared pointer, and is plain data elsewhere", async () => {
  const w = drafted();
  const [run, other] = [await w.start(), await w.start()];
  const good = await run.importEvidence(SOURCE);
  const bad = [
    [await other.importEvidence({ ...SOURCE }), "another run's"],
    [await run.importEvidence({ ...SOURCE, media_type: "text/plain" }), "takes text/markdown"],
    [{ $evidence: { ...good.$evidence, byte_length: 1 } }, "altered"],
    [{ ...good, more: 1 }, "altered"],
    [{ $evidence: "abc" }, "unknown"],
  ];
  for (const [notes, reason] of bad) {
    for (const [type, payload] of [
      ["COMPOSED", { notes }],
      ["NOTE", { notes }],
      ["NOTE", { contextUpdates: { notes } }],
    ])
      expect((await run.emit({ type, payload })).refusal_reason).toContain(reason);
  }
  expect((await run.emit({ type: "COPY", payload: { other: bad[0][0] } })).refusal_reason).toContain("unverified");
  await expect(w.start({ input: { notes: good } })).rejects.toMatchObject({ code: "bad-evidence" });
  const updates = { notes: good, aside: { $evidence: "abc" } };
  expect((await run.emit({ type: "NOTE", payload: { contextUpdates: updates } })).view.context).toMatchObject(updates);
  expect((await run.emit({ type: "NOTE", payload: { notes: "inline" } })).view.context.notes).toBe("inline");
  expect((await run.replay()).matches).toBe(true);
});

test("a fork has the evidence that its history names, and no other", async () => {
  const run = await drafted().start();
  const unused = await run.importEvidence({ ...SOURCE, media_type: "text/plain" });
  const { view } = await compose(run, await run.importEvidence(SOURCE));
  const fork = await run.fork(view.seq);
  expect((await fork.emit({ type: "SHIP" })).view.state).toBe("DONE");
  expect((await fork.replay()).matches).toBe(true);
  await expect(fork.readEvidence(unused)).rejects.toMatchObject({ code: "bad-evidence" });
});

test("a person decides on the content", async () => {
  const run = await drafted().start({ askPerson: true });
  const notes = await run.importEvidence(SOURCE);
  await run.emit({ type: "ASK", payload: { notes } });
  expect((await run.question()).payload).toEqual({ notes: DRAFT });
  expect((await run.decide({ approved: true })).view.context.notes).toEqual(notes);
  expect(JSON.stringify(await run.events())).not.toContain("Exports");
});

describe("a signal's own evidence", () => {
  test("is not read again for a known key", async () => {
    const w = drafted();
    const run = await w.start();
    const options = { evidence: { "/notes": SOURCE }, idempotencyKey: "k" };
    const first = await compose(run, undefined, options);
    rmSync(join(w.dir, "draft.md"));
    expect(await compose(run, undefined, options)).toEqual({ ...first, replayed: true });
  });

  test.each([
    [{ "/other": SOURCE }, undefined, "takes no evidence at /other"],
    [{ "/notes": SOURCE }, "inline", "Send it once"],
    [{ "/notes": "draft.md" }, undefined, '"media_type": "text/markdown"'],
    [{ "/notes": { ...SOURCE, media_type: "image/png" } }, undefined, "must be one of"],
    [{ "/notes": { ...SOURCE, path: "gone.md" } }, undefined, "ENOENT"],
    [{ "/notes": { ...SOURCE, path: "skills" } }, undefined, "not a regular file"],
    [{ "/notes": { ...SOURCE, path: "skills/../draft.md" } }, undefined, 'without ".."'],
    [{ "/notes": { ...SOURCE, path: "link/draft.md" } }, undefined, "symbolic link"],
    [{ "/notes": { ...SOURCE, path: "large.md" } }, undefined, "1 MiB"],
    [{ "/notes": { ...SOURCE, path: "latin.md" } }, undefined, "UTF-8"],
  ])("%j is an error", async (evidence, notes, message) => {
    const w = drafted();
    symlinkSync(".", join(w.dir, "link"));
    w.write("large.md", "x".repeat(2 ** 20 + 1));
    w.write("latin.md", Buffer.from("caf\xe9", "latin1"));
    await expect(compose(await w.start(), notes, { evidence })).rejects.toThrow(message);
  });
});

test("MCP has the tools where a skill needs them", async () => {
  const { call, emit } = await connect(drafted());
  await call("state");
  const { reference } = await call("import_evidence", SOURCE);
  expect((await call("read_evidence", { reference })).content).toBe(DRAFT);
  expect(await emit("COMPOSED", undefined, { evidence: JSON.stringify({ "/notes": { reference } }) })).toMatchObject({
    receipt: { newState: "REVIEW" },
    evidence: { "/notes": reference },
  });
});
