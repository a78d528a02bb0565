import type { ComponentChildren, JSX } from "preact";
import type { Finding, Scene, Scope } from "../protocol.ts";
import { Chart } from "./chart.tsx";
import { Ledger } from "./ledger.tsx";
import { jsonText, Panel } from "./parts.tsx";
import { Risk } from "./risk.tsx";

interface StageProps {
  scene: Scene;
  /** The event that was picked. Without one the stage follows the end. */
  at: number | undefined;
  onAt(seq: number | undefined): void;
  onScope(scope: Scope): void;
  /** Controls, in place of the plain list of signals. */
  children?: ComponentChildren;
}

function Signals({ signals }: Pick<Scene, "signals">): JSX.Element {
  return (
    <ul class="signals">
      {signals.map(({ name, contract }) => (
        <li key={name} class="signal">
          <h3>{name}</h3>
          <p class="contract">{contract}</p>
        </li>
      ))}
    </ul>
  );
}

function FindingItem({ tone, title, subject, reason, confidence }: Finding): JSX.Element {
  return (
    <li class={tone}>
      <strong>{title}</strong>
      {subject && <code>{subject}</code>}
      {confidence !== undefined && (
        <label class="confidence">
          confidence <meter value={confidence} /> {confidence.toFixed(2)}
        </label>
      )}
      {reason && <p>{reason}</p>}
    </li>
  );
}

function AgentView({ prompt, tools, context, hidden, changed }: Scene): JSX.Element {
  const entries = Object.entries(context);
  return (
    <div class="body">
      <h3>Tools</h3>
      <ul class="tools" aria-label="Tools">
        {tools.map((tool) => (
          <li key={tool}>{tool}</li>
        ))}
      </ul>
      {tools.length === 0 && <p class="muted">None listed</p>}
      <h3>Prompt</h3>
      {prompt ? <pre class="prompt">{prompt.trim()}</pre> : <p class="muted">None</p>}
      <h3>Context</h3>
      <dl class="context">
        {entries.map(([key, value]) => (
          <div key={key} class={changed.includes(key) ? "changed" : undefined}>
            <dt>
              {key} {changed.includes(key) && <small>set now</small>}{" "}
              {hidden.includes(key) && <small>out of scope</small>}
            </dt>
            <dd>{jsonText(value)}</dd>
          </div>
        ))}
      </dl>
      {entries.length === 0 && <p class="muted">Empty</p>}
    </div>
  );
}

/** One moment of a run, simulated or stored. */
export function Stage({ scene, at, onAt, onScope, children }: StageProps): JSX.Element {
  const { state, done, notices, gate, signals, findings, risk, controls } = scene;
  const isPast = scene.at < scene.total;
  const isAsking = !isPast && controls?.question !== undefined;
  const pick = (seq: number): void => onAt(seq < scene.total ? seq : undefined);
  return (
    <main class="stage">
      <div class="column">
        <Chart drawing={scene.drawing} state={state} done={done} onScope={onScope} />
        {risk.length > 0 && <Risk frames={risk} at={scene.at} onPick={pick} />}
      </div>
      <div class="column">
        <Panel title={isAsking ? "Pick an outcome" : "Open signals"} area="next">
          <div class="body">
            {!controls &&
              notices.map((notice) => (
                <p key={notice} class="notice">
                  {notice}
                </p>
              ))}
            {gate && <p class="notice">A person is asked{gate.prompt ? `: ${gate.prompt}` : "."}</p>}
            {controls && isPast && <p class="notice">This is an earlier moment. Go to the latest event to go on.</p>}
            {signals.length === 0 && !isAsking && (
              <p class="muted">{done ? "The run is finished." : "No signal is open."}</p>
            )}
            {children && !isPast ? children : <Signals signals={signals} />}
          </div>
        </Panel>
        <Panel title="What happened" area="why">
          <ol class="body findings" aria-live="polite">
            {findings.map((finding) => (
              <FindingItem key={finding.seq} {...finding} />
            ))}
          </ol>
        </Panel>
      </div>
      <div class="column">
        <Panel title="What the agent sees" area="agent">
          <AgentView {...scene} />
        </Panel>
        <Ledger scene={scene} at={at ?? scene.total} onPick={pick} />
      </div>
    </main>
  );
}
