import { expect, test } from "vitest";
import { formatPretty } from "./pretty.ts";
import { SourceText } from "./source-text.ts";

function excerptOf(text, word) {
  const start = text.indexOf(word);
  const diagnostic = new SourceText("f", text).diagnose({ code: "invalid-value", message: "Wrong." }, [
    start,
    start + word.length,
  ]);
  return formatPretty([diagnostic]).split("\n").slice(1, 3);
}

test("the caret stands under the fault after tabs and wide characters", () => {
  expect(excerptOf("計画:\t完了", "完了")).toEqual(["  1 | 計画: 完了", "    |       ^^^^"]);
});

test("a long line is cut around the fault", () => {
  const [line, carets] = excerptOf(`${"a".repeat(5000)}HERE${"z".repeat(5000)}`, "HERE");
  expect(line.length).toBeLessThan(200);
  expect(carets.indexOf("^^^^")).toBe(line.indexOf("HERE"));
});

test("control characters do not reach the terminal", () => {
  expect(excerptOf("\u001B[2Jkey", "key")[0]).toBe("  1 | \uFFFD[2Jkey");
});
