import { prepareJev } from "../jev/adapter.ts";
import type { JevOptions } from "../jev/client.ts";
import { createPortableCascade } from "./portable.ts";
import type { Cascade, PortableCascadeOptions } from "./types.ts";

export type { Cascade };
export type CascadeOptions = PortableCascadeOptions & JevOptions;

/** Rules on judgments: asks the judgment's adapter, then its fallback adapter if the first cannot decide. */
export function createCascade(options: CascadeOptions = {}): Cascade {
  return createPortableCascade(prepareJev(options), options);
}
