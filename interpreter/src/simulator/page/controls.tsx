import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Controls as Offered, Play, Question, Scene, Sendable } from "../protocol.ts";
import { Alert, jsonText } from "./parts.tsx";

const MOST_ROWS = 8;

/** Runs something that the server may turn down, and keeps the reason. */
function useAttempt(): [error: string | undefined, attempt: (work: Promise<void>) => void] {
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

function JsonField(props: { label: string; text: string; onText(text: string): void }): JSX.Element {
  return (
    <textarea
      aria-label={props.label}
      spellcheck={false}
      rows={Math.min(MOST_ROWS, props.text.split("\n").length)}
      value={props.text}
      onInput={(e) => props.onText(e.currentTarget.value)}
      onKeyDown={(e) => e.key === "Enter" && (e.ctrlKey || e.metaKey) && e.currentTarget.form?.requestSubmit()}
    />
  );
}

interface SignalProps extends Sendable {
  contract: string | undefined;
  draft: string | undefined;
  onDraft(text: string): void;
  onPlay(play: Play): Promise<void>;
}

function SignalForm(props: SignalProps): JSX.Element {
  const { signal, contract, suggestions, needsPerson, choices, draft, onDraft, onPlay } = props;
  const [error, attempt] = useAttempt();
  const best = suggestions.find(({ passes }) => passes) ?? suggestions[0];
  const payload = draft ?? jsonText(best?.payload ?? {});
  const send = (event: SubmitEvent): void => {
    event.preventDefault();
    const fields = new FormData(event.currentTarget as HTMLFormElement);
    attempt(onPlay({ signal, payload, asPerson: fields.has("person"), choice: String(fields.get("choice") ?? "") }));
  };
  return (
    <form class="signal" aria-label={signal} onSubmit={send}>
      <h3>{signal}</h3>
      <button type="submit" class="primary" aria-label={`Send ${signal}`} data-first>
        Send
      </button>
      <p class="contract">{contract}</p>
      <details open={payload !== "{}" || draft !== undefined}>
        <summary>Payload</summary>
        <JsonField label={`Payload of ${signal}`} text={payload} onText={onDraft} />
      </details>
      {!best?.passes && <p class="hint">No payload was found that passes in this context.</p>}
      <div class="options">
        {(suggestions.length > 1 || draft !== undefined) &&
          suggestions.map(({ leadsTo, payload: suggested }, index) => (
            <button type="button" class="link" key={index} onClick={() => onDraft(jsonText(suggested))}>
              Fill in for {leadsTo}
            </button>
          ))}
        {!!choices?.length && (
          <select name="choice" aria-label={`Answer with ${signal}`}>
            <option value="">As a plain signal</option>
            {choices.map((choice) => (
              <option key={choice} value={choice}>
                As the answer “{choice}”
              </option>
            ))}
          </select>
        )}
        {needsPerson && (
          <label>
            <input type="checkbox" name="person" defaultChecked /> From a person
          </label>
        )}
      </div>
      <Alert text={error} />
    </form>
  );
}

function Outcomes({ question, onPlay }: { question: Question; onPlay(play: Play): void }): JSX.Element {
  const { title, subjects, needs, outcomes } = question;
  return (
    <fieldset class="question">
      <legend>{title}</legend>
      {subjects.map((subject) => (
        <blockquote key={subject}>{subject}</blockquote>
      ))}
      {needs && <p class="muted">A pass needs {needs}.</p>}
      {outcomes.map(({ label, tone, consequence }) => (
        <button type="button" key={label} class={tone} onClick={() => onPlay({ outcome: label })} data-first>
          <strong>{label}</strong> <span>{consequence}</span>
        </button>
      ))}
    </fieldset>
  );
}

function StartForm({ input, onInput }: Pick<ControlsProps, "input" | "onInput">): JSX.Element {
  const [text, setText] = useState(input);
  const [error, attempt] = useAttempt();
  const restart = (event: SubmitEvent): void => {
    event.preventDefault();
    attempt(onInput(text));
  };
  return (
    <details class="start">
      <summary>Start context</summary>
      <form onSubmit={restart}>
        <JsonField label="Start context" text={text} onText={setText} />
        <button type="submit">Restart with it</button>
        <Alert text={error} />
      </form>
    </details>
  );
}

interface ControlsProps {
  scene: Scene;
  controls: Offered;
  /** Edited payloads by state and signal. They outlast a step, so that stepping back finds them again. */
  drafts: Map<string, string>;
  input: string;
  onPlay(play: Play): Promise<void>;
  onInput(text: string): Promise<void>;
}

export function Controls({ scene, controls, drafts, input, onPlay, onInput }: ControlsProps): JSX.Element {
  const { question, sendable, interrupts, played } = controls;
  const [, setEdits] = useState(0);
  const [error, attempt] = useAttempt();
  const root = useRef<HTMLDivElement>(null);
  // The control that was used is gone with its state, so the keyboard goes on from the first new one.
  useLayoutEffect(() => {
    if (played === 0 || document.activeElement !== document.body) return;
    root.current?.querySelector<HTMLElement>("[data-first], .start summary")?.focus();
  }, [played]);

  return (
    <div ref={root} class="signals">
      {question && <Outcomes key={played} question={question} onPlay={(play) => attempt(onPlay(play))} />}
      {sendable.map((one) => {
        const key = JSON.stringify([scene.state, one.signal]);
        const { contract } = scene.signals.find(({ name }) => name === one.signal) ?? {};
        const onDraft = (text: string): void => {
          drafts.set(key, text);
          setEdits((count) => count + 1);
        };
        return <SignalForm key={key} {...one} {...{ contract, onDraft, onPlay }} draft={drafts.get(key)} />;
      })}
      {interrupts.map(({ kind, to }) => (
        <button type="button" class="interrupt" key={kind} onClick={() => attempt(onPlay({ interrupt: kind }))}>
          {kind === "bypass" ? "Let the agent idle" : "Let supervision preempt"} <span class="muted">→ {to}</span>
        </button>
      ))}
      <Alert text={error} />
      <StartForm input={input} onInput={onInput} />
    </div>
  );
}
