import type { JSX } from "preact";

import { duration } from "../../../operations/stats/duration.ts";
import type { RunEntry, Scene } from "../protocol.ts";
import { Alert, useClock } from "./parts.tsx";
import { RunLink } from "./run-list.tsx";
import { useServer } from "./server.ts";

const SECOND = 1000;

/** An earlier moment is held against the time of its own event. */
export function Timers({ timers, retry, event, at, total }: Scene): JSX.Element {
  const clock = useClock(SECOND);
  const now = at < total ? Date.parse(event.timestamp) : clock;
  const waits = [
    ...(retry ? [{ title: "Retry", what: `Attempt ${retry.attempt} of ${retry.attempts}`, due: retry.due }] : []),
    ...timers.map(({ signal, due }) => ({ title: "Timer", what: signal, due })),
  ];
  return (
    <ul class="waits" aria-label="Timers">
      {waits.map(({ title, what, due }) => {
        const left = Math.ceil((Date.parse(due) - now) / SECOND) * SECOND;
        return (
          <li key={what + due}>
            <h3>{title}</h3>
            <strong>{what}</strong> {left > 0 ? `in ${duration(left)}` : "is due, and waits for rsa tick or a signal"}{" "}
            <span class="muted">{new Date(due).toLocaleString()}</span>
          </li>
        );
      })}
    </ul>
  );
}

/** The parent and the children as they are now, whichever event is shown. */
export function Family({ skill, id }: Pick<RunEntry, "skill" | "id">): JSX.Element {
  const { reply, error } = useServer("family", { skill, id }, { poll: true });
  const { parent, children = [], total = 0, finished = 0 } = reply ?? {};
  return (
    <section class="waits" aria-label="Family">
      <Alert text={error} />
      {parent && (
        <>
          <h3>Parent</h3>
          <RunLink run={parent} label={`${parent.skill} ${parent.id}`} />
        </>
      )}
      {total > 0 && (
        <h3>
          Children · {total} started, {finished} finished{total > children.length && ` · ${children.length} listed`}
        </h3>
      )}
      <ul class="runs">
        {children.map((child) => (
          <li key={child.skill + child.id}>
            <RunLink run={{ ...child, createdAt: undefined }} label={`${child.skill} …${child.id.slice(-8)}`} />
          </li>
        ))}
      </ul>
    </section>
  );
}
