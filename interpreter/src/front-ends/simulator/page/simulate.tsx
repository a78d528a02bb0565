import { countOf } from "@rsa/compiler/machine";
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Play, Scenario, Scope } from "../protocol.ts";
import { Controls } from "./controls.tsx";
import { Diagnostics } from "./diagnostics.tsx";
import { Alert, Empty } from "./parts.tsx";
import { SaveTest } from "./save-test.tsx";
import { describePlay, type Steps, useSteps } from "./scenario.ts";
import { ask, useServer } from "./server.ts";
import { Stage } from "./stage.tsx";

const countIn = ({ plays, ahead = [] }: Steps): number => plays.length + ahead.length;

/** It stays mounted while a run is watched, so that edited payloads are still there afterwards. */
export function Simulate({ skill, isShown }: { skill: string; isShown: boolean }): JSX.Element | null {
  const [steps, setSteps] = useSteps(skill);
  /** The steps as they were before the last change, if that dropped some. */
  const [undo, setUndo] = useState<{ steps: Steps; dropped: number }>();
  const [isSaving, setSaving] = useState(false);
  const [at, setAt] = useState<number>();
  const [scope, setScope] = useState<Scope>();
  const drafts = useRef(new Map<string, string>()).current;
  const folder = useServer("skill", isShown ? { skill } : undefined, { poll: true });
  const { revision, builds = true, isChecked = true, remarks = [], fault } = folder.reply ?? {};
  const { input, ahead = [], shows } = steps;
  const source: Scenario = { input, plays: steps.plays };
  const shown = useServer("scene", revision ? { skill, source, at, scope } : undefined, { revision });
  if (!isShown) return null;

  const scene = shown.reply;
  const isCurrent = JSON.stringify(shown.request?.source) === JSON.stringify(source);
  const { plays = steps.plays, misfit } = (isCurrent && scene?.controls) || {};
  /** The steps that no longer fit since an edit. They are kept, and tried again after each change. */
  const stranded = steps.plays.slice(plays.length);

  const show = (next: Steps, dropped = 0): void => {
    setUndo(dropped > 0 ? { steps, dropped } : undefined);
    setSteps(next);
    setAt(undefined);
  };
  /** Returns the plays as they were made. Rejects if the server cannot use what was typed. */
  const tryOut = async (next: Scenario): Promise<Play[]> => {
    const { controls } = await ask("scene", { skill, source: next, scope });
    if (controls?.misfit) throw new Error(controls.misfit);
    return controls?.plays ?? [];
  };
  const play = async (next: Play): Promise<void> => {
    // These controls belong to a scene that is about to be replaced.
    if (!isCurrent) return;
    show({ input, plays: [...(await tryOut({ input, plays: [...plays, next] })), ...stranded] }, ahead.length);
  };
  const startWith = async (text: string): Promise<void> =>
    show({ input: text, plays: await tryOut({ input: text, plays: [] }) }, countIn(steps));
  const back = (): void => {
    if (plays.length > 0)
      show({ ...steps, plays: plays.slice(0, -1), ahead: [...plays.slice(-1), ...stranded, ...ahead] });
  };
  const mayGoForward = ahead.length > 0 && stranded.length === 0;
  const forward = (): void => {
    if (mayGoForward) show({ ...steps, plays: [...plays, ...ahead.slice(0, 1)], ahead: ahead.slice(1) });
  };
  const restart = (): void =>
    show({ ...steps, input: shown.error ? undefined : input, plays: [], ahead: [...steps.plays, ...ahead] });

  return (
    <>
      <nav aria-label="Simulation">
        <span class="muted" role="status">
          {undo
            ? `${countOf(undo.dropped, "step")} dropped`
            : isChecked
              ? "Nothing is run or stored"
              : "Checking the skill…"}
        </span>
        {undo && (
          <button type="button" onClick={() => show(undo.steps)}>
            Undo
          </button>
        )}
        <button type="button" aria-disabled={plays.length === 0} onClick={back}>
          Step back
        </button>
        <button type="button" aria-disabled={!mayGoForward} onClick={forward}>
          Step forward
        </button>
        <button type="button" onClick={restart}>
          Restart
        </button>
        <button type="button" aria-haspopup="dialog" onClick={() => setSaving(true)}>
          Save as test
        </button>
        {isSaving && (
          <SaveTest
            skill={skill}
            scenario={{ input, plays }}
            leftOut={countIn(steps) - plays.length}
            onClose={() => setSaving(false)}
          />
        )}
      </nav>
      <div class="banners">
        <Alert text={folder.error ?? fault ?? (scene || builds ? shown.error : undefined)} />
        {shows && (
          <div class="notice with-buttons move" role="status">
            <p>
              <strong>
                Step {plays.length} of {countIn(steps)}
              </strong>{" "}
              of the run that shows this: {shows}
            </p>
            <button type="button" class="primary" aria-disabled={!mayGoForward} onClick={forward} data-first>
              {ahead[0] ? `Next: ${describePlay(ahead[0])}` : "The run ends here"}
            </button>
          </div>
        )}
        {stranded[0] && (
          <div class="notice with-buttons" role="status">
            <p>
              The simulation stops after step {plays.length} of {steps.plays.length}. {misfit} The later steps are kept,
              and are tried again after any step that you add here.
            </p>
            <button type="button" onClick={() => show({ ...steps, plays: [...plays, ...stranded.slice(1)] }, 1)}>
              Skip the next ({describePlay(stranded[0])})
            </button>
            <button type="button" onClick={() => show({ input, plays }, countIn(steps) - plays.length)}>
              Drop {countOf(countIn(steps) - plays.length, "later step")}
            </button>
          </div>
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
          <Controls scene={scene} controls={scene.controls} drafts={drafts} onPlay={play} onInput={startWith} />
        </Stage>
      ) : (
        !builds && <Empty title="The skill cannot be built">Mend its errors and save. It then appears here.</Empty>
      )}
      <Diagnostics
        list={remarks}
        isStale={!builds && scene !== undefined}
        isFolded={shows !== undefined && builds}
        onOpen={(run, message) =>
          show({ input: run.input, plays: [], ahead: run.plays, shows: message }, shows ? 0 : countIn(steps))
        }
      />
    </>
  );
}
