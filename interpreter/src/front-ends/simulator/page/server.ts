import { useEffect, useState } from "preact/hooks";
import type { Api } from "../protocol.ts";

const POLL_MS = 400;
const LONGEST_PAUSE_MS = 5000;
/** A slow answer is asked for less often, so that watching a large ledger takes a small share of the machine. */
const REST_PER_WORK = 4;

export async function ask<Name extends keyof Api>(name: Name, body: Api[Name]["request"]): Promise<Api[Name]["reply"]> {
  const response = await fetch(`api/${name}`, { method: "POST", body: JSON.stringify(body) }).catch(() => {
    throw new Error("The simulator has stopped. Start it again with `rsa view`.");
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

/** The last reply, with the request that it answers. It stays while a newer one is on its way, or has failed. */
interface Asked<Name extends keyof Api> {
  request?: Api[Name]["request"];
  reply?: Api[Name]["reply"];
  error?: string;
}

/** Asks whenever the request or `revision` changes, and after a failure. With `poll`, it keeps asking. */
export function useServer<Name extends keyof Api>(
  name: Name,
  request: Api[Name]["request"] | undefined,
  { poll = false, revision }: { poll?: boolean; revision?: unknown } = {},
): Asked<Name> {
  const [asked, setAsked] = useState<Asked<Name>>({});
  useEffect(() => {
    if (!request) return;
    let isWanted = true;
    let timer: number | undefined;
    const round = async (): Promise<void> => {
      const began = performance.now();
      const news: Asked<Name> = await ask(name, request).then(
        (reply) => ({ request, reply, error: undefined }),
        (error: Error) => ({ error: error.message }),
      );
      if (!isWanted) return;
      setAsked((old) => (JSON.stringify({ ...old, ...news }) === JSON.stringify(old) ? old : { ...old, ...news }));
      const pause = Math.min(LONGEST_PAUSE_MS, Math.max(POLL_MS, (performance.now() - began) * REST_PER_WORK));
      if (poll || news.error) timer = setTimeout(round, pause);
    };
    void round();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [JSON.stringify(request), revision]);
  return asked;
}
