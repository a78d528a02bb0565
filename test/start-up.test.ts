// What the frequent commands leave unloaded, and that their short cuts change no output.
import { expect, test } from "vitest";
import { RSA, workspaceWith } from "./support/workspace.ts";

const STATES = "\n  A: { description: Grüße 世界 😀, tools: [read_file], transitions: { GO: A } }";
const LIST_MODULES = 'process.on("exit", () => require("fs").writeSync(2, process.moduleLoadList.join("\\n")))';

test("a signal and a blocked stop load none of Node's slow modules that they can do without", async () => {
  const w = workspaceWith(STATES);
  w.env.CODEX_SESSION_ID = "s";
  w.write("list.cjs", LIST_MODULES);
  await w.rsa("invoke");
  const listed = (...args: string[]) => w.launch(process.execPath, ["-r", "./list.cjs", RSA, ...args]);

  const emit = await listed("emit", "demo", "GO").ended;
  expect(emit.stdout).toContain("GO → A");
  expect(emit.stderr).toMatch(/^NativeModule vm$/m);
  expect(emit.stderr).not.toMatch(/^NativeModule (crypto|stream|net|zlib|child_process|worker_threads)$/m);

  const hook = listed("hook", "claude");
  hook.child.stdin.end(JSON.stringify({ hook_event_name: "Stop", stop_hook_active: false, session_id: "s" }));
  const { stdout, stderr } = await hook.ended;
  expect(JSON.parse(stdout).reason).toContain("Grüße 世界 😀");
  expect(stderr).not.toMatch(/^NativeModule (crypto|stream)$/m);
});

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
