import { countOf } from "@rsa/compiler/machine";
import type { Remark } from "@rsa/schemas";
import type { JSX } from "preact";
import { scenarioOf } from "../counterexample.ts";
import type { Scenario } from "../protocol.ts";

const TONES = { error: "bad", warning: "doubt", note: "move" };

interface DiagnosticsProps {
  list: Remark[];
  isStale: boolean;
  /** A diagnostic's run is being stepped through, which needs the room. */
  isFolded: boolean;
  onOpen(scenario: Scenario, message: string): void;
}

export function Diagnostics({ list, isStale, isFolded, onOpen }: DiagnosticsProps): JSX.Element {
  const count = (wanted: string): number => list.filter(({ severity }) => severity === wanted).length;
  const tone = TONES[count("error") ? "error" : count("warning") ? "warning" : "note"];
  return (
    <details class={`diagnostics ${tone}`} open={count("error") > 0 && !isFolded} hidden={list.length === 0}>
      <summary>
        {Object.keys(TONES)
          .flatMap((severity) => (count(severity) ? countOf(count(severity), severity) : []))
          .join(", ")}{" "}
        in the skill
        {isStale && ". The simulation uses the last version that could be built."}
      </summary>
      <ul aria-label="Diagnostics">
        {list.map(({ code, severity, message, help, file, line, column, excerpt, run }, index) => (
          <li key={index} class={TONES[severity]}>
            <strong>{code}</strong> {message} <span class="muted">{help}</span>{" "}
            {run && (
              <button type="button" onClick={() => onOpen(scenarioOf(run), message)}>
                Step through this run
              </button>
            )}
            <pre>
              <span class="muted">{`${file}:${line}:${column}`}</span> {excerpt?.text.trim()}
            </pre>
          </li>
        ))}
      </ul>
    </details>
  );
}
