import type { MessagePort } from "node:worker_threads";

/** Node would take a thousand messages from one port before it turned to anything else, so the two take turns. */
let ports: { from: MessagePort; to: MessagePort } | undefined;
const callbacks: (() => void)[] = [];

function openPorts(): NonNullable<typeof ports> {
  const { port1, port2 } = new (process.getBuiltinModule("node:worker_threads").MessageChannel)();
  const listen = (port: MessagePort, other: MessagePort): void => {
    port.on("message", () => {
      ports = { from: port, to: other };
      if (callbacks.length === 1) for (const idle of [port, other]) idle.unref();
      callbacks.shift()?.();
    });
  };
  listen(port1, port2);
  listen(port2, port1);
  return { from: port1, to: port2 };
}

/** As `setImmediate`, with which a commit would hang in an app's test that fakes the timers. */
export function inNextTurn(callback: () => void): void {
  ports ??= openPorts();
  callbacks.push(callback);
  ports.to.ref();
  ports.from.postMessage(0);
}
