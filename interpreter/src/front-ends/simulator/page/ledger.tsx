import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Scene } from "../protocol.ts";
import { Panel } from "./parts.tsx";

const JUMPS = new Map([
  ["ArrowUp", -1],
  ["ArrowDown", 1],
  ["PageUp", -10],
  ["PageDown", 10],
  ["Home", -Infinity],
  ["End", Infinity],
]);

interface LedgerProps {
  scene: Scene;
  /** The event wanted, which runs ahead of the scene while a key is held. */
  at: number;
  /** Whether new events move the scene on. */
  isFollowing: boolean;
  /** Without an event, it goes to the latest and follows. */
  onPick(seq: number | undefined): void;
}

export function Ledger({ scene, at, isFollowing, onPick }: LedgerProps): JSX.Element {
  const { ledger, total, event, controls } = scene;
  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const row = list.current?.querySelector<HTMLElement>("[aria-selected=true]");
    if (!row || !list.current) return;
    // Not `scrollIntoView`, which would also move a narrow page from where its reader is.
    const { scrollTop, clientHeight } = list.current;
    const lowest = row.offsetTop + row.offsetHeight - clientHeight;
    list.current.scrollTop = Math.min(row.offsetTop, Math.max(scrollTop, lowest));
  }, [at, ledger[0]?.seq, scene.at]);

  const onKeyDown = (key: KeyboardEvent): void => {
    const jump = JUMPS.get(key.key);
    if (jump === undefined) return;
    key.preventDefault();
    onPick(jump === Infinity ? undefined : Math.max(1, Math.min(total, at + jump)));
  };
  const scrubber = (
    <>
      <input
        type="range"
        aria-label="Event"
        min={1}
        max={total}
        value={at}
        onInput={(e) => onPick(e.currentTarget.valueAsNumber)}
      />
      <span class="muted count">{`${at} of ${total}`}</span>
      <button type="button" aria-disabled={isFollowing} onClick={() => onPick(undefined)}>
        Latest
      </button>
    </>
  );
  return (
    <Panel title="Ledger" area="ledger" aside={scrubber}>
      <div
        ref={list}
        class="events"
        role="listbox"
        aria-label="Events"
        aria-activedescendant={`event-${at}`}
        tabIndex={0}
        onKeyDown={onKeyDown}
      >
        {ledger.map(({ seq, type, tone, summary }) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list takes the keys
          <div
            key={seq}
            id={`event-${seq}`}
            role="option"
            aria-selected={seq === at}
            class={seq > at ? `${tone} later` : tone}
            title={summary}
            onClick={() => onPick(seq)}
          >
            <span class="seq">{seq}</span> <span class="type">{type}</span> <span class="summary">{summary}</span>
          </div>
        ))}
      </div>
      <details class="event">
        <summary>
          Payload of event {event.seq}
          <span class="muted">
            {" "}
            · {event.source}
            {!controls && ` · ${new Date(event.timestamp).toLocaleString()}`}
          </span>
        </summary>
        <pre>{JSON.stringify(event.payload, null, 2)}</pre>
      </details>
    </Panel>
  );
}
