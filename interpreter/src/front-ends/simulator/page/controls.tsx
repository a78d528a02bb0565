import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Controls as Offered, Play, Question, Scene, Sendable } from "../protocol.ts";
import { Alert, jsonText, useAttempt } from "./parts.tsx";
import { SignalRow } from "./signal-row.tsx";

const MOST_ROWS = 8;
/** With more signals than this, an open one would push others out of sight. */
const FEW_SIGNALS = 3;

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
  row: Scene["signals"][number];
  isOpen: boolean;
  draft: string | undefined;
  onDraft(text: string): void;
  onPlay(play: Extract<Play, { signal: string }>): Promise<void>;
}

function SignalForm(props: SignalProps): JSX.Element {
  const { signal, row, isOpen, suggestions, needsPerson, choices, draft, onDraft, onPlay } = props;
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
      <SignalRow {...row} isOpen={isOpen || draft !== undefined} isDoubtful={!best?.passes}>
        <JsonField label={`Payload of ${signal}`} text={payload} onText={onDraft} />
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
      </SignalRow>
      <button type="submit" class="primary" aria-label={`Send ${signal}`} data-first>
        Send
      </button>
      <Alert text={error} />
    </form>
  );
}

function Outcomes({ question, onPlay }: { question: Question; onPlay(play: Play): void }): JSX.Element {
  const { title, subjects, needs, outcomes } = question;
  const [value, setValue] = useState(question.value);
  return (
    <fieldset class="question">
      <legend>{title}</legend>
      {subjects.map((subject) => (
        <blockquote key={subject}>{subject}</blockquote>
      ))}
      {needs && <p class="muted">A pass needs {needs}.</p>}
      {value !== undefined && <JsonField label="The value of a success" text={value} onText={setValue} />}
      {outcomes.map(({ label, tone, consequence }) => (
        <button type="button" key={label} class={tone} onClick={() => onPlay({ outcome: label, value })} data-first>
          <strong>{label}</strong> <span>{consequence}</span>
        </button>
      ))}
    </fieldset>
  );
}

/** Time stands still in a simulation, until it is told to pass. */
function Clock({ waits, onPlay }: Pick<Offered, "waits"> & { onPlay(play: Play): void }): JSX.Element {
  const pass = (event: SubmitEvent): void => {
    event.preventDefault();
    onPlay({ wait: String(new FormData(event.currentTarget as HTMLFormElement).get("delay")).trim() });
  };
  return (
    <>
      {waits.map(({ signal, delay }, index) => (
        <button type="button" class="interrupt" key={index} onClick={() => onPlay({ wait: delay })} data-first>
          Let {delay} pass <span class="muted">→ {signal} is due</span>
        </button>
      ))}
      <form class="options clock" onSubmit={pass}>
        <input type="text" name="delay" aria-label="Time to pass" placeholder="Another time, as 90m" required />
        <button type="submit">Let it pass</button>
      </form>
    </>
  );
}

function StartForm({ input, onInput }: { input: string } & Pick<ControlsProps, "onInput">): JSX.Element {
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
  onPlay(play: Play): Promise<void>;
  onInput(text: string): Promise<void>;
}

/** The second half of a double click, or a key held down, would meet the controls of the next state. */
function ignoreRepeat(event: MouseEvent | KeyboardEvent): void {
  const isTyping = event.target instanceof HTMLTextAreaElement && !event.ctrlKey && !event.metaKey;
  const isRepeat = "repeat" in event ? event.repeat && event.key === "Enter" : event.detail > 1;
  if (!isRepeat || isTyping) return;
  event.preventDefault();
  event.stopPropagation();
}

export function Controls({ scene, controls, drafts, onPlay, onInput }: ControlsProps): JSX.Element {
  const { input, question, paused, sendable, endings, waits, interrupts } = controls;
  const played = controls.plays.length;
  const [, setEdits] = useState(0);
  const [error, attempt] = useAttempt();

  const isRoomy = sendable.length + endings.length <= FEW_SIGNALS;
  const drafted = (name: string): Pick<SignalProps, "draft" | "onDraft"> => {
    const key = JSON.stringify([scene.state, name]);
    const onDraft = (text: string): void => {
      drafts.set(key, text);
      setEdits((count) => count + 1);
    };
    return { draft: drafts.get(key), onDraft };
  };

  return (
    <div class="signals" onClickCapture={ignoreRepeat} onKeyDownCapture={ignoreRepeat}>
      {question && <Outcomes key={played} question={question} onPlay={(play) => attempt(onPlay(play))} />}
      {paused !== undefined && (
        <div class="notice paused">
          <p>Paused: {paused}</p>
          <button type="button" class="primary" onClick={() => attempt(onPlay({ resume: true }))} data-first>
            Resume
          </button>
        </div>
      )}
      {endings.map(({ label, leadsTo, about, suggestions }, index) => (
        <SignalForm
          key={label}
          {...drafted(label)}
          signal={label}
          row={{ name: label, contract: about, leadsTo }}
          isOpen={index === 0 && isRoomy}
          suggestions={suggestions}
          needsPerson={false}
          onPlay={({ payload }) => onPlay({ ends: payload })}
        />
      ))}
      {sendable.map((one, index) => {
        const row = scene.signals.find(({ name }) => name === one.signal) as Scene["signals"][number];
        const isOpen = index === 0 && isRoomy && endings.length === 0;
        return <SignalForm key={one.signal} {...one} {...drafted(one.signal)} {...{ row, isOpen, onPlay }} />;
      })}
      {waits.length > 0 && <Clock waits={waits} onPlay={(play) => attempt(onPlay(play))} />}
      {interrupts.map(({ kind, to }) => (
        <button type="button" class="interrupt" key={kind} onClick={() => attempt(onPlay({ interrupt: kind }))}>
          {kind === "bypass" ? "Let the agent idle" : "Let supervision preempt"} <span class="muted">→ {to}</span>
        </button>
      ))}
      <Alert text={error} />
      <StartForm key={input} input={input} onInput={onInput} />
    </div>
  );
}
