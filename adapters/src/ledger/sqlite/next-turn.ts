import type { MessageChannel } from "node:worker_threads";

let channel: MessageChannel | undefined;
const callbacks: (() => void)[] = [];

/** As `setImmediate`, with which a commit would hang in an app's test that fakes the timers. */
export function inNextTurn(callback: () => void): void {
  if (!channel) {
    channel = new (process.getBuiltinModule("node:worker_threads").MessageChannel)();
    const { port1 } = channel;
    port1.on("message", () => {
      if (callbacks.length === 1) port1.unref();
      callbacks.shift()?.();
    });
  }
  callbacks.push(callback);
  channel.port1.ref();
  channel.port2.postMessage(0);
}
