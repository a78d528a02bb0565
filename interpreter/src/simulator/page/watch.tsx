import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { RunEntry, Scope } from "../protocol.ts";
import { Alert, Empty } from "./parts.tsx";
import { useServer } from "./server.ts";
import { Stage } from "./stage.tsx";

interface WatchProps {
  skill: string;
  /** Without one, the active run is followed, else the newest. */
  run: string | undefined;
  onRun(id: string | undefined): void;
}

const describe = ({ id, state, active, archived }: RunEntry): string =>
  [id, state, ...(active ? ["active"] : archived ? ["archived"] : [])].join(" · ");

export function Watch({ skill, run: wanted, onRun }: WatchProps): JSX.Element {
  const [mark, setMark] = useState<{ run: string; at: number | undefined }>();
  const [scope, setScope] = useState<Scope>();
  const listed = useServer("runs", { skill }, { poll: true });
  const runs = listed.reply ?? [];
  const run = wanted ? runs.find(({ id }) => id === wanted) : (runs.find(({ active }) => active) ?? runs[0]);
  const at = mark?.run === run?.id ? mark?.at : undefined;
  const shown = useServer("scene", run && { skill, source: run.id, at, scope }, { revision: JSON.stringify(run) });
  const error = listed.error ?? (run && shown.error);
  const isLive = at === undefined && !error;

  return (
    <>
      <nav aria-label="Run">
        {run && <span class={isLive ? "live" : "muted"}>{isLive ? "Live" : "Paused"} · read-only</span>}
        <select aria-label="Run" value={wanted ?? ""} onChange={(e) => onRun(e.currentTarget.value || undefined)}>
          <option value="">{!wanted && run ? `Following ${run.id}` : "Follow the active run"}</option>
          {wanted && !run && <option value={wanted}>{wanted}</option>}
          {runs.map((one) => (
            <option key={one.id} value={one.id}>
              {describe(one)}
            </option>
          ))}
        </select>
      </nav>
      <div class="banners">
        <Alert text={error} />
      </div>
      {run && shown.reply && (
        <Stage scene={shown.reply} at={at} onAt={(seq) => setMark({ run: run.id, at: seq })} onScope={setScope} />
      )}
      {listed.reply && !run && (
        <Empty title={wanted ? `There is no run named ${wanted} yet` : "There is no run yet"}>
          It appears here once an agent starts it, or you do:{" "}
          <code>{`rsa invoke ${skill}${wanted ? ` --job ${wanted}` : ""}`}</code>
        </Empty>
      )}
    </>
  );
}
