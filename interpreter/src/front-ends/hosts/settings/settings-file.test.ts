import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { addServer, removeServer, serverCommand } from "../setup/server-entry.ts";
import { SettingsFile } from "./settings-file.ts";

const dir = mkdtempSync(join(tmpdir(), "rsa-settings-"));
afterAll(() => rmSync(dir, { recursive: true }));

const here = {
  server: ["C:\\Program Files\\node.exe", "C:\\a\\rsa.js", "mcp", "--workspace", 'C:\\"é", $&'],
  hook: [],
};
const moved = { server: ["/bin/node", "/b/rsa.js", "mcp", "--workspace", "/b"], hook: [] };

/** The text that `change` makes of `before`. */
function edited(host, before, change) {
  const path = join(dir, host === "codex" ? "config.toml" : "mcp.json");
  writeFileSync(path, before);
  const file = new SettingsFile(path);
  change(file);
  file.save();
  return existsSync(path) ? readFileSync(path, "utf8") : "";
}
const added = (host, before, launcher = here) => edited(host, before, (file) => addServer(file, host, launcher, false));

/** Whether `after` has every character of `before`, in order. */
const onlyAdds = (before, after) =>
  [...after].reduce((at, char) => at + Number(char === before[at]), 0) === before.length;

describe.each([
  [
    "claude",
    [
      '{"n": 12345678901234567890, "__proto__": 1.0}',
      '\uFEFF{\r\n\t"mcpServers": {\r\n\t\t"other": { "command": "x" } // mine\r\n\t}\r\n}',
      '{\n  // mine\n  "a": [1,],\n}\n',
    ],
    ["", "\uFEFF", "{}", "{\n}\n", '{"mcpServers":{}}', '{ "mcpServers": { "a": {} }, "mcpServers": { /* none */ }, }'],
  ],
  [
    "codex",
    [
      "",
      "\uFEFFmodel = \"x\" # mine\r\n\r\n[mcp_servers.other]\r\n  command = 'y'\r\n",
      'text = """\n[mcp_servers.rsa]\n"""\n',
      "mcp_optional_startup_grace_ms = 5\n",
    ],
    ["# only a comment", '[mcp_servers.rsa.env]\nKEY = "1"\n'],
  ],
])("the settings of %s", (host, restorable, others) => {
  test.each([...restorable, ...others])("%j keep every byte, and change once", (before) => {
    const after = added(host, before);
    expect(onlyAdds(before, after)).toBe(true);
    edited(host, after, (file) => expect(serverCommand(file, host)).toEqual(here.server));
    if (before.includes("\r\n")) expect(after).not.toMatch(/[^\r]\n/);
    expect(added(host, after)).toBe(after);
    expect(added(host, after, moved)).toBe(added(host, before, moved));
  });

  test.each(restorable)("%j are as before once the server is removed", (before) => {
    expect(edited(host, added(host, before), (file) => removeServer(file, host))).toBe(before);
  });
});

test("a new entry takes the file's indentation", () => {
  const after = added("claude", '{\n    "mcpServers": {\n        "a": {}\n    }\n}\n', moved);
  expect(after).toContain('\n        "rsa": {\n            "command": "/bin/node",\n');
});

test.each([
  ['{"a": [\n  1 // mine\n]}', ["a", 1], '{"a": [\n  1, // mine\n    2\n]}'],
  ['{"a": [\r\n  1, // mine\r\n]}', ["a", 1], '{"a": [\r\n  1, // mine\r\n    2,\r\n]}'],
  ['{ // mine\n  "a": 1\n}', ["b"], '{ // mine\n  "b": 2,\n  "a": 1\n}'],
])("a comment stays on its line in %j", (before, path, after) => {
  expect(edited("claude", before, (file) => file.set(path, 2))).toBe(after);
  expect(edited("claude", after, (file) => file.remove(path))).toBe(before);
});

test.each([
  ['{"a": 1, "b": 2}', '{"a": 1}'],
  ['{"a": 1, // mine\n  "b": 2}', '{"a": 1 // mine\n  }'],
  ['{"a": 1, "b": 2 /* , */, "c": 3}', '{"a": 1, /* , */ "c": 3}'],
])("a member leaves %j with its comma, and without the comments", (before, after) => {
  expect(edited("claude", before, (file) => file.remove(["b"]))).toBe(after);
});

test.each([
  ["claude", "[]", "JSON object"],
  ["claude", '{"mcpServers": []}', "not an object"],
  ["claude", '{\n"a" 1}', "line 2"],
  ["codex", 'mcp_servers = { other = { command = "x" } }', "cannot extend"],
  ["codex", "[[mcp_servers]]", "a list"],
])("settings of %s that cannot take the entry say why: %j", (host, text, said) => {
  expect(() => added(host, text)).toThrow(said);
});
