import type { HostName } from "./hosts.ts";

/** One line of what `rsa doctor` says. */
export interface Finding {
  host?: HostName;
  /** A note is a choice that the user may have made on purpose. */
  status: "ok" | "note" | "problem";
  message: string;
}

export const ok = (message: string): Finding => ({ status: "ok", message });
export const note = (message: string): Finding => ({ status: "note", message });
export const problem = (message: string): Finding => ({ status: "problem", message });
