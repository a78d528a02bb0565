import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { duration } from "../../../operations/stats/duration.ts";

interface Titled {
  title: string;
  children?: ComponentChildren;
}

/** A titled region. */
export function Panel({
  title,
  area,
  aside,
  children,
}: Titled & { area: string; aside?: ComponentChildren }): JSX.Element {
  return (
    <section class={`panel ${area}`} aria-label={title}>
      <div class="panel-head">
        <h2>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

export function Empty({ title, children }: Titled): JSX.Element {
  return (
    <main class="empty">
      <h2>{title}</h2>
      <div>{children}</div>
    </main>
  );
}

export function Alert({ text }: { text: string | undefined }): JSX.Element {
  return (
    <p class="alert" role="alert" hidden={!text}>
      {text}
    </p>
  );
}

interface SwitchProps<Value extends string> {
  label: string;
  value: Value;
  options: Record<Value, string>;
  onChange(value: Value): void;
}

export function Switch<Value extends string>({ label, value, options, onChange }: SwitchProps<Value>): JSX.Element {
  return (
    <fieldset class="switch" aria-label={label}>
      {(Object.keys(options) as Value[]).map((option) => (
        <button type="button" key={option} aria-pressed={option === value} onClick={() => onChange(option)}>
          {options[option]}
        </button>
      ))}
    </fieldset>
  );
}

/** Runs something that the server may turn down, and keeps the reason. */
export function useAttempt(): [error: string | undefined, attempt: (work: Promise<void>) => void] {
  const [error, setError] = useState<string>();
  return [
    error,
    (work) =>
      work.then(
        () => setError(undefined),
        (fault: Error) => setError(fault.message),
      ),
  ];
}

/** A long name breaks after its dots and underscores, not within a word. */
export function Name({ text }: { text: string }): JSX.Element {
  return <>{text.split(/(?<=[._])/).flatMap((piece, index) => (index ? [<wbr key={index} />, piece] : piece))}</>;
}

const ONE_LINE = 48;

/** Indented, unless it is short. */
export function jsonText(value: unknown): string {
  const indented = JSON.stringify(value, null, 2);
  const line = indented.replace(/\n\s*/g, " ");
  return line.length <= ONE_LINE ? line : indented;
}

const MINUTE = 60_000;

/** How long ago a time was, to the minute. */
export function Ago({ time }: { time: string }): JSX.Element {
  const minutes = Math.max(1, Math.round((useClock(MINUTE) - Date.parse(time)) / MINUTE));
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {duration(minutes * MINUTE)}
    </time>
  );
}

/** Returns the time, and renders again as it passes. */
export function useClock(everyMs: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const ticking = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(ticking);
  }, []);
  return now;
}
