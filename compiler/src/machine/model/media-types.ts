import type { MediaType } from "@rsa/schemas";

/** How each type of evidence becomes a value. */
export const PROJECTIONS: Record<MediaType, "utf8" | "json"> = {
  "text/plain": "utf8",
  "text/markdown": "utf8",
  "application/json": "json",
};

export const isMediaType = (value: unknown): value is MediaType =>
  typeof value === "string" && Object.hasOwn(PROJECTIONS, value);
