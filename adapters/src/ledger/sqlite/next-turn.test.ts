import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { inNextTurn } from "./next-turn.ts";

test("a callback that asks for the next turn does not run again in this one", async () => {
  const turnsSeen = [];
  let turn = 0;
  const again = () => {
    if (turnsSeen.push(turn) < 20) inNextTurn(again);
  };
  inNextTurn(again);
  for (; turnsSeen.length < 20; turn++) await nextTurn();
  expect(new Set(turnsSeen).size).toBe(20);
});

test("callbacks run in the order asked, each after the promises of the one before", async () => {
  const order = [];
  const note = (name) => new Promise(inNextTurn).then(() => order.push(name));
  const first = note("first").then(() => note("asked by the first"));
  await Promise.all([first, note("second"), new Promise((done) => inNextTurn(() => done(order.push("third"))))]);
  expect(order).toEqual(["first", "second", "third", "asked by the first"]);
});
