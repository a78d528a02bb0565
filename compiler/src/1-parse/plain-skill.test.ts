import { expect, test } from "vitest";
import { PlainSkill } from "./plain-skill.ts";

test.each([
  ["Never push to main.", "Never push to main.", true],
  ["**Never push to main**, please.", "Never push to main", true],
  ["- Never push\n- Be brief", "Never push", true],
  ["Never push\r\n\r\nmore", "Never push", true],
  ["Never push", "Never push", true],
  ["Never push to main.", "Never", false],
  ["You must\n  not skip them.", "You must", false],
])("in %j, the quotation %j lists the rule: %s", (text, says, isListed) => {
  const skill = new PlainSkill(text);
  expect(skill.rulesOutside(skill.find(says)).length).toBe(isListed ? 0 : 1);
});

const WRAPPED = `# Never a heading

Be brief. You must name a
source, e.g. a book. **Never hurry.** Then rest, and do
not ask.

Always:
- Tidy up
- Never push
1. Don't guess.

> You must sign
> each page.
`;
const SENTENCES = [
  "You must name a source, e.g. a book.",
  "**Never hurry.**",
  "Then rest, and do not ask.",
  "Never push",
  "Don't guess.",
  "You must sign each page.",
];

test.each(["\n", "\r\n"])("an unlisted rule is its whole sentence, which can be listed as it is (%j)", (lineEnd) => {
  const skill = new PlainSkill(WRAPPED.replaceAll("\n", lineEnd));
  const unlisted = (listed: string[]) =>
    skill.rulesOutside(listed.flatMap((rule) => skill.find(rule))).map(({ sentence }) => sentence);
  expect(unlisted([])).toEqual(SENTENCES);
  expect(unlisted(SENTENCES.slice(1))).toEqual([SENTENCES[0]]);
  expect(unlisted(SENTENCES)).toEqual([]);
  expect(skill.titles).toEqual(["Never a heading"]);
});
