import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { Overview } from "../protocol.ts";
import { Inbox } from "./inbox.tsx";
import { Alert, Empty, Switch } from "./parts.tsx";
import { type Route, useRoute } from "./place.ts";
import { useServer } from "./server.ts";
import { Simulate } from "./simulate.tsx";
import { Stats } from "./stats.tsx";
import { Watch } from "./watch.tsx";

const MODES = { simulate: "Simulate", watch: "Watch", stats: "Stats" };

function Picker({ skills, onPick }: Pick<Overview, "skills"> & { onPick(skill: string): void }): JSX.Element {
  if (skills.length === 0) {
    return (
      <Empty title="This workspace has no skill">
        Create one with <code>rsa init NAME</code>, or give a folder: <code>rsa view PATH</code>.
      </Empty>
    );
  }
  return (
    <Empty title="Nothing waits for a person">
      <p class="muted">
        A run's question appears here once it is asked. Pick a skill to simulate it or watch its runs.
      </p>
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
  const { count = 0 } = useServer("waiting", {}, { poll: true }).reply ?? {};
  const [chosen, go] = useRoute();
  const place: Route = chosen.skill || chosen.mode ? chosen : { skill: overview?.skill, run: overview?.job };
  const { run } = place;
  /** Without one, the page shows what waits for a person. */
  const skill = place.mode === "waiting" ? undefined : place.skill;
  const hasFolder = overview?.skills.find(({ name }) => name === skill)?.hasFolder ?? true;
  const mode = chosen.mode ?? (run || !hasFolder ? "watch" : "simulate");
  useEffect(() => {
    document.title = `${count > 0 ? `(${count}) ` : ""}${skill ? `${skill} · ` : ""}rsa view`;
  }, [skill, count]);

  if (!overview) return <Alert text={error} />;
  const pick = (name: string): void => go(skill ? { skill: name, mode } : { skill: name, run: overview.job });
  return (
    <>
      <header>
        <h1>
          rsa <span>view</span>
        </h1>
        <button
          type="button"
          class={count > 0 ? "for-person" : undefined}
          aria-current={!skill && "page"}
          onClick={() => skill && go({ mode: "waiting" })}
        >
          {count === 0 ? "Nothing waits" : `${count} ${count === 1 ? "waits" : "wait"} for a person`}
        </button>
        <select aria-label="Skill" value={skill ?? ""} onChange={(e) => pick(e.currentTarget.value)}>
          <option value="" disabled hidden>
            Pick a skill
          </option>
          {[...new Set([...overview.skills.map(({ name }) => name), ...(skill ? [skill] : [])])].map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
        {skill && (
          <Switch label="Mode" value={mode} options={MODES} onChange={(next) => go({ ...place, mode: next })} />
        )}
      </header>
      {skill ? (
        <>
          <Simulate key={`simulate ${skill}`} skill={skill} isShown={mode !== "watch" && mode !== "stats"} />
          {mode === "watch" && <Watch key={`watch ${skill}`} place={{ ...place, skill, mode }} go={go} />}
          {mode === "stats" && <Stats key={`stats ${skill}`} skill={skill} />}
        </>
      ) : (
        <Inbox place={place} go={go}>
          <Picker skills={overview.skills} onPick={pick} />
        </Inbox>
      )}
    </>
  );
}
