import { expect, test } from "vitest";
import { evaluated, printedGuards, scopeOf } from "./fixtures/guards.ts";

const TOO_MUCH = "the guard needs more time or memory than a guard may use";
const forty = JSON.stringify([...Array(40).keys()]);
const doubled = `${forty}.reduce(a => [a, a], [])`;

test.each([
  "'a'.repeat(5e8)",
  "''.padStart(5e8)",
  "Array(4e9).includes(1)",
  "Array.from({ length: 4e9 })",
  "(holes => [...payload.s].some(() => holes.some(Boolean)))(Array(1e6))",
  "Array(1e5).join('a'.repeat(1e5))",
  `${forty}.reduce(a => a + a, 'a')`,
  `${forty}.reduce(a => \`\${a}\${a}\`, 'a')`,
  `${forty}.reduce(a => a.concat(a), [1])`,
  `${forty}.reduce(a => [...a, ...a], [1])`,
  `${forty}.reduce(a => JSON.stringify(a), '"')`,
  `[1, 2]${".flatMap((x, i, all) => all)".repeat(9)}`,
  `[1, 2]${".map((x, i, all) => all)".repeat(40)} < 1`,
  `${doubled}.flat(99)`,
  `${doubled} == 1`,
  `payload[${doubled}]`,
  `JSON.stringify(${doubled})`,
  `[${doubled}, 1].toSorted()`,
  `[1, 2].toSorted(() => ${doubled})`,
  `Object.fromEntries([[${doubled}, 1]])`,
  `Math.abs(${doubled})`,
  `${`${forty}.some(x => `.repeat(7)}false${")".repeat(7)}`,
  "Array(1e6).fill().map(() => ({ a: {}, b: [], c: {} }))",
  "Object.entries('a'.repeat(1e7))",
  "({ ...'a'.repeat(1e7) })",
  "payload.s.replaceAll('', payload.s)",
  'payload.s.replace(/a/g, "$`")',
  "payload.s.replace(/a/g, () => payload.s)",
  "payload.s.match(/(?=(a*))/g)",
  "payload.s.repeat(40).lastIndexOf(payload.s + 'b')",
  "/a*a*a*a*b/.test(payload.s)",
  "/a+$/.test(payload.s + '!')",
  "/^(a|a){60}b/.test(payload.s)",
  "/^(?:(?:|){40})?b/.test('a')",
  "payload.s.match('(a+)+b')",
])("%s is stopped, evaluated or printed", (source) => {
  const payload = { s: "a".repeat(100_000) };
  expect(evaluated(source, payload)).toEqual({ error: TOO_MUCH });
  expect(() => printedGuards([source])[0](scopeOf(payload))).toThrow(TOO_MUCH);
});

const items = Array.from({ length: 80_000 }, (_, at) => ({ id: `id-${at}`, note: "fine by me", size: at }));
const log = "ok 1234 - a test that passed, as tests should do\n".repeat(85_000);

test.each([
  "payload.items.every(item => item && typeof item.id === 'string' && item.note.trim().length > 0 && item.size >= 0)",
  "payload.items.every(item => /^id-\\d+$/.test(item.id) && ['fine by me', 'no'].includes(item.note))",
  "payload.items.map(item => item.id).sort().every((id, at, ids) => id !== ids[at - 1])",
  "payload.items.slice(0, 2000).every(a => payload.items.some(b => b.id === a.id))",
  "payload.items.reduce((total, item) => total + item.size, 0) > 0",
  "JSON.stringify(payload.items).length > 1e6",
  "!payload.log.toLowerCase().includes('failed')",
  "!/^not ok|error.*fatal|\\bpanic\\b/im.test(payload.log)",
  "/[\\s\\S]+/.test(payload.log)",
  "payload.log.split(/\\r?\\n/).filter(Boolean).every(line => line.startsWith('ok'))",
  "payload.log.replace(/\\s+/g, ' ').length > 0",
])("%s has room on a payload of 4 MiB", (source) => {
  expect(evaluated(source, { items, log })).toEqual({ value: true });
});
