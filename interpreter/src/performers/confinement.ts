import { AsyncLocalStorage } from "node:async_hooks";

/** Turns a command and its arguments into one that runs it inside a host's sandbox. */
export type Confinement = (command: string[], cwd: string) => [string, ...string[]];

/** The sandbox of the call in progress. It holds for every command that the call sets off, in whichever run. */
export const confinement: AsyncLocalStorage<Confinement | undefined> = new AsyncLocalStorage();
