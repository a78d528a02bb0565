import { fstatSync, writeSync } from "node:fs";

let stream: NodeJS.WriteStream | undefined;

/** `process.stdout`, whose reader, such as `head`, may leave early. */
export function stdout(): NodeJS.WriteStream {
  stream ??= process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
  return stream;
}

/** Setting the stream up takes milliseconds, so it gets only what a pipe or a file does not take at once. */
export function printText(text: string): void {
  let rest = Buffer.from(text);
  try {
    // A Windows console needs the stream for its encoding.
    if (!stream && !fstatSync(1).isCharacterDevice()) rest = rest.subarray(writeSync(1, rest));
  } catch {
    // The stream waits for a full pipe, and meets any other fault again.
  }
  if (rest.length > 0) stdout().write(rest);
}
