import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/**
 * A way to a server that can lose its replies, as a broken network does. While `silent` it swallows them all.
 * A request that holds the text `cutAfter` is passed on, and its connection is cut when the reply comes.
 */
export async function relayTo(serverUrl: string) {
  const url = new URL(serverUrl);
  const port = Number(url.port);
  const sockets: Socket[] = [];
  const relay = { url, silent: false, cutAfter: "" };
  const listener = createServer((near) => {
    const far = connect(port, url.hostname);
    let isDoomed = false;
    sockets.push(near, far);
    near.on("error", () => far.destroy()).pipe(far);
    near.on("data", (bytes) => (isDoomed ||= relay.cutAfter !== "" && bytes.includes(relay.cutAfter)));
    far.on("error", () => near.destroy());
    far.on("data", (bytes) => (isDoomed ? near.destroy() : relay.silent || near.write(bytes)));
  }).listen(0, url.hostname);
  await once(listener, "listening");
  url.port = `${(listener.address() as AddressInfo).port}`;
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    listener.close();
  });
  return relay;
}
