import { countOf } from "@rsa/compiler/machine";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { duration, spread } from "../../../operations/stats/duration.ts";
import type { SkillStats, StateStats } from "../../../operations/stats/types.ts";
import type { Measured } from "../protocol.ts";
import { Dialog } from "./dialog.tsx";
import { Alert, Empty, Name, Panel } from "./parts.tsx";
import { Picture } from "./picture.tsx";
import { RunList } from "./run-list.tsx";
import { useServer } from "./server.ts";

const COLUMNS: Record<string, (state: StateStats) => string | number | undefined> = {
  Visits: ({ visits }) => visits,
  "Time, median / max": ({ time }) => spread(time),
  Abandoned: ({ abandoned }) => abandoned,
  Refused: ({ refusals }) => refusals,
  "Fell back": ({ fallbacks }) => fallbacks,
  Escalated: ({ escalations }) => escalations,
  "Judge, median / max": ({ judge_latency }) => spread(judge_latency),
  "Judge failed": ({ adapter_fallbacks }) => adapter_fallbacks,
};

type Rows = [state: string, figures: StateStats][];

function States(props: { rows: Rows; onFocus(state: string): void; onRuns(state: string): void }): JSX.Element {
  const { rows, onFocus, onRuns } = props;
  const columns = Object.entries(COLUMNS).filter(([, cell]) => rows.some(([, figures]) => cell(figures)));
  return (
    <table>
      <thead>
        <tr>
          {["State", "Still here", ...columns.map(([heading]) => heading)].map((heading) => (
            <th key={heading}>{heading}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(([state, figures]) => (
          <tr key={state}>
            <th>
              <button type="button" class="link" title="Find it on the chart" onClick={() => onFocus(state)}>
                <Name text={state} />
              </button>
            </th>
            <td>
              {figures.stalled_since && (
                <button type="button" class="link" title="List these runs" onClick={() => onRuns(state)}>
                  {figures.stalled}, up to {duration(Math.max(0, Date.now() - Date.parse(figures.stalled_since)))}
                </button>
              )}
            </td>
            {columns.map(([heading, cell]) => (
              <td key={heading}>{cell(figures) || ""}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Refusals({ refusals }: Pick<SkillStats, "refusals">): JSX.Element {
  return (
    <ol class="body refusals">
      {refusals.map(({ state, signal, count, reason }) => (
        <li key={JSON.stringify([state, signal])}>
          <small class="bad">{count} ×</small> <strong>{signal}</strong> in <Name text={state} />
          <p class="muted">{reason}</p>
        </li>
      ))}
      {refusals.length === 0 && <li class="muted">Nothing was refused.</li>}
    </ol>
  );
}

function StatsChart({ picture, focus }: Pick<Measured, "picture"> & { focus: string | undefined }): JSX.Element {
  const drawing = useMemo(() => {
    const ids = picture?.states.flatMap(({ path, id }) => (path === focus ? id : [])) ?? [];
    return picture && { ...picture, marks: { ...picture.marks, focus: ids } };
  }, [picture, focus]);
  if (!drawing) return <p class="body muted">This chart is too large to draw. The table has its figures.</p>;
  return (
    <div class="chart-body">
      <Picture drawing={drawing} part=".is-focus" centre=".is-focus" subject={String(focus)}>
        <span class="key stalled">runs are here</span>
        <span class="key refusing">refusals</span>
      </Picture>
    </div>
  );
}

/** What `rsa stats` prints, on the chart and beside it. The states where most runs stand come first. */
export function Stats({ skill }: { skill: string }): JSX.Element {
  const { reply, error } = useServer("stats", { skill }, { poll: true });
  const [focus, setFocus] = useState<string>();
  const [listed, setListed] = useState<string>();
  const { runs = 0, finished = {}, refusals = [], states = {} } = reply?.stats ?? {};
  const rows = Object.entries(states).sort(([, a], [, b]) => b.stalled - a.stalled || b.refusals - a.refusals);
  const ends = Object.entries(finished).map(([state, count]) => `${count} finished in ${state}`);
  return (
    <>
      <nav aria-label="Totals">
        {runs > 0 && <span class="muted">{[countOf(runs, "run"), ...ends].join(" · ")}</span>}
        {listed !== undefined && (
          <Dialog title={`Runs in ${listed}`} onClose={() => setListed(undefined)}>
            <RunList skill={skill} show="unfinished" state={listed} />
          </Dialog>
        )}
      </nav>
      <div class="banners">
        <Alert text={error} />
      </div>
      {reply && runs === 0 && <Empty title="There is no run yet">The figures appear here once there is one.</Empty>}
      {reply && runs > 0 && (
        <main class="stage stats">
          <div class="column">
            <Panel title="All runs" area="chart">
              <StatsChart picture={reply.picture} focus={focus ?? rows[0]?.[0]} />
            </Panel>
          </div>
          <div class="column">
            <Panel title="States" area="states">
              <div class="body">
                <States rows={rows} onFocus={setFocus} onRuns={setListed} />
              </div>
            </Panel>
            <Panel title="Refusals" area="refused">
              <Refusals refusals={refusals} />
            </Panel>
          </div>
        </main>
      )}
    </>
  );
}
