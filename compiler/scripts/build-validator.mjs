// Compiles the JSON Schemas to plain functions, since ajv takes about 100 ms to do so at run time.
import { readFileSync, writeFileSync } from "node:fs";
import { Ajv } from "ajv";
import standaloneCode from "ajv/dist/standalone/index.js";

/** Prose is for editors, and unknown keys are reported before validation, where a spelling can be suggested. */
function withoutAdvice(key, value) {
  if (key === "description" && typeof value === "string") return undefined;
  return key === "additionalProperties" && value === false ? undefined : value;
}

const load = (name) =>
  JSON.parse(readFileSync(new URL(`../../schemas/${name}`, import.meta.url), "utf8"), withoutAdvice);

const ajv = new Ajv({
  allErrors: true,
  messages: false,
  strictTypes: false,
  validateFormats: false,
  // Lengths are only ever compared with 1, so ajv's helper for counting code points is not needed.
  unicode: false,
  logger: false,
  code: { source: true, esm: true, lines: true },
  schemas: {
    manifest: load("skill.schema.json"),
    release: load("skill-release.schema.json"),
    tests: load("skill-test.schema.json"),
  },
});

const validators = standaloneCode(ajv, {
  validateManifest: "manifest",
  validateRelease: "release",
  validateTests: "tests",
  validateJsonSchema: "http://json-schema.org/draft-07/schema",
});

const code = [
  'import { isDeepStrictEqual } from "node:util";',
  "function append(list, items) { for (const item of items) list.push(item); return list; }",
  validators
    // ajv writes a `require` even into an ES module.
    .replace('require("ajv/dist/runtime/equal").default', "isDeepStrictEqual")
    // ajv copies its list of errors for each faulty item, which is quadratic in a large manifest full of faults.
    .replaceAll("vErrors.concat(", "append(vErrors, "),
];
writeFileSync(new URL("../src/1-parse/validators.generated.js", import.meta.url), code.join("\n"));
