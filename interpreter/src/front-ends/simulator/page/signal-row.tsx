import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { Scene } from "../protocol.ts";
import { Name } from "./parts.tsx";

type SignalRowProps = Scene["signals"][number] & {
  /** At first. */
  isOpen: boolean;
  isDoubtful?: boolean;
  children?: ComponentChildren;
};

/** A signal and where it leads, on one line. It opens to its contract. */
export function SignalRow({ name, contract, leadsTo, isOpen, isDoubtful, children }: SignalRowProps): JSX.Element {
  const [open, setOpen] = useState(isOpen);
  return (
    <details open={open} onToggle={(e) => setOpen(e.currentTarget.open)}>
      <summary>
        <strong>
          <Name text={name} />
        </strong>
        <span class={isDoubtful ? "hint" : "muted"} title={isDoubtful ? "No payload was found that passes" : undefined}>
          {isDoubtful ? "↛" : "→"} <Name text={leadsTo.join(" | ")} />
        </span>
      </summary>
      <div class="more">
        <p class="contract">{contract}</p>
        {children}
      </div>
    </details>
  );
}
