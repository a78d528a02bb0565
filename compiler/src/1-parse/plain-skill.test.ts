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
