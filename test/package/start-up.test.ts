// What the frequent commands print and store, whoever reads their output.
import { expect, test } from "vitest";
import { RSA, workspaceWith } from "../support/workspace.ts";

const STATES = "\n  A: { description: Grüße 世界 😀, tools: [read_file], transitions: { GO: A } }";

test("the events of separate commands have UUIDs of their own", async () => {
  const w = workspaceWith(STATES);
  const run = await w.start();
  for (let count = 0; count < 3; count++) await w.rsa("emit", "GO");
  const ids = (await run.events()).map(({ id }) => id);
  expect(new Set(ids).size).toBe(7);
  for (const id of ids) expect(id).toMatch(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
});

test("a long reply reaches a slow reader whole, and one that leaves early causes no error", async () => {
  const w = workspaceWith(STATES, "context_keys: [text]");
  const text = "ü".repeat(500_000);
  await w.start({ input: { text } });
  const piped = (command: string) => w.launch("/bin/sh", ["-c", command, process.execPath, RSA]).ended;
  // A pipe that Node has used as a stream does not block.
  w.write("unblock.cjs", "process.stdout");
  for (const flags of ["", "-r ./unblock.cjs"]) {
    const slow = await piped(`"$0" ${flags} "$1" state demo --json | (sleep 0.5; cat)`);
    expect(slow.json().context.text === text).toBe(true);
  }
  expect(await piped('"$0" "$1" state demo --json | head -c 1')).toMatchObject({ stdout: "{", stderr: "" });
});
