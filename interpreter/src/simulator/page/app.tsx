import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Overview } from "../protocol.ts";
import { Alert, Empty, Switch } from "./parts.tsx";
import { useServer } from "./server.ts";
import { Simulate } from "./simulate.tsx";
import { Watch } from "./watch.tsx";

/** What is being looked at. It is kept in the address, so that a reload or a second tab shows the same. */
interface Place {
  skill?: string;
  mode?: string;
  run?: string;
}

const placeInAddress = (): Place => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function usePlace(): [Place, (place: Place) => void] {
  const [place, setPlace] = useState(placeInAddress);
  useEffect(() => {
    const follow = (): void => setPlace(placeInAddress());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  const go = (next: Place): void => {
    location.hash = String(new URLSearchParams(Object.entries(next).filter(([, value]) => value !== undefined)));
  };
  return [place, go];
}

function Picker({ skills, onPick }: Pick<Overview, "skills"> & { onPick(skill: string): void }): JSX.Element {
  if (skills.length === 0) {
    return (
      <Empty title="This workspace has no skill">
        Create one with <code>rsa init NAME</code>, or give a folder: <code>rsa view PATH</code>.
      </Empty>
    );
  }
  return (
    <Empty title="Pick a skill">
      <div class="picker">
        {skills.map(({ name, hasFolder }) => (
          <button type="button" key={name} onClick={() => onPick(name)}>
            {name} {!hasFolder && <small>runs only</small>}
          </button>
        ))}
      </div>
    </Empty>
  );
}

export function App(): JSX.Element {
  const { reply: overview, error } = useServer("overview", {});
  const [chosen, go] = usePlace();
  const place = chosen.skill ? chosen : { skill: overview?.skill, run: overview?.job };
  const { skill, run } = place;
  const hasFolder = overview?.skills.find(({ name }) => name === skill)?.hasFolder ?? true;
  const mode = chosen.mode ?? (run || !hasFolder ? "watch" : "simulate");
  useEffect(() => {
    document.title = skill ? `${skill} · rsa view` : "rsa view";
  }, [skill]);

  if (!overview) return <Alert text={error} />;
  return (
    <>
      <header>
        <h1>
          rsa <span>view</span>
        </h1>
        {skill && (
          <>
            <select aria-label="Skill" value={skill} onChange={(e) => go({ skill: e.currentTarget.value, mode })}>
              {overview.skills.map(({ name }) => (
                <option key={name} value={name}>
                  {name}
                </option>
              ))}
            </select>
            <Switch
              label="Mode"
              value={mode}
              options={{ simulate: "Simulate", watch: "Watch" }}
              onChange={(next) => go({ ...place, mode: next })}
            />
          </>
        )}
      </header>
      {skill ? (
        <>
          <Simulate key={`simulate ${skill}`} skill={skill} isShown={mode !== "watch"} />
          {mode === "watch" && (
            <Watch key={`watch ${skill}`} skill={skill} run={run} onRun={(id) => go({ skill, mode, run: id })} />
          )}
        </>
      ) : (
        <Picker skills={overview.skills} onPick={(name) => go({ skill: name, run })} />
      )}
    </>
  );
}
