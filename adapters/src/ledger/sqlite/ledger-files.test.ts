import { beforeEach, expect, test, vi } from "vitest";
import { LedgerFiles } from "./ledger-files.ts";

const disk = vi.hoisted(() => ({ stats: {}, asked: [] }));
vi.mock("node:fs", () => ({ statSync: (path) => disk.asked.push(path) && disk.stats[path] }));

beforeEach(() => {
  disk.stats = { "/link": { ino: 1 }, "/a": { ctimeMs: 10_000 }, "/a/db-wal": { ino: 2 }, "/a/db-shm": { ino: 3 } };
  return () => vi.useRealTimers();
});

function checkedAt(now) {
  vi.setSystemTime(now);
  const files = new LedgerFiles("/link", "/a/db");
  expect(files.lost()).toBeUndefined();
  disk.asked = [];
  return files;
}

test("the log is left alone while its folder is quiet, but the name that leads to the database is not", () => {
  const files = checkedAt(20_000);
  expect([files.lost(), disk.asked]).toEqual([undefined, ["/a", "/link"]]);
  disk.stats["/link"] = { ino: 9 };
  expect(files.lost()).toBe("/link");
});

test("a change within the tick of a coarse clock is seen, though the folder's time stays", () => {
  const files = checkedAt(11_999);
  disk.stats["/a/db-wal"] = { ino: 9 };
  vi.setSystemTime(20_000);
  expect(files.lost()).toBe("/a/db-wal");
});

test("so is one after the clock was set back", () => {
  const files = checkedAt(20_000);
  Object.assign(disk.stats, { "/a": { ctimeMs: 5_000 }, "/a/db-shm": undefined });
  expect([files.lost(), files.lost()]).toEqual(["/a/db-shm", "/a/db-shm"]);
});

test("without a link only a quiet folder is looked at, and another folder in its place is seen", () => {
  disk.stats["/a/db"] = { ino: 1 };
  vi.setSystemTime(20_000);
  const files = new LedgerFiles("/a/db", "/a/db");
  files.lost();
  disk.asked = [];
  expect([files.lost(), disk.asked]).toEqual([undefined, ["/a"]]);
  Object.assign(disk.stats, { "/a": { ctimeMs: 10_000, ino: 8 }, "/a/db": { ino: 9 } });
  expect(files.lost()).toBe("/a/db");
});
