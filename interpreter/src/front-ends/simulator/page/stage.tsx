import type { ComponentChildren, JSX, RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Finding, Scene, Scope } from "../protocol.ts";
import { AgentView } from "./agent-view.tsx";
import { Chart } from "./chart.tsx";
import { Ledger } from "./ledger.tsx";
import { Panel } from "./parts.tsx";
import { Risk } from "./risk.tsx";
import { SignalRow } from "./signal-row.tsx";

interface StageProps {
  scene: Scene;
  /** The event that was picked. Without one the stage follows the end. */
  at: number | undefined;
  onAt(seq: number | undefined): void;
  /** The one that was picked. */
  scope: Scope | undefined;
  onScope(scope: Scope): void;
  /** What else the run waits for, or belongs to. It stands above the signals. */
  aside?: ComponentChildren;
  underChart?: ComponentChildren;
  /** Controls, in place of the plain list of signals. */
  children?: ComponentChildren;
}

function Signals({ signals }: Pick<Scene, "signals">): JSX.Element {
  return (
    <ul class="signals">
      {signals.map((signal) => (
        <li key={signal.name} class="signal">
          <SignalRow {...signal} isOpen={signals.length === 1} />
        </li>
      ))}
    </ul>
  );
}

function FindingItem({ tone, title, who, subject, reason, confidence, output }: Finding): JSX.Element {
  return (
    <li class={tone}>
      <strong>{title}</strong>
      {who && <span class="muted">by {who}</span>}
      {confidence !== undefined && (
        <label class="confidence">
          confidence <meter value={confidence} /> {confidence.toFixed(2)}
        </label>
      )}
      {reason && <p>{reason}</p>}
      {subject && <code>{subject}</code>}
      {output && <pre class="output">{output}</pre>}
    </li>
  );
}

/** It opens on the last thing that went wrong, or else on how it ended. */
function Findings({ findings }: Pick<Scene, "findings">): JSX.Element {
  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    const box = list.current as HTMLOListElement;
    const cause = [...box.querySelectorAll<HTMLElement>("li:is(.bad, .doubt):has(p, pre)")].at(-1);
    box.scrollTop = cause ? cause.offsetTop - box.offsetTop - 8 : box.scrollHeight;
  }, [JSON.stringify(findings)]);
  return (
    <ol ref={list} class="body findings" aria-live="polite">
      {findings.map((finding) => (
        <FindingItem key={finding.seq} {...finding} />
      ))}
    </ol>
  );
}

/** In a narrow window the controls lie under the chart. A step that leads somewhere new scrolls back up to the toolbar and the chart. */
function useStepInSight(steps: number | undefined, place: string): RefObject<HTMLElement | null> {
  const root = useRef<HTMLElement>(null);
  const before = useRef({ steps, place });
  useLayoutEffect(() => {
    const hasLedOn = steps !== before.current.steps && place !== before.current.place;
    before.current = { steps, place };
    if (hasLedOn && (root.current?.getBoundingClientRect().top ?? 0) < 0)
      document.querySelector("nav")?.scrollIntoView();
  });
  return root;
}

/** One moment of a run, simulated or stored. */
export function Stage({ scene, at, onAt, scope, onScope, aside, underChart, children }: StageProps): JSX.Element {
  const { state, done, notices, gate, signals, findings, risk, controls } = scene;
  const isPast = scene.at < scene.total;
  const isAsking = !isPast && controls?.question !== undefined;
  const root = useStepInSight(controls?.plays.length, `${state} ${controls?.question?.title}`);
  return (
    <main ref={root} class={controls ? "stage simulated" : "stage"}>
      <div class="column">
        <Chart drawing={scene.drawing} state={state} done={done} scope={scope} onScope={onScope} />
        {underChart}
        {risk.length > 0 && <Risk frames={risk} at={scene.at} onPick={onAt} />}
      </div>
      <div class="column">
        <Panel title={isAsking ? "Pick an outcome" : "Open signals"} area="next">
          <div class="body" key={state}>
            {aside}
            {!controls &&
              notices.map((notice) => (
                <p key={notice} class="notice">
                  {notice}
                </p>
              ))}
            {gate && !scene.waiting && <p class="notice">A person is asked{gate.prompt ? `: ${gate.prompt}` : "."}</p>}
            {controls && isPast && <p class="notice">This is an earlier moment. Go to the latest event to go on.</p>}
            {signals.length === 0 && !isAsking && !controls?.endings.length && (
              <p class="muted">{done ? "The run is finished." : "No signal is open."}</p>
            )}
            {children && !isPast ? children : <Signals signals={signals} />}
          </div>
        </Panel>
        <Panel title="What happened" area="why">
          <Findings findings={findings} />
        </Panel>
      </div>
      <div class="column">
        <Panel title="What the agent sees" area="agent">
          <AgentView key={state} {...scene} />
        </Panel>
        <Ledger scene={scene} at={Math.min(at ?? Infinity, scene.total)} isFollowing={at === undefined} onPick={onAt} />
      </div>
    </main>
  );
}
