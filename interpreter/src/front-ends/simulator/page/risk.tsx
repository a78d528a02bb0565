import type { JSX } from "preact";
import type { RiskFrame } from "../protocol.ts";
import { Panel } from "./parts.tsx";

interface RiskProps {
  frames: RiskFrame[];
  at: number;
  onPick(seq: number): void;
}

/** With more frames than this, dots would hide the lines. */
const ROOMY = 10;

function moveAlong({ key, currentTarget }: KeyboardEvent): void {
  const { previousElementSibling: before, nextElementSibling: after } = currentTarget as Element;
  const next = key === "ArrowLeft" ? before : key === "ArrowRight" ? after : null;
  if (!(next instanceof HTMLButtonElement)) return;
  next.focus();
  next.click();
}

/** The homeostat's smoothed signals, one column for each frame that the sensors saw. */
export function Risk({ frames, at, onPick }: RiskProps): JSX.Element {
  const current = frames.findLast(({ seq }) => seq <= at);
  const names = Object.keys(frames[0]?.risk ?? {});
  // A line of no length with round ends is a dot that stays round when the plot is stretched.
  const points = (name: string): string[] => frames.map(({ risk }, index) => `${index + 0.5},${1 - (risk[name] ?? 0)}`);
  const outputs = [...new Set(frames.map(({ output }) => output))].filter((output) => output !== "continue");
  const verdict = current && (
    <>
      <small class={current.output}>{current.output}</small>
      <span class="bands">
        {outputs.map((output) => (
          <span key={output} class={output}>
            {output}
          </span>
        ))}
      </span>
    </>
  );
  return (
    <Panel title="Risk over time" area="risk" aside={verdict}>
      <div class="plot">
        <div class="axis muted" aria-hidden="true">
          <span>1</span>
          <span>0.5</span>
          <span>0</span>
        </div>
        <div class="frames">
          {frames.map((frame) => (
            <button
              type="button"
              key={frame.seq}
              class={frame.output}
              aria-current={frame === current}
              aria-label={`Event ${frame.seq}: ${frame.output}`}
              title={`${frame.output}: ${frame.reason}`}
              tabIndex={frame === (current ?? frames[0]) ? 0 : -1}
              onKeyDown={moveAlong}
              onClick={() => onPick(frame.seq)}
            />
          ))}
          <svg viewBox={`0 0 ${frames.length} 1`} preserveAspectRatio="none" aria-hidden="true">
            <path class="grid" d={[0, 0.5, 1].map((y) => `M0,${y}H${frames.length}`).join("")} />
            {names.map((name) => (
              <g key={name} class={name}>
                <polyline points={points(name).join(" ")} />
                {frames.length <= ROOMY && <path class="dots" d={`M${points(name).join("h0M")}h0`} />}
              </g>
            ))}
          </svg>
        </div>
        <dl class="legend">
          {names.map((name) => (
            <div key={name} class={name}>
              <dt>{name}</dt>
              <dd>{current?.risk[name]?.toFixed(2) ?? "–"}</dd>
            </div>
          ))}
        </dl>
      </div>
      {current && <p class="cause muted">{current.reason}</p>}
    </Panel>
  );
}
