import type { JSX } from "preact";
import { useState } from "preact/hooks";

import type { RunEntry, RunsRequest } from "../protocol.ts";
import { Ago, Alert, Name, Switch } from "./parts.tsx";
import { addressOf } from "./place.ts";
import { useServer } from "./server.ts";

const PAGE = 50;
const WAITS = { person: "waits for a person", timer: "timer", children: "waits for children" };
const SHOWS = { all: "All", person: "For a person", unfinished: "Unfinished", finished: "Finished" };

/** A link to watching a run, with what it waits for. */
export function RunLink({ run, label = run.id }: { run: RunEntry; label?: string }): JSX.Element {
  const { skill, id, state, done, active, archived, waitingFor, createdAt, goal, stopped } = run;
  return (
    <a class="run" href={addressOf({ skill, mode: "watch", run: id })}>
      <strong>{label}</strong>
      <span class="where">
        <Name text={state} />
      </span>
      {waitingFor.map((wait) => (
        <small key={wait} class={wait === "person" ? "doubt" : undefined}>
          {WAITS[wait]}
        </small>
      ))}
      {active && <small class="move">active</small>}
      {stopped && <small class={stopped === "contained" ? "bad" : "doubt"}>{stopped}</small>}
      {(done || archived) && <small>{done ? "finished" : "archived"}</small>}
      {createdAt && (
        <span class="muted">
          <Ago time={createdAt} />
        </span>
      )}
      {goal && <span class="goal">{goal}</span>}
    </a>
  );
}

type Filter = Pick<RunsRequest, "skill" | "show" | "counted">;

/** The runs of a skill, newest first, to search and to filter. */
export function RunList({ skill, show: opening, counted }: Filter): JSX.Element {
  const [show, setShow] = useState(opening);
  const [search, setSearch] = useState("");
  const [limit, setLimit] = useState(PAGE);
  const { reply, error } = useServer("runs", { skill, show, search, counted, limit }, { poll: true });
  return (
    <>
      <div class="filters">
        <input
          type="search"
          aria-label="Search runs"
          placeholder="Search by id, state or goal"
          value={search}
          onInput={(e) => setSearch(e.currentTarget.value)}
        />
        <Switch<Filter["show"]> label="Show" value={show} options={SHOWS} onChange={setShow} />
      </div>
      <Alert text={error} />
      <ul class="runs" aria-label="Runs">
        {reply?.runs.map((run) => (
          <li key={run.id}>
            <RunLink run={run} />
          </li>
        ))}
      </ul>
      {reply && (
        <p class="muted" role="status">
          {reply.matching === 0 ? "No run matches." : `${reply.runs.length} of ${reply.matching}`}{" "}
          {reply.runs.length < reply.matching && (
            <button type="button" class="link" onClick={() => setLimit(limit * 4)}>
              Show more
            </button>
          )}
        </p>
      )}
    </>
  );
}
