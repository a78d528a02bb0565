import { countOf } from "@rsa/compiler/machine";
import type { Remark } from "@rsa/schemas";
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { scenarioOf } from "../counterexample.ts";
import type { Play, Scenario, Scope } from "../protocol.ts";
import { Controls } from "./controls.tsx";
import { Alert, Empty } from "./parts.tsx";
import { SaveTest } from "./save-test.tsx";
import { useScenario } from "./scenario.ts";
import { ask, useServer } from "./server.ts";
import { Stage } from "./stage.tsx";

const TONES = { error: "bad", warning: "doubt", note: "move" };

interface DiagnosticsProps {
  list: Remark[];
  isStale: boolean;
  onOpen(scenario: Scenario): void;
}

function Diagnostics({ list, isStale, onOpen }: DiagnosticsProps): JSX.Element {
  const count = (wanted: string): number => list.filter(({ severity }) => severity === wanted).length;
  const tone = TONES[count("error") ? "error" : count("warning") ? "warning" : "note"];
  return (
    <details class={`diagnostics ${tone}`} open={count("error") > 0} hidden={list.length === 0}>
      <summary>
        {Object.keys(TONES)
          .flatMap((severity) => (count(severity) ? countOf(count(severity), severity) : []))
          .join(", ")}{" "}
        in the skill
        {isStale && ". Below is the last version that could be built."}
      </summary>
      <ul aria-label="Diagnostics">
        {list.map(({ code, severity, message, help, file, line, column, excerpt, run }, index) => (
          <li key={index} class={TONES[severity]}>
            <strong>{code}</strong> {message} <span class="muted">{help}</span>{" "}
            {run && (
              <button type="button" onClick={() => onOpen(scenarioOf(run))}>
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

/** It stays mounted while a run is watched, so that edited payloads are still there afterwards. */
export function Simulate({ skill, isShown }: { skill: string; isShown: boolean }): JSX.Element | null {
  const [scenario, setScenario] = useScenario(skill);
  const [isSaving, setSaving] = useState(false);
  const [at, setAt] = useState<number>();
  /** The plays of a diagnostic's run, for as long as the simulation keeps to them. */
  const [opened, setOpened] = useState<Play[]>();
  const [scope, setScope] = useState<Scope>();
  const drafts = useRef(new Map<string, string>()).current;
  const folder = useServer("skill", isShown ? { skill } : undefined, { poll: true });
  const { revision, builds = true, remarks = [] } = folder.reply ?? {};
  const shown = useServer("scene", revision ? { skill, source: scenario, at, scope } : undefined, { revision });
  if (!isShown) return null;

  const scene = shown.reply;
  const { input, plays: all } = (shown.request?.source ?? scenario) as Scenario;
  const { plays = [], misfit } = scene?.controls ?? {};
  const show = (next: Scenario): void => {
    setScenario(next);
    setAt(undefined);
  };
  /** Rejects, and changes nothing, if the server cannot use what was typed. */
  const tryOut = async (next: Scenario): Promise<void> => {
    const { controls } = await ask("scene", { skill, source: next, scope });
    if (controls?.misfit) throw new Error(controls.misfit);
    show({ ...next, plays: controls?.plays ?? [] });
  };
  const leaveFor = (next: Scenario): Promise<void> => tryOut(next).then(() => setOpened(undefined));
  const play = (next: Play): Promise<void> => leaveFor({ input, plays: [...plays, next] });
  const open = (run: Scenario): void => {
    setOpened(run.plays);
    show({ input: run.input, plays: [] });
  };
  const made = scenario.plays.length;

  return (
    <>
      <nav aria-label="Simulation">
        <span class="muted">Nothing is stored, judged or run</span>
        <button
          type="button"
          aria-disabled={plays.length === 0}
          onClick={() => show({ input, plays: plays.slice(0, -1) })}
        >
          Step back
        </button>
        {opened && (
          <button
            type="button"
            aria-disabled={made >= opened.length}
            onClick={() => show({ input: scenario.input, plays: opened.slice(0, made + 1) })}
          >
            Step forward ({made} of {opened.length})
          </button>
        )}
        <button type="button" onClick={() => show({ input: shown.error ? undefined : input, plays: [] })}>
          Restart
        </button>
        <button type="button" aria-haspopup="dialog" onClick={() => setSaving(true)}>
          Save as test
        </button>
        {isSaving && <SaveTest skill={skill} scenario={{ input, plays }} onClose={() => setSaving(false)} />}
      </nav>
      <div class="banners">
        <Alert text={folder.error ?? (scene || builds ? shown.error : undefined)} />
        <Diagnostics list={remarks} isStale={!builds && scene !== undefined} onOpen={open} />
        {misfit && (
          <p class="notice" role="status">
            The simulation stops after step {plays.length} of {all.length}. {misfit}
          </p>
        )}
      </div>
      {scene?.controls ? (
        <Stage
          scene={scene}
          at={at}
          onAt={(seq) => setAt(seq === scene.total ? undefined : seq)}
          scope={scope}
          onScope={setScope}
        >
          <Controls
            scene={scene}
            controls={scene.controls}
            drafts={drafts}
            onPlay={play}
            onInput={(text) => leaveFor({ input: text, plays: [] })}
          />
        </Stage>
      ) : (
        !builds && <Empty title="The skill cannot be built">Mend its errors and save. It then appears here.</Empty>
      )}
    </>
  );
}
