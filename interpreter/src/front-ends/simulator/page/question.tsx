import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { WaitingRun } from "../protocol.ts";
import { jsonText } from "./parts.tsx";

function Command({ text }: { text: string }): JSX.Element {
  const [label, setLabel] = useState("Copy");
  const copy = (): Promise<void> =>
    navigator.clipboard.writeText(text).then(
      () => setLabel("Copied"),
      () => setLabel("Select it to copy it"),
    );
  return (
    <div class="command">
      <code>
        {text.split(/(?<= )(--\w+)/).map((piece, index) => (index % 2 ? <span key={index}>{piece}</span> : piece))}
      </code>
      <button type="button" class="primary" aria-live="polite" onClick={copy}>
        {label}
      </button>
    </div>
  );
}

/** What a run asks, and how to answer. The page takes no answer, since an agent can reach it too. */
export function Question({ reasons, items, question, payload, command }: WaitingRun): JSX.Element {
  return (
    <div class="asks notice">
      {reasons.map((reason) => (
        <p key={reason}>{reason}</p>
      ))}
      {items.length > 0 && (
        <ul aria-label="What a yes agrees to">
          {items.map((item) => (
            <li key={item}>{item}</li>
          ))}
        </ul>
      )}
      <p>
        <strong>{question}</strong>
      </p>
      {payload && <pre>Payload: {jsonText(payload)}</pre>}
      <p class="muted">Answer in your own terminal. This page takes no answer, since an agent could reach it.</p>
      <Command key={command} text={command} />
    </div>
  );
}
