import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Drawing, Scope } from "../protocol.ts";
import { Nearby } from "./nearby.tsx";
import { Name, Switch } from "./parts.tsx";
import { Picture } from "./picture.tsx";

/** The active state, with the label and the target of each way out. */
const WAYS_OUT = ".is-leaf, .is-target, .is-open:has(text)";

interface ChartProps {
  drawing: Drawing;
  state: string;
  done: boolean;
  /** Unless one was picked, the whole chart is shown where all the ways out can be read in it. */
  scope: Scope | undefined;
  onScope(scope: Scope): void;
}

export function Chart({ drawing, state, done, scope, onScope }: ChartProps): JSX.Element {
  const { whole, nearby, fitsWhole } = drawing;
  const [isReadable, setReadable] = useState(true);
  const shown = whole ? (scope ?? (isReadable ? "whole" : "nearby")) : "nearby";
  return (
    <section class="panel chart" aria-label="Statechart">
      <div class="panel-head">
        <output class="state" aria-label="Active state">
          <Name text={state} />
        </output>
        {done && <small>finished</small>}
        {fitsWhole && (
          <Switch label="Scope" value={shown} options={{ nearby: "Nearby", whole: "Whole" }} onChange={onScope} />
        )}
      </div>
      <div class="chart-body">
        {shown === "nearby" && <Nearby key={state} state={state} {...nearby} />}
        {whole && (
          <Picture
            drawing={whole}
            part={WAYS_OUT}
            centre=".is-leaf"
            subject={state + whole.markup}
            onFits={setReadable}
            isCovered={shown === "nearby"}
          >
            <span class="key last">last transition</span>
            <span class="key open">open</span>
          </Picture>
        )}
      </div>
    </section>
  );
}
