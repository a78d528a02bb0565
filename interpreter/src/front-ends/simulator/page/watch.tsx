import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { RunEntry, RunsRequest, Scope } from "../protocol.ts";
import { Dialog } from "./dialog.tsx";
import { Alert, Empty } from "./parts.tsx";
import { addressOf, type Go, type Route } from "./place.ts";
import { RunList } from "./run-list.tsx";
import { useServer } from "./server.ts";
import { Stage } from "./stage.tsx";
import { Family, Timers } from "./waits.tsx";

function statusOf({ done, archived }: RunEntry, isPaused: boolean, error: string | undefined): string {
  if (error) return "Not updating";
  return isPaused ? "Paused" : done ? "Finished" : archived ? "Archived" : "Live";
}

/** Without a run in `place`, the active run is followed, else the newest. */
export function Watch({ place, go }: { place: Route & { skill: string }; go: Go }): JSX.Element {
  const { skill, mode, run: wanted } = place;
  const at = /^[1-9]\d{0,8}$/.test(place.at ?? "") ? Number(place.at) : undefined;
  const [scope, setScope] = useState<Scope>();
  const [finding, setFinding] = useState<RunsRequest["show"]>();
  const found = useServer("run", { skill, id: wanted }, { poll: true });
  const { run, forPerson = 0 } =
    (found.request?.id === wanted || found.reply?.run?.id === wanted ? found.reply : undefined) ?? {};
  const shown = useServer("scene", run && { skill, source: run.id, at, scope }, { revision: JSON.stringify(run) });
  const scene = run && shown.request?.source === run.id ? shown.reply : undefined;
  const error = found.error ?? (run && shown.error);
  // A link names the run that is on the screen, even where the page follows whichever is active.
  useEffect(() => run && history.replaceState(null, "", addressOf({ ...place, run: run.id })), [run?.id, place]);

  const pauseAt = (seq: number | undefined): void => go({ skill, mode, run: run?.id, at: seq?.toString() }, true);
  const status = run && statusOf(run, at !== undefined, error);
  return (
    <>
      <nav aria-label="Run">
        {forPerson > 0 && (
          <button type="button" class="for-person" onClick={() => setFinding("person")}>
            {forPerson} {forPerson === 1 ? "waits" : "wait"} for a person
          </button>
        )}
        {run && (
          <output aria-label="Status" class={status === "Live" ? "live" : "muted"}>
            {status}
          </output>
        )}
        {scene && (status === "Live" || status === "Paused") && (
          <button type="button" onClick={() => pauseAt(at === undefined ? scene.at : undefined)}>
            {at === undefined ? "Pause" : "Resume"}
          </button>
        )}
        <button
          type="button"
          class="current"
          title="Find a run"
          aria-haspopup="dialog"
          onClick={() => setFinding("all")}
        >
          {wanted ? "Run" : "Following"} <strong>{run?.id ?? wanted ?? "the active run"}</strong> ▾
        </button>
        {finding && (
          <Dialog title={`Runs of ${skill}`} onClose={() => setFinding(undefined)}>
            <RunList skill={skill} show={finding} />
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
          aside={
            <>
              {scene.hasFamily && <Family skill={skill} id={run.id} />}
              {scene.timers.length > 0 && <Timers {...scene} />}
            </>
          }
        />
      )}
      {found.reply && found.request?.id === wanted && !run && (
        <Empty title={wanted ? `There is no run named ${wanted} yet` : "There is no run yet"}>
          It appears here once an agent starts it, or you do:{" "}
          <code>{`rsa invoke ${skill}${wanted ? ` --job ${wanted}` : ""}`}</code>
        </Empty>
      )}
    </>
  );
}
