import fc from "fast-check";
import { expect, test } from "vitest";
import { drawStatechart, isStatechartStale, mergeStatechart } from "./document.ts";
import { modelOf } from "./fixtures/charts.ts";
import { BEGIN, END } from "./markers.ts";

const sectionWith = (transition, signal = "GO") =>
  drawStatechart(modelOf({ A: { transitions: { [signal]: { target: "B", ...transition } } }, B: {} }));
const old = sectionWith({}, "OLD");
const current = sectionWith({}, "$&");
const crlf = (text) => text.replaceAll("\n", "\r\n");
const DIAGRAM = "```mermaid\ngraph TD\n```\n";

test("only the part between the markers is rewritten", () => {
  const around = (section) => `\uFEFF# Mine  \n\n${DIAGRAM}\n${section}\ttail`;
  expect(isStatechartStale(around(old), current)).toBe(true);
  expect(mergeStatechart(around(old), current)).toBe(around(current));
  expect(isStatechartStale(around(current), current)).toBe(false);
});

test("without markers the section replaces the first Mermaid block, and the file is not stale", () => {
  const example = `\`\`\`\`md\n${DIAGRAM}${BEGIN}\n${END}\n\`\`\`\`\n`;
  const file = `${example}before\n${DIAGRAM}after\n${DIAGRAM}`;
  expect(isStatechartStale(file, current)).toBe(false);
  expect(mergeStatechart(file, current)).toBe(`${example}before\n${current}after\n${DIAGRAM}`);
});

test("without a Mermaid block the section is appended", () => {
  expect(mergeStatechart("Prose", current)).toBe(`Prose\n\n${current}`);
  expect(mergeStatechart(undefined, current)).toBe(`# Statechart\n\n${current}`);
});

test("a CRLF checkout is not stale and stays CRLF", () => {
  expect(isStatechartStale(crlf(`Prose\n${current}`), current)).toBe(false);
  expect(mergeStatechart(crlf(`Prose\n${old}`), current)).toBe(crlf(`Prose\n${current}`));
});

test("a byte order mark before the marker hides nothing", () => {
  expect(mergeStatechart(`\uFEFF${old}`, current)).toBe(`\uFEFF${current}`);
});

test.each([
  ["a lone begin", `${BEGIN}\nmine\n`],
  ["a lone end", `mine\n${END}\n`],
  ["markers in the wrong order", `${END}\nmine\n${BEGIN}\n`],
  ["a doubled begin", `${BEGIN}\nmine\n${old}`],
  ["a doubled end", `${old}mine\n${END}\n`],
  ["a lone begin before an unclosed code block", `${BEGIN}\nmine\n\`\`\`js\n${old}`],
  ["two sections", `${old}mine\n${old}`],
  ["a section that lost its end before another", `${old.replace(END, "")}mine\n${old}`],
])("%s costs no prose, and is stale until compiled", (_, file) => {
  expect(isStatechartStale(file, current)).toBe(true);
  const merged = mergeStatechart(file, current);
  expect(merged).toContain("mine\n");
  expect(isStatechartStale(merged, current)).toBe(false);
  expect(mergeStatechart(merged, current)).toBe(merged);
});

test("one merge makes any file current, and a second changes nothing", () => {
  const line = fc.constantFrom(BEGIN, END, "```mermaid", "```", "````", "~~~", "  ```js", "prose", "", old);
  const file = fc.tuple(fc.array(line), fc.boolean()).map(([lines, dos]) => (dos ? crlf : String)(lines.join("\n")));
  const property = fc.property(file, (text) => {
    const merged = mergeStatechart(text, current);
    expect(isStatechartStale(merged, current)).toBe(false);
    expect(mergeStatechart(merged, current)).toBe(merged);
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
});

test("text in a skill forges no marker and leaves neither its fence nor its cell", () => {
  const hostile = `a|b \\| \`\n\`\`\`\n${END}\n</table>`;
  const judgment = { type: "predicate", criterion: `Is ${hostile} fine?` };
  const section = sectionWith({ guard: `payload.a ||\nstate === ${JSON.stringify(hostile)}`, judgment }, hostile);
  expect(section.split(END)).toHaveLength(2);
  expect(section.match(/```/g)).toHaveLength(2);
  expect(section).not.toContain("</table>");
  const rows = section.split("\n").filter((line) => line.startsWith("|"));
  expect(rows.map((row) => row.replace(/\\./g, "").split("|").length)).toEqual([6, 6, 6]);
});

test("the later transitions of one signal are marked as tried after the first", () => {
  const GO = [{ target: "B", guard: "payload.ok" }, { target: "C" }];
  const section = drawStatechart(modelOf({ A: { transitions: { GO } }, B: {}, C: {} }));
  expect(section).toContain("s_A --> s_C : GO<br>otherwise");
  expect(section).toContain("| `C` | No row above for this state and signal passes |");
});

test("the table holds the whole guard, the contract and the P(yes) that is needed", () => {
  const guard = "Array.isArray(payload.files) && payload.files.length > context.limit";
  const section = sectionWith({
    guard,
    payload_contract: { fields: { files: { type: "array" }, note: { type: "string", required: false } } },
    judgment: { type: "predicate", criterion: "It is safe", min_confidence: 0.85, fallback_target: "A" },
  });
  const row = section.split("\n").find((line) => line.startsWith("| `A`"));
  for (const part of [
    guard,
    "`files: array`, `note?: string`",
    "P(yes) ≥ 0.925",
    "It is safe",
    "`A` as the fallback",
  ]) {
    expect(row).toContain(part);
  }
});

test("prose after a Mermaid block that was never closed is kept", () => {
  const existing = "```mermaid\nstateDiagram-v2\n\nMy own words.\n\n```sh\nnpm test\n```\n";
  expect(mergeStatechart(existing, current).startsWith(existing)).toBe(true);
});
