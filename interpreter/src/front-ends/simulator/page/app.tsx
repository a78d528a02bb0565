import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { Overview } from "../protocol.ts";
import { Alert, Empty, Switch } from "./parts.tsx";
import { type Route, useRoute } from "./place.ts";
import { useServer } from "./server.ts";
import { Simulate } from "./simulate.tsx";
import { Stats } from "./stats.tsx";
import { Watch } from "./watch.tsx";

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
  const [chosen, go] = useRoute();
  const place: Route = chosen.skill ? chosen : { skill: overview?.skill, run: overview?.job };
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
              {[...new Set([...overview.skills.map(({ name }) => name), skill])].map((name) => (
                <option key={name} value={name}>
                  {name}
                </option>
              ))}
            </select>
            <Switch
              label="Mode"
              value={mode}
              options={{ simulate: "Simulate", watch: "Watch", stats: "Stats" }}
              onChange={(next) => go({ ...place, mode: next })}
            />
          </>
        )}
      </header>
      {skill ? (
        <>
          <Simulate key={`simulate ${skill}`} skill={skill} isShown={mode !== "watch" && mode !== "stats"} />
          {mode === "watch" && <Watch key={`watch ${skill}`} place={{ ...place, skill, mode }} go={go} />}
          {mode === "stats" && <Stats key={`stats ${skill}`} skill={skill} />}
        </>
      ) : (
        <Picker skills={overview.skills} onPick={(name) => go({ skill: name, run })} />
      )}
    </>
  );
}
