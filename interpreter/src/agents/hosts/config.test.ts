import { parse } from "jsonc-parser";
import { describe, expect, test } from "vitest";
import { withLauncher } from "./config.ts";
import { jsonFormat } from "./json.ts";
import { tomlFormat } from "./toml.ts";

const launcher = {
  command: "C:\\Program Files\\node.exe",
  args: ["C:\\a\\rsa.js", "mcp", "--workspace", 'C:\\"é" $&'],
};
const moved = { command: "/bin/node", args: ["/b/rsa.js", "mcp", "--workspace", "/b"] };

/** Whether `after` is `before` with one stretch put in. */
function onlyAdds(before, after) {
  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  return after.endsWith(before.slice(same));
}

describe.each([
  [
    "JSON",
    jsonFormat,
    [
      "",
      "\uFEFF",
      "{}",
      "{\n}\n",
      '{"mcpServers":{}}',
      '{"n": 12345678901234567890, "__proto__": 1.0}',
      '\uFEFF{\r\n\t"mcpServers": {\r\n\t\t"other": { "command": "x" } // mine\r\n\t}\r\n}',
      '{ "mcpServers": { "a": {} }, "mcpServers": { /* none */ }, }',
    ],
  ],
  [
    "TOML",
    tomlFormat,
    [
      "",
      "# only a comment",
      "\uFEFFmodel = \"x\" # mine\r\n\r\n[mcp_servers.other]\r\n  command = 'y'\r\n",
      'text = """\n[mcp_servers.rsa]\n"""\n',
      '[mcp_servers.rsa.env]\nKEY = "1"\n',
    ],
  ],
])("%s settings", (_, format, texts) => {
  test.each(texts)("%j keeps every byte, and changes once", (before) => {
    const after = withLauncher(format, before, launcher);
    expect(onlyAdds(before, after)).toBe(true);
    expect(format.find(after.replace("\uFEFF", ""))).toMatchObject({
      command: { value: launcher.command },
      args: { value: launcher.args },
    });
    if (before.includes("\r\n")) expect(after).not.toMatch(/[^\r]\n/);
    expect(withLauncher(format, after, launcher)).toBe(after);
    expect(withLauncher(format, after, moved)).toBe(withLauncher(format, before, moved));
  });
});

test("a new entry takes the file's indentation", () => {
  const after = withLauncher(jsonFormat, '{\n    "mcpServers": {\n        "a": {}\n    }\n}\n', moved);
  expect(after).toContain('\n        "rsa": {\n            "command": "/bin/node",\n');
  expect(parse(after).mcpServers).toEqual({ a: {}, rsa: moved });
});

test.each([
  [jsonFormat, '{"mcpServers": {"rsa": {"command": "rsa", "args": ["mcp"]}}}'],
  [tomlFormat, '[mcp_servers."rsa"]\nurl = "http://localhost"'],
  [tomlFormat, '[mcp_servers]\nrsa = { command = "rsa" }'],
])("the user's own entry is not touched", (format, text) => {
  expect(withLauncher(format, text, moved)).toBeUndefined();
});

test.each([
  [jsonFormat, "[]", "JSON object"],
  [jsonFormat, '{"mcpServers": []}', "not an object"],
  [jsonFormat, '{\n"a" 1}', "line 2"],
  [tomlFormat, 'mcp_servers = { other = { command = "x" } }', "cannot extend"],
  [tomlFormat, "[[mcp_servers]]", "a list"],
])("settings that cannot take the entry say why", (format, text, said) => {
  expect(() => withLauncher(format, text, moved)).toThrow(said);
});
