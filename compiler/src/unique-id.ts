import { randomUUID } from "node:crypto";

/** A UUID that has to be unique, but not secret. The commands are built with `cli/quick-id.ts` in its place. */
export const uniqueId: () => string = randomUUID;
