// scripts/build-declarations.mjs writes the list.
export const DECLARATIONS: {
  name: string;
  place: "xstate" | "config" | "guards" | "actions" | "machine" | "language";
  /** A part with a `rule` is printed only for a skill whose rules have that key. */
  parts: { text: string; uses: string[]; rule?: string }[];
}[];
