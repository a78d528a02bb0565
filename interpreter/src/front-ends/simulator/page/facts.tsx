import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { Api, Facts, RunName } from "../protocol.ts";
import { Dialog } from "./dialog.tsx";
import { Alert } from "./parts.tsx";
import { useServer } from "./server.ts";

const TONES = { passed: "good", failed: "bad", skipped: "doubt" };
const FAILURES_SHOWN = 5;

type Tests = NonNullable<Facts["tests"]>;

export const hasFacts = ({ goal, base, tests, reviews, answers }: Facts): boolean =>
  Boolean(goal ?? base ?? tests ?? reviews[0] ?? answers[0]);

function TestList({ tests }: Pick<Api["tests"]["reply"], "tests">): JSX.Element {
  return (
    <ul class="tests">
      {tests.map(({ file, name, status, message }) => (
        <li key={JSON.stringify([file, name])}>
          <small class={TONES[status]}>{status}</small> {name} {name !== file && <span class="muted">{file}</span>}
          {message && <pre>{message}</pre>}
        </li>
      ))}
    </ul>
  );
}

function EachTest({ skill, id, worktree, started, failed }: RunName & Tests): JSX.Element {
  const [search, setSearch] = useState("");
  const { reply, error } = useServer("tests", { skill, id, worktree, started, search });
  const failures = failed.map((test) => ({ ...test, status: "failed" as const }));
  return (
    <>
      <div class="filters">
        <input
          type="search"
          aria-label="Search tests"
          placeholder="Search by file, name or result"
          value={search}
          onInput={(e) => setSearch(e.currentTarget.value)}
        />
      </div>
      <Alert text={error} />
      {reply && <TestList tests={reply.isKept ? reply.tests : failures} />}
      {reply && (
        <p class="muted" role="status">
          {reply.isKept
            ? `${reply.tests.length} of ${reply.matching}`
            : "The other results were kept with the run's logs, which this workspace does not have."}
        </p>
      )}
    </>
  );
}

function TestFacts(props: RunName & Tests): JSX.Element {
  const { tone, verdict, command, passed, failed, notes } = props;
  const [isListing, setListing] = useState(false);
  return (
    <>
      <p>
        <small class={tone}>{verdict}</small> {command && <code>{command}</code>}{" "}
        {passed + failed.length > 0 && (
          <button
            type="button"
            class="link"
            aria-haspopup="dialog"
            title="Show each test's result"
            onClick={() => setListing(true)}
          >
            {passed} passed{failed.length > 0 && `, ${failed.length} failed`}
          </button>
        )}
      </p>
      <TestList tests={failed.slice(0, FAILURES_SHOWN).map((test) => ({ ...test, status: "failed" }))} />
      {notes.length > 0 && <p class="muted">{notes.join(" ")}</p>}
      {isListing && (
        <Dialog title="Each test's result" onClose={() => setListing(false)}>
          <EachTest {...props} />
        </Dialog>
      )}
    </>
  );
}

function Fact({ name, children }: { name: string; children: ComponentChildren }): JSX.Element | null {
  return children && !(Array.isArray(children) && children.length === 0) ? (
    <>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </>
  ) : null;
}

/** What a run has established so far. */
export function FactList({ facts, ...run }: RunName & { facts: Facts }): JSX.Element {
  const { goal, startedBy, base, tests, reviews, answers } = facts;
  return (
    <dl class="facts">
      <Fact name="Goal">{goal}</Fact>
      <Fact name="Started by">{startedBy}</Fact>
      <Fact name="Base">{base}</Fact>
      <Fact name="Tests">{tests && <TestFacts {...run} {...tests} />}</Fact>
      <Fact name="Review">
        {reviews.map(({ criterion, tone, verdict, reason }) => (
          <details key={criterion}>
            <summary>
              <small class={tone}>{verdict}</small> {/^.*?\?/s.exec(criterion)?.[0] ?? criterion}
            </summary>
            <p>{criterion}</p>
            <p class="muted">{reason}</p>
          </details>
        ))}
      </Fact>
      <Fact name="Answers">
        {answers.map((answer, index) => (
          <p key={index}>{answer}</p>
        ))}
      </Fact>
    </dl>
  );
}
