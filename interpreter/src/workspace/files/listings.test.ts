import fc from "fast-check";
import { expect, test } from "vitest";
import { unshared } from "./listings.ts";

test("two listings differ in just the entries that were edited", () => {
  const paths = Array.from({ length: 400 }, (_, n) => `${1000 + n}${"x".repeat(n === 200 ? 5000 : n % 7)}`);
  const edits = fc.dictionary(fc.constantFrom(...paths), fc.constantFrom("first", "second", "other"), { maxKeys: 12 });
  const property = fc.property(edits, (edited) => {
    const listing = (lacks, id) =>
      paths
        .map((path) => (edited[path] === lacks ? "" : `H 100644 ${edited[path] === "other" ? id : 0} 0\t${path}\0`))
        .join("");
    const found = unshared(listing("second", 1), listing("first", 2)).map((some) => some.map(({ path }) => path));
    expect(found).toEqual(
      ["first", "second"].map((side) => paths.filter((path) => [side, "other"].includes(edited[path]))),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
