import type { JSX } from "preact";
import type { Nearby as Around, WayOut } from "../protocol.ts";
import { Name } from "./parts.tsx";

/** With more ways out than this, they stand closer together, so that all are in sight. */
const ROOMY = 7;

/** A state beside the active one goes by its own name. */
function shortName(path: string, leaf: string): string {
  const parent = leaf.slice(0, leaf.lastIndexOf(".") + 1);
  return path.startsWith(parent) ? path.slice(parent.length) : path;
}

function Way({ signal, conditions, guard, inheritedFrom, targets, state }: WayOut & { state: string }): JSX.Element {
  return (
    <li>
      <div class="arrow">
        <div class="label" title={guard}>
          <strong>
            <Name text={signal} />
          </strong>{" "}
          <span class="muted">
            {[...conditions, ...(inheritedFrom ? [`on ${inheritedFrom.split(".").at(-1)}`] : [])].join(" ")}
          </span>
        </div>
      </div>
      <div class="targets">
        {targets.map(({ to, outcome, look }, index) => (
          <div key={index} class={`box ${look ?? ""}`} title={to}>
            {outcome && <span class="muted">{outcome}: </span>}
            <Name text={shortName(to, state)} />
          </div>
        ))}
      </div>
    </li>
  );
}

/** The active state with one row for each way out. Its text wraps, so it needs no zoom. */
export function Nearby({ state, came, notes, ways }: Around & { state: string }): JSX.Element {
  return (
    <div class={ways.length > ROOMY ? "nearby crowded" : "nearby"}>
      <div class="here">
        <div class="box leaf">
          <Name text={state.slice(state.lastIndexOf(".") + 1)} />
          {notes.map((note) => (
            <div key={note}>{note}</div>
          ))}
        </div>
        {came && (
          <p class="came">
            ← <Name text={came.by} /> <span class="muted">from</span> <Name text={shortName(came.from, state)} />
          </p>
        )}
      </div>
      <ul aria-label="Ways out">
        {ways.map((way, index) => (
          <Way key={index} {...way} state={state} />
        ))}
      </ul>
    </div>
  );
}
