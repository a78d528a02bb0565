import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Drawing, Scope } from "../protocol.ts";
import { type Box, type Camera, fitting, following, openingZoom, panned, type Size, zoomed } from "./camera.ts";
import { Switch } from "./parts.tsx";

const ZOOM_STEP = 1.25;
const PAN_STEP = 80;

interface ChartProps {
  drawing: Drawing;
  state: string;
  done: boolean;
  onScope(scope: Scope): void;
}

function mark(picture: Element, marks: Drawing["marks"]): void {
  for (const element of picture.querySelectorAll<SVGElement>("[data-id]")) {
    for (const [name, ids] of Object.entries(marks)) {
      element.classList.toggle(`is-${name}`, ids.includes(element.dataset.id as string));
    }
  }
  // What comes last in SVG lies on top.
  for (const edge of picture.querySelectorAll(".is-open, .is-last")) edge.parentNode?.append(edge);
}

/** In the drawing's own units. Mermaid places a state by its centre. */
function leafBox(picture: Element | null): Box {
  const leaf = picture?.querySelector<SVGGraphicsElement>(".is-leaf");
  const { e: x = 0, f: y = 0 } = leaf?.transform.baseVal.consolidate()?.matrix ?? {};
  return { x, y, width: 0, height: 0 };
}

export function Chart({ drawing, state, done, onScope }: ChartProps): JSX.Element {
  const viewport = useRef<HTMLDivElement>(null);
  const picture = useRef<SVGGElement>(null);
  const [size, setSize] = useState<Size>({ width: 0, height: 0 });
  const [camera, setCamera] = useState<Camera>({ x: 0, y: 0, zoom: 1 });
  const follow = (zoom: number): Camera => following(leafBox(picture.current), drawing, size, zoom);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setSize(entry.contentRect));
    observer.observe(viewport.current as Element);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => mark(picture.current as Element, drawing.marks), [drawing]);
  useLayoutEffect(() => setCamera(({ zoom }) => follow(zoom)), [state]);
  useLayoutEffect(() => setCamera(follow(openingZoom(drawing, size))), [drawing.markup, size]);

  const zoom = (factor: number): void => setCamera((old) => zoomed(old, factor, size.width / 2, size.height / 2));
  const pan = (x: number, y: number): void => setCamera((old) => panned(old, x, y));
  const fit = (): void => setCamera(fitting(drawing, size));
  const locate = (): void => setCamera(follow(Math.max(1, camera.zoom)));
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
    event.preventDefault();
    const { left, top } = (viewport.current as Element).getBoundingClientRect();
    // A pinch on a touchpad arrives as small turns of the wheel with Ctrl held.
    const factor = Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002));
    setCamera((old) => zoomed(old, factor, event.clientX - left, event.clientY - top));
  };

  return (
    <section class="panel chart" aria-label="Statechart">
      <div class="panel-head">
        <output class="state" aria-label="Active state" title={state}>
          {state}
        </output>
        {done && <small>finished</small>}
        {drawing.fitsWhole && (
          <Switch
            label="Scope"
            value={drawing.scope}
            options={{ nearby: "Nearby", whole: "Whole" }}
            onChange={onScope}
          />
        )}
      </div>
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
        <span class="key last">last transition</span>
        <span class="key open">open</span>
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
      </div>
    </section>
  );
}
