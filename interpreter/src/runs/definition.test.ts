import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readDefinition, sourceHasChanged } from "./definition.ts";

const MANIFEST = "name: demo\ndescription: d\ninitial_state: A\nstates: { A: { transitions: { GO: B } }, B: {} }\n";

test.each([
  ["with a checksum", true],
  ["stored with only a digest", false],
])("a definition %s sees any edit, and that it was undone", async (_, hasChecksum) => {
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
  if (!hasChecksum) delete definition.source.checksum;
  const changedBy = (a, b) => {
    write(a, b);
    return sourceHasChanged(definition, dir);
  };
  const edits = [changedBy("one", "twO"), changedBy("noe", "two"), changedBy("onet", "wo"), changedBy("two", "one")];
  expect(edits).toEqual([true, true, true, true]);
  expect(changedBy("one", "two")).toBe(false);
});
