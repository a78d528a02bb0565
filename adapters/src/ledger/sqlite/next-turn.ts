import type { MessagePort } from "node:worker_threads";

let port: MessagePort | undefined;
const callbacks: (() => void)[] = [];

/**
 * In one turn Node visits each port once, and takes up to a thousand messages from it, new ones too.
 * A message that has to come back from the other port therefore misses this visit.
 */
function openPort(): MessagePort {
  const { port1: echo, port2: own } = new (process.getBuiltinModule("node:worker_threads").MessageChannel)();
  echo.on("message", () => echo.postMessage(0)).unref();
  return own.on("message", () => {
    if (callbacks.length === 1) own.unref();
    callbacks.shift()?.();
  });
}

/** As `setImmediate`, with which a commit would hang in an app's test that fakes the timers. */
export function inNextTurn(callback: () => void): void {
  port ??= openPort();
  callbacks.push(callback);
  port.ref();
  port.postMessage(0);
}
