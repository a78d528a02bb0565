import { countOf } from "@rsa/compiler/machine";
import type { ComponentChildren, JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { duration, spread } from "../../../operations/stats/duration.ts";
import type { RefusalCount, StateStats } from "../../../operations/stats/types.ts";
import type { Counted, Measured } from "../protocol.ts";
import { Dialog } from "./dialog.tsx";
import { Alert, Empty, Name, Panel } from "./parts.tsx";
import { Picture } from "./picture.tsx";
import { RunList } from "./run-list.tsx";
import { useServer } from "./server.ts";

const FIRST_REASONS = 3;

interface Column {
  heading: string;
  /** What the runs behind it have done, before the name of the state. */
  runs: string;
  figure: string;
  cell(state: StateStats): string | number | undefined;
}

const stalledText = ({ stalled, stalled_since: since }: StateStats): string | undefined =>
  since && `${stalled}, up to ${duration(Math.max(0, Date.now() - Date.parse(since)))}`;

const COLUMNS: Column[] = [
  { heading: "Still here", runs: "are in", figure: "stalled", cell: stalledText },
  { heading: "Visits", runs: "have been in", figure: "visits", cell: ({ visits }) => visits },
  { heading: "Time, median / max", runs: "have been in", figure: "visits", cell: ({ time }) => spread(time) },
  { heading: "Abandoned", runs: "were archived in", figure: "abandoned", cell: ({ abandoned }) => abandoned },
  { heading: "Refused", runs: "had a signal refused in", figure: "refusals", cell: ({ refusals }) => refusals },
  { heading: "Fell back", runs: "fell back from", figure: "fallbacks", cell: ({ fallbacks }) => fallbacks },
  { heading: "Escalated", runs: "escalated from", figure: "escalations", cell: ({ escalations }) => escalations },
  {
    heading: "Judge, median / max",
    runs: "asked a judge in",
    figure: "judge_latency",
    cell: (one) => spread(one.judge_latency),
  },
  {
    heading: "Judge failed",
    runs: "had a judge fail in",
    figure: "adapter_fallbacks",
    cell: (one) => one.adapter_fallbacks,
  },
];

/** The runs behind a count. Without `counted`, all. */
interface Listing {
  title: string;
  counted?: Counted;
}

interface Lists {
  onList(listing: Listing): void;
}

function Count({ onList, children, ...listing }: Listing & Lists & { children: ComponentChildren }): JSX.Element {
  return (
    <button type="button" class="link" title={listing.title} aria-haspopup="dialog" onClick={() => onList(listing)}>
      {children}
    </button>
  );
}

type Rows = [state: string, figures: StateStats][];

function States({ rows, onFocus, onList }: Lists & { rows: Rows; onFocus(state: string): void }): JSX.Element {
  const columns = COLUMNS.filter(({ cell }) => rows.some(([, figures]) => cell(figures)));
  return (
    <table>
      <thead>
        <tr>
          {["State", ...columns.map(({ heading }) => heading)].map((heading) => (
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
            {columns.map(({ heading, runs, figure, cell }) => (
              <td key={heading}>
                {!!cell(figures) && (
                  <Count title={`Runs that ${runs} ${state}`} counted={{ state, figure }} onList={onList}>
                    {cell(figures)}
                  </Count>
                )}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Refusal({
  state,
  signal,
  count,
  reasons,
  onList,
}: RefusalCount & Lists & Pick<Measured, "reasons">): JSX.Element {
  const [isWhole, setWhole] = useState(false);
  const own = reasons.filter((one) => one.state === state && one.signal === signal);
  const shown = isWhole ? own : own.slice(0, FIRST_REASONS);
  const others = shown.reduce((left, one) => left - one.count, count);
  const title = `Runs that had ${signal} refused in ${state}`;
  const counted = { state, signal, figure: "refusals" };
  return (
    <li>
      <Count {...{ title, counted, onList }}>
        <small class="bad">{count} ×</small>
      </Count>{" "}
      <strong>{signal}</strong> in <Name text={state} />
      <ul>
        {shown.map(({ reason, count: times }) => (
          <li key={reason}>
            <Count title={`${title}, for this reason`} counted={{ ...counted, cause: reason }} onList={onList}>
              {times} ×
            </Count>{" "}
            <span class="muted">{reason}</span>
          </li>
        ))}
        {others > 0 && (
          <li>
            <span>{others} ×</span>{" "}
            <span class="muted">
              for other reasons{" "}
              {shown.length < own.length && (
                <button type="button" class="link" onClick={() => setWhole(true)}>
                  Show more
                </button>
              )}
            </span>
          </li>
        )}
      </ul>
    </li>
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
        <span class="key person">asks a person</span>
        <span class="key refusing">refusals</span>
      </Picture>
    </div>
  );
}

/** What `rsa stats` prints, on the chart and beside it. The states where most runs stand come first. */
export function Stats({ skill }: { skill: string }): JSX.Element {
  const { reply, error } = useServer("stats", { skill }, { poll: true });
  const [focus, setFocus] = useState<string>();
  const [listed, setListed] = useState<Listing>();
  const { runs = 0, finished = {}, refusals = [], states = {} } = reply?.stats ?? {};
  const rows = Object.entries(states).sort(([, a], [, b]) => b.stalled - a.stalled || b.refusals - a.refusals);
  return (
    <>
      <nav aria-label="Totals">
        {runs > 0 && (
          <span class="muted">
            <Count title={`Runs of ${skill}`} onList={setListed}>
              {countOf(runs, "run")}
            </Count>
            {Object.entries(finished).map(([state, count]) => (
              <span key={state}>
                {" · "}
                <Count
                  title={`Runs that finished in ${state}`}
                  counted={{ state, figure: "finished" }}
                  onList={setListed}
                >
                  {count} finished in {state}
                </Count>
              </span>
            ))}
          </span>
        )}
        {listed && (
          <Dialog title={listed.title} onClose={() => setListed(undefined)}>
            <RunList skill={skill} show="all" counted={listed.counted} />
          </Dialog>
        )}
      </nav>
      <div class="banners">
        <Alert text={error} />
      </div>
      {!reply && !error && <Empty title="Counting the runs…" />}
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
                <States rows={rows} onFocus={setFocus} onList={setListed} />
              </div>
            </Panel>
            <Panel title="Refusals" area="refused">
              <ol class="body refusals">
                {refusals.map((refusal) => (
                  <Refusal
                    key={JSON.stringify([refusal.state, refusal.signal])}
                    {...refusal}
                    reasons={reply.reasons}
                    onList={setListed}
                  />
                ))}
                {refusals.length === 0 && <li class="muted">Nothing was refused.</li>}
              </ol>
            </Panel>
          </div>
        </main>
      )}
    </>
  );
}
