import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { isSourceOf, readDefinition } from "./definition.ts";

const MANIFEST = "name: demo\ndescription: d\ninitial_state: A\nstates: { A: { transitions: { GO: B } }, B: {} }\n";

test("a definition sees any edit to its files, and that it was undone", async () => {
  const dir = mkdtempSync(join(tmpdir(), "rsa-definition-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  mkdirSync(join(dir, "states"));
  writeFileSync(join(dir, "skill.yaml"), MANIFEST);
  function write(a, b) {
    writeFileSync(join(dir, "states/a.md"), a);
    writeFileSync(join(dir, "states/b.md"), b);
  }
  write("one", "two");
  const definition = await readDefinition(dir);

  const changedBy = (a, b) => {
    write(a, b);
    return !isSourceOf(definition, dir);
  };
  const edits = [changedBy("one", "twO"), changedBy("noe", "two"), changedBy("onet", "wo"), changedBy("two", "one")];
  expect(edits).toEqual([true, true, true, true]);
  expect(changedBy("one", "two")).toBe(false);
});
