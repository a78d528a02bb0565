import { isAlternative, type Label, type Move, outcomeLabel, traitsOf, triggerLabel } from "@rsa/compiler/diagram";
import { branchesOf, type Chart, timersAndDeadlinesOf } from "@rsa/compiler/machine";
import type { StatePath } from "@rsa/schemas";
import type { Checkpoint } from "../../history/checkpoint.ts";
import type { RunEvent } from "../../history/events.ts";
import type { Nearby, WayOut } from "./protocol.ts";

/** The diagram's own words, without the escapes that Mermaid needs. */
const plain = (label: Label): string[] =>
  label.map((line) => line.replace(/#(\d+);/g, (_, code) => String.fromCharCode(Number(code))));

/** The leaf in which a move to `to` would end now. */
function endOf(chart: Chart, { state, history }: Checkpoint, to: StatePath): StatePath {
  const resumed = chart.resumed(state, to);
  return (resumed && history?.[resumed.path]) ?? chart.entryLeaf(to);
}

function waysOut(chart: Chart, checkpoint: Checkpoint): WayOut[] {
  const lineage = chart.lineage(checkpoint.state);
  const timers = lineage.flatMap((state) => timersAndDeadlinesOf(state));
  const target = (to: StatePath, outcome: string[] = []): WayOut["targets"][number] => ({
    to: endOf(chart, checkpoint, to),
    outcome: outcome.join(", "),
    look: traitsOf(chart, chart.state(endOf(chart, checkpoint, to))).look,
  });
  const declared = lineage.flatMap(({ transitions }) =>
    transitions.map((transition, index): WayOut => {
      const { signal, from, judgment } = transition;
      return {
        signal,
        conditions: [
          ...timers.flatMap((timer) =>
            timer.signal === signal ? ("at" in timer ? `at ${timer.at.source}` : `after ${timer.delay}`) : [],
          ),
          ...(isAlternative(transitions, index) ? ["otherwise"] : []),
          ...plain(triggerLabel(transition).slice(1)),
        ],
        guard: transition.guard?.source,
        inheritedFrom: from === checkpoint.state ? undefined : from,
        targets: branchesOf(transition).map((branch) =>
          target(branch.to, judgment && plain(outcomeLabel(judgment.ask, branch))),
        ),
      };
    }),
  );
  const interrupts = { bypass: chart.bypassTarget(checkpoint.state), preempt: chart.preemptTarget(checkpoint.state) };
  return [
    ...declared,
    ...Object.entries(interrupts).flatMap(([signal, to]) =>
      to === undefined ? [] : { signal, conditions: ["by the runtime"], targets: [target(to)] },
    ),
  ];
}

/** The active state, the move that led to it, and every way out. */
export function nearbyOf(chart: Chart, checkpoint: Checkpoint, events: RunEvent[], last: Move | undefined): Nearby {
  const move = last && events.findLast((event) => event.type === "STATE_TRANSITION")?.payload;
  const via = last?.via === "fallback" || last?.via === "escalate" ? ` (${last.via})` : "";
  return {
    came: move && { from: move.from, by: move.signal.replace(/^#/, "") + via },
    notes: plain(traitsOf(chart, chart.state(checkpoint.state)).notes),
    ways: waysOut(chart, checkpoint),
  };
}
