import { expect, test } from "vitest";
import { CATALOGUE } from "./catalogue.ts";

const INTRODUCTION = `# Diagnostics

<!-- Made from compiler/src/diagnostics/catalogue.ts by \`npx vitest run compiler/src/diagnostics -u\`. -->

Every finding of \`rsa-compile\` has one of these codes, and says how to mend it. An error fails the command with exit
code 1, and that skill's files are not written. A warning fails it only with \`--strict\`. A note is advice, and fails
nothing. JSON lists notes under \`notes\`, and the others under \`diagnostics\`.

A skill is checked only once its manifest reads without an error, so more findings may follow when you mend one.

A comment silences a warning or a note on its own line, or on the next if it stands alone. It silences no error but
[\`weakened\`](checking.md#an-edit-does-not-weaken-a-skill).

| In | Write |
|---|---|
| YAML | \`# rsa-ignore CODE: reason\` |
| A prompt or a template | \`{{! rsa-ignore CODE: reason }}\` |`;

test("the manual has an entry for every code", async () => {
  const rows = Object.entries(CATALOGUE).map(
    ([code, { severity, summary }]) => `| \`${code}\` | ${severity} | ${summary} |`,
  );
  const table = ["| Code | Severity | Meaning |", "|---|---|---|", ...rows].join("\n");
  await expect(`${INTRODUCTION}\n\n${table}\n`).toMatchFileSnapshot("../../../docs/diagnostics.md");
});
