import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { markRoundedIntegers, ROUNDED_ARGUMENT } from "./exact-numbers.ts";

test("only a call whose arguments would be rounded is marked, however its text is cut", async () => {
  const calls = ['{"n":[-9007199254740993]}', '{"n":9007199254740991}', '{"n":"é 9007199254740993"}'];
  const lines = calls.map(
    (args, id) => `{"id":${id},"params":{"_meta":{"at":12345678901234567891},"arguments":${args}}}\n`,
  );
  const bytes = [...Buffer.from(lines.join(""))].map((byte) => Buffer.of(byte));
  const passed = (await text(markRoundedIntegers(Readable.from(bytes), 1000)))
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(passed.map(({ id, params }) => [id, params.arguments[ROUNDED_ARGUMENT]])).toEqual([
    [0, "-9007199254740993"],
    [1, undefined],
    [2, undefined],
  ]);
  expect(passed[2].params.arguments.n).toBe("é 9007199254740993");
});
