import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

const KINDS = new Map([
  ["+", "added"],
  ["-", "removed"],
  ["@", "muted"],
]);

/** These characters would reorder the code around them, so that it read otherwise than it runs. */
const spelledOut = (line: string): string =>
  line.replace(/\p{Bidi_Control}/gu, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`);

function FileDiff({ patch }: { patch: string }): JSX.Element {
  const lines = spelledOut(patch)
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);
  const start = lines.findIndex((line) => line.startsWith("@@"));
  const [header, body] = start < 0 ? [lines, []] : [lines.slice(0, start), lines.slice(start)];
  const title = header[0]?.replace(/^diff --git a\/(.*) b\/\1$/, "$1").replace(/^diff --git /, "");
  const remarks = header.slice(1).filter((line) => !/^(index|---|\+\+\+) /.test(line));
  return (
    <details class="diff" open>
      <summary>
        <strong>{title}</strong> <span class="muted">{remarks.join(" · ")}</span>
      </summary>
      <pre>
        {body.map((line, index) => (
          <div key={index} class={KINDS.get(line.charAt(0))}>
            {line}
          </div>
        ))}
      </pre>
    </details>
  );
}

/** A unified diff, file by file. */
export function Diff({ text }: { text: string }): JSX.Element {
  const files = useMemo(
    () =>
      text.split(/(?<=\n)(?=diff --git |The lock file )/).map((patch, index) => <FileDiff key={index} patch={patch} />),
    [text],
  );
  return <>{files}</>;
}
