import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { RunName } from "../protocol.ts";
import { Diff } from "./diff.tsx";
import { FactList } from "./facts.tsx";
import { Ago, Alert, Name, Panel } from "./parts.tsx";
import { addressOf, type Go, type Route } from "./place.ts";
import { Question } from "./question.tsx";
import { useServer } from "./server.ts";

const PAGE = 50;

const routeTo = ({ skill, id, worktree }: RunName): Route => ({ mode: "waiting", skill, run: id, worktree });

/** The run's change is asked for only when it is shown, since git has to look at every file. */
function Change({ isAsked, ...run }: RunName & { isAsked: boolean }): JSX.Element {
  const [readings, setReadings] = useState(isAsked ? 1 : 0);
  const { reply, error } = useServer("diff", readings > 0 ? run : undefined, { revision: readings });
  return (
    <section aria-label="The change">
      <h3>
        {isAsked ? "The change in question" : "The whole change"}{" "}
        <button type="button" class="link" onClick={() => setReadings(readings + 1)}>
          {readings > 0 ? "Read the files again" : "Show its diff"}
        </button>
      </h3>
      <Alert text={error} />
      {reply && (reply.diff ? <Diff text={reply.diff} /> : <p class="muted">No file differs.</p>)}
      {readings > 0 && !reply && !error && <p class="muted">Reading the files…</p>}
    </section>
  );
}

function Asked(run: RunName): JSX.Element {
  const { skill, id, worktree } = run;
  const { reply, error } = useServer("question", run, { poll: true });
  const { waiting, facts, change } = reply?.asked ?? {};
  const link = !worktree && <a href={addressOf({ skill, mode: "watch", run: id })}>Watch this run</a>;
  return (
    <Panel title="The question" area="asked" aside={link}>
      <div class="body">
        <Alert text={error} />
        {reply && !waiting && (
          <p role="status">
            The run {id} of {skill} no longer waits for a person.
          </p>
        )}
        {waiting && facts && (
          <>
            <h3 class="goal">{waiting.goal ?? waiting.run_id}</h3>
            <p class="muted">
              {skill} · {id} · in <Name text={waiting.state} /> for <Ago time={waiting.since} />
              {worktree && ` · in the worktree ${worktree}`}
            </p>
            <Question {...waiting} />
            {waiting.diff && (
              <section aria-label="The diff in question">
                <h3>The diff in question</h3>
                <Diff text={waiting.diff} />
              </section>
            )}
            <FactList facts={{ ...facts, goal: undefined }} {...run} />
            {change && <Change key={waiting.since} {...run} isAsked={change === "in question"} />}
          </>
        )}
      </div>
    </Panel>
  );
}

/** What waits for a person, in all skills. `children` are shown if nothing does. */
export function Inbox({ place, go, children }: { place: Route; go: Go; children: ComponentChildren }): JSX.Element {
  const [limit, setLimit] = useState(PAGE);
  const { reply, error } = useServer("inbox", { limit }, { poll: true });
  const { runs = [], unlisted = 0, unread = [] } = reply ?? {};
  const { skill, run, worktree } = place;
  const picked = skill && run ? { skill, id: run, worktree } : undefined;
  const address = picked && addressOf(routeTo(picked));
  const [first] = runs;
  // The first is picked once, so that a new question does not replace the one that is being read.
  useEffect(() => {
    if (first && !picked) go(routeTo(first), true);
  }, [first, address]);
  return (
    <>
      <div class="banners">
        <Alert text={error ?? unread.join(" ")} />
      </div>
      {(reply || error) && !first && children}
      {first && (
        <main class="stage inbox">
          <Panel title="Waiting for a person" area="waiting">
            <ul class="body">
              {runs.map((one) => {
                const href = addressOf(routeTo(one));
                return (
                  <li key={href}>
                    <a href={href} aria-current={href === address}>
                      <strong>{one.goal ?? one.id}</strong>
                      <span>{one.gist}</span>
                      <span class="muted">
                        {one.skill} · <Ago time={one.since} />
                      </span>
                    </a>
                  </li>
                );
              })}
              {unlisted > 0 && (
                <li class="more">
                  <button type="button" class="link" onClick={() => setLimit(limit * 4)}>
                    Show more ({unlisted} older)
                  </button>
                </li>
              )}
            </ul>
          </Panel>
          {picked && <Asked key={address} {...picked} />}
        </main>
      )}
    </>
  );
}
