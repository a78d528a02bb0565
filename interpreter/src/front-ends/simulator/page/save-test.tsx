import { countOf } from "@rsa/compiler/machine";
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Api, Scenario } from "../protocol.ts";
import { Dialog } from "./dialog.tsx";
import { Alert, useAttempt } from "./parts.tsx";
import { ask } from "./server.ts";

interface SaveProps {
  skill: string;
  scenario: Scenario;
  /** How many later steps the simulation has not made. */
  leftOut: number;
  onClose(): void;
}

export function SaveTest({ skill, scenario, leftOut, onClose }: SaveProps): JSX.Element {
  const [saved, setSaved] = useState<Api["save"]["reply"]>();
  const [error, attempt] = useAttempt();
  const isBusy = useRef(false);
  const save = (event: SubmitEvent): void => {
    event.preventDefault();
    if (isBusy.current) return;
    isBusy.current = true;
    const name = String(new FormData(event.currentTarget as HTMLFormElement).get("name")).trim();
    const saving = ask("save", { skill, name, scenario }).then(setSaved);
    attempt(saving.finally(() => (isBusy.current = false)));
  };
  return (
    <Dialog title="Save as test" onClose={onClose}>
      {saved ? (
        <p role="status">
          Added {countOf(saved.steps, "step")} to <code>{saved.file}</code>. <code>rsa test</code> runs it.{" "}
          {saved.cutShort}
        </p>
      ) : (
        <>
          <p class="muted">
            This adds the simulation to the skill's <code>skill.test.yaml</code>.
          </p>
          {leftOut > 0 && (
            <p class="notice">
              The test will end where the simulation stands, after step {scenario.plays.length}. It leaves out{" "}
              {countOf(leftOut, "later step")}.
            </p>
          )}
          <form class="filters" onSubmit={save}>
            <input type="text" name="name" aria-label="Name of the test" placeholder="What it shows" required />
            <button type="submit" class="primary">
              Save
            </button>
          </form>
        </>
      )}
      <Alert text={error} />
    </Dialog>
  );
}
