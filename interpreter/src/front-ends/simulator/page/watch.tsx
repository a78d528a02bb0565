import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { shellWord } from "../../wording/step-names.ts";
import type { RunEntry, Scope, Tone } from "../protocol.ts";
import { Dialog } from "./dialog.tsx";
import { FactList, hasFacts } from "./facts.tsx";
import { Alert, Empty, Panel } from "./parts.tsx";
import { addressOf, type Go, type Route } from "./place.ts";
import { Question } from "./question.tsx";
import { RunList } from "./run-list.tsx";
import { useServer } from "./server.ts";
import { Stage } from "./stage.tsx";
import { Family, Timers } from "./waits.tsx";

function statusOf(
  { done, archived, stopped, waitingFor }: RunEntry,
  isPaused: boolean,
  error?: string,
): [string, Tone] {
  if (error) return ["Not updating", "bad"];
  if (isPaused) return ["Paused", "plain"];
  if (done || archived) return [done ? "Finished" : "Archived", "plain"];
  if (stopped === "contained") return ["Contained", "bad"];
  if (waitingFor.includes("person")) return ["Waits for a person", "doubt"];
  return stopped ? ["Needs rsa resume", "doubt"] : ["Live", "good"];
}

/** Without a run in `place`, the active run is followed, else the newest. A pause holds the run that is shown. */
export function Watch({ place, go }: { place: Route & { skill: string }; go: Go }): JSX.Element {
  const { skill, mode } = place;
  const at = /^[1-9]\d{0,8}$/.test(place.at ?? "") ? Number(place.at) : undefined;
  const follows = place.follows || place.run === undefined;
  const wanted = follows && at === undefined ? undefined : place.run;
  const [scope, setScope] = useState<Scope>();
  const [isFinding, setFinding] = useState(false);
  const found = useServer("run", { skill, id: wanted }, { poll: true });
  const run = wanted === undefined || found.reply?.run?.id === wanted ? found.reply?.run : undefined;
  const shown = useServer("scene", run && { skill, source: run.id, at, scope }, { revision: JSON.stringify(run) });
  const scene = run && shown.request?.source === run.id ? shown.reply : undefined;
  const error = found.error ?? (run && shown.error);
  // A link names the run that is on the screen, even where the page follows whichever is active.
  useLayoutEffect(() => {
    if (run && wanted === undefined && run.id !== place.run) go({ ...place, run: run.id, follows }, true);
  }, [run?.id, wanted, place.run]);

  const pauseAt = (seq: number | undefined): void =>
    go({ skill, mode, run: run?.id, at: seq?.toString(), follows }, true);
  const [status, tone] = run ? statusOf(run, at !== undefined, error) : [];
  const mayMove = run && !run.done && !run.archived && run.stopped !== "contained";
  return (
    <>
      <nav aria-label="Run">
        {run && (
          <output aria-label="Status" class={`status ${tone}`}>
            {status}
          </output>
        )}
        {scene && !error && (mayMove || at !== undefined) && (
          <button type="button" onClick={() => pauseAt(at === undefined ? scene.at : undefined)}>
            {at === undefined ? "Pause" : "Resume"}
          </button>
        )}
        <button
          type="button"
          class="current"
          title="Find a run"
          aria-haspopup="dialog"
          onClick={() => setFinding(true)}
        >
          {wanted ? "Run" : "Following"} <strong>{run?.id ?? wanted ?? "the active run"}</strong> ▾
        </button>
        {isFinding && (
          <Dialog title={`Runs of ${skill}`} onClose={() => setFinding(false)}>
            <RunList skill={skill} show="all" />
            <a href={addressOf({ skill, mode })}>Follow the active run</a>
          </Dialog>
        )}
      </nav>
      <div class="banners">
        <Alert text={error} />
      </div>
      {run && scene && (
        <Stage
          key={run.id}
          {...{ scene, at, scope }}
          onAt={pauseAt}
          onScope={setScope}
          underChart={
            hasFacts(scene.facts) && (
              <Panel title="This run" area="so-far">
                <div class="body">
                  <FactList facts={scene.facts} skill={skill} id={run.id} />
                </div>
              </Panel>
            )
          }
          aside={
            <>
              {scene.waiting && (
                <>
                  <Question {...scene.waiting} />
                  <a class="in-full" href={addressOf({ mode: "waiting", skill, run: run.id })}>
                    {scene.facts.base ? "Read it with its diff" : "Read it among all that wait"}
                  </a>
                </>
              )}
              {scene.hasFamily && <Family skill={skill} id={run.id} />}
              {(scene.timers.length > 0 || scene.retry) && <Timers {...scene} />}
            </>
          }
        />
      )}
      {found.reply && found.request?.id === wanted && !run && (
        <Empty title={wanted ? `There is no run named ${wanted} yet` : "There is no run yet"}>
          It appears here once an agent starts it, or you do:{" "}
          <code>{`rsa invoke ${shellWord(skill)}${wanted ? ` --job ${shellWord(wanted)}` : ""}`}</code>
        </Empty>
      )}
    </>
  );
}
