import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface DialogProps {
  title: string;
  onClose(): void;
  children: ComponentChildren;
}

/** Open for as long as it is mounted. Escape, a click beside it and following a link in it close it. */
export function Dialog({ title, onClose, children }: DialogProps): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector("input")?.focus();
  }, []);
  const onClick = ({ target }: MouseEvent): void => {
    if (target === dialog.current || (target as Element).closest("a, .closes")) dialog.current?.close();
  };
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the browser closes it on Escape
    <dialog ref={dialog} aria-label={title} onClose={onClose} onClick={onClick}>
      <div class="panel-head">
        <h2>{title}</h2>
        <button type="button" class="closes">
          Close
        </button>
      </div>
      <div class="body">{children}</div>
    </dialog>
  );
}
