import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Picture as Drawn } from "../protocol.ts";
import {
  type Box,
  type Camera,
  fitting,
  following,
  openingZoom,
  panned,
  READABLE,
  type Size,
  zoomed,
  zoomFor,
} from "./camera.ts";

const ZOOM_STEP = 1.25;
const PAN_STEP = 80;

interface PictureProps {
  drawing: Drawn;
  /** Selects the part to keep in sight, and the state to centre on where that part is too large. */
  part: string;
  centre: string;
  /** The camera moves only when this changes. */
  subject: string;
  /** Told whether all of the part can be read at once. */
  onFits?(fits: boolean): void;
  isCovered?: boolean;
  /** The key. */
  children: ComponentChildren;
}

function mark(picture: Element, marks: Drawn["marks"]): void {
  for (const element of picture.querySelectorAll<SVGElement>("[data-id]")) {
    for (const [name, ids] of Object.entries(marks)) {
      element.classList.toggle(`is-${name}`, ids.includes(element.dataset.id as string));
    }
  }
  // What comes last in SVG lies on top.
  for (const edge of picture.querySelectorAll(".is-open, .is-last")) edge.parentNode?.append(edge);
}

/** Around the elements that a selector finds, in the drawing's own units. */
function boxOf(picture: SVGGElement, selector: string): Box | undefined {
  const boxes = [...picture.querySelectorAll(selector)].map((element) => element.getBoundingClientRect());
  const toDrawing = picture.getScreenCTM()?.inverse();
  if (boxes.length === 0) return undefined;
  const corner = (pick: typeof Math.min, x: "left" | "right", y: "top" | "bottom"): DOMPoint =>
    new DOMPoint(pick(...boxes.map((box) => box[x])), pick(...boxes.map((box) => box[y]))).matrixTransform(toDrawing);
  const [{ x, y }, far] = [corner(Math.min, "left", "top"), corner(Math.max, "right", "bottom")];
  return { x, y, width: far.x - x, height: far.y - y };
}

/** A chart that Mermaid drew, to pan and zoom. */
export function Picture({ drawing, part, centre, subject, onFits, isCovered, children }: PictureProps): JSX.Element {
  const viewport = useRef<HTMLDivElement>(null);
  const picture = useRef<SVGGElement>(null);
  const [size, setSize] = useState<Size>();
  const [camera, setCamera] = useState<Camera>({ x: 0, y: 0, zoom: 1 });
  const room = size ?? drawing;
  const find = (selector: string): Box =>
    boxOf(picture.current as SVGGElement, selector) ?? { x: drawing.width / 2, y: 0, width: 0, height: 0 };

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setSize(entry.contentRect));
    observer.observe(viewport.current as Element);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => mark(picture.current as Element, drawing.marks), [drawing]);
  useLayoutEffect(() => {
    if (!size) return;
    const box = find(part);
    const fits = zoomFor(box, size) >= READABLE;
    onFits?.(fits);
    setCamera(following(fits ? box : find(centre), drawing, size, openingZoom(drawing, box, size)));
  }, [subject, size]);

  const zoom = (factor: number): void => setCamera((old) => zoomed(old, factor, room.width / 2, room.height / 2));
  const pan = (x: number, y: number): void => setCamera((old) => panned(old, x, y));
  const fit = (): void => setCamera(fitting(drawing, room));
  const locate = (): void => setCamera(following(find(centre), drawing, room, Math.max(1, camera.zoom)));
  const keys = new Map<string, () => void>([
    ["ArrowLeft", () => pan(PAN_STEP, 0)],
    ["ArrowRight", () => pan(-PAN_STEP, 0)],
    ["ArrowUp", () => pan(0, PAN_STEP)],
    ["ArrowDown", () => pan(0, -PAN_STEP)],
    ["+", () => zoom(ZOOM_STEP)],
    ["=", () => zoom(ZOOM_STEP)],
    ["-", () => zoom(1 / ZOOM_STEP)],
    ["0", fit],
    [".", locate],
  ]);
  const onKeyDown = (event: KeyboardEvent): void => {
    const action = keys.get(event.key);
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
  const onWheel = (event: WheelEvent): void => {
    // Where the page scrolls, the wheel is the page's.
    if (document.documentElement.scrollHeight > innerHeight && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const { left, top } = (viewport.current as Element).getBoundingClientRect();
    // A pinch on a touchpad arrives as small turns of the wheel with Ctrl held.
    const factor = Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002));
    setCamera((old) => zoomed(old, factor, event.clientX - left, event.clientY - top));
  };

  return (
    <div class={isCovered ? "whole covered" : "whole"}>
      <div
        ref={viewport}
        class="viewport"
        role="application"
        aria-label="Diagram. Arrow keys pan, plus and minus zoom, 0 fits it, and the full stop finds the active state."
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it is moved with the keys
        tabIndex={0}
        onKeyDown={onKeyDown}
        onWheel={onWheel}
        onPointerDown={(e) => e.currentTarget.setPointerCapture(e.pointerId)}
        onPointerMove={(e) => e.currentTarget.hasPointerCapture(e.pointerId) && pan(e.movementX, e.movementY)}
      >
        <svg aria-hidden="true">
          <g
            ref={picture}
            class="picture"
            transform={`translate(${camera.x} ${camera.y}) scale(${camera.zoom})`}
            // Mermaid has escaped the text in it, and the policy of the page allows no inline script.
            dangerouslySetInnerHTML={{ __html: drawing.markup }}
          />
        </svg>
      </div>
      <div class="chart-foot">
        {children}
        <span class="camera">
          <button type="button" aria-label="Zoom out" title="Zoom out (-)" onClick={() => zoom(1 / ZOOM_STEP)}>
            −
          </button>
          <span class="muted zoom">{Math.round(camera.zoom * 100)}%</span>
          <button type="button" aria-label="Zoom in" title="Zoom in (+)" onClick={() => zoom(ZOOM_STEP)}>
            +
          </button>
          <button type="button" title="Show all of it (0)" onClick={fit}>
            Fit
          </button>
          <button type="button" title="Find the active state (.)" onClick={locate}>
            Locate
          </button>
        </span>
      </div>
    </div>
  );
}
