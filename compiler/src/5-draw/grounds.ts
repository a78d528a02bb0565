import type { Model } from "@rsa/schemas";
import { footingOf, GROUND_KINDS, NO_SUCCESS, summaryOf } from "../3-check/grounds/grounds.ts";
import { markdownCode, markdownText } from "./escape.ts";
import { table } from "./tables.ts";

/** What every way to each successful end must pass, as Markdown blocks. */
export function drawGrounds(model: Model): string[] {
  const blocks = footingOf(model).grounds.flatMap((grounds) => {
    const rows = Object.entries(GROUND_KINDS).flatMap(([key, kind]) =>
      grounds[key as keyof typeof GROUND_KINDS].map(({ gate, at }) => [
        [kind],
        at.map(
          ({ state, signal }, index) => `${index > 0 ? "or " : ""}${markdownCode(signal)} in ${markdownCode(state)}`,
        ),
        [markdownText(gate)],
      ]),
    );
    return [summaryOf(grounds, markdownCode), ...table("", ["Kind", "On", "Passes when"], rows).slice(1)];
  });
  return ["## What success rests on", ...(blocks.length > 0 ? blocks : [NO_SUCCESS])];
}
