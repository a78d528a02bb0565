/** Where the drawing's origin is in the viewport, and how much it is magnified. */
export interface Camera {
  x: number;
  y: number;
  zoom: number;
}

export interface Size {
  width: number;
  height: number;
}

export type Box = Size & { x: number; y: number };

const MARGIN = 20;
const SMALLEST = 0.03;
const LARGEST = 3;
const LARGEST_FIT = 1.1;
/** Under this, labels are too small to read. */
export const READABLE = 0.68;
const CLOSE_UP = 0.8;

function centredOn({ x, y, width, height }: Box, viewport: Size, zoom: number): Camera {
  return { x: viewport.width / 2 - (x + width / 2) * zoom, y: viewport.height / 2 - (y + height / 2) * zoom, zoom };
}

export function fitting({ width, height }: Size, viewport: Size): Camera {
  const zoom = Math.min(LARGEST_FIT, (viewport.width - 2 * MARGIN) / width, (viewport.height - 2 * MARGIN) / height);
  return centredOn({ x: 0, y: 0, width, height }, viewport, Math.max(SMALLEST, zoom));
}

/** The zoom at which a part of the drawing fills the viewport. */
export const zoomFor = (part: Size, viewport: Size): number => fitting(part, viewport).zoom;

/** Centres a box, but not so far that the drawing's edge leaves the viewport half empty. */
export function following(box: Box, drawing: Size, viewport: Size, zoom: number): Camera {
  const { x, y } = centredOn(box, viewport, zoom);
  const within = (offset: number, spare: number): number =>
    spare > 0 ? spare / 2 : Math.min(MARGIN, Math.max(spare - MARGIN, offset));
  return {
    x: within(x, viewport.width - drawing.width * zoom),
    y: within(y, viewport.height - drawing.height * zoom),
    zoom,
  };
}

/** All of the drawing if that can be read, else as much as can be around the part that matters. */
export function openingZoom(drawing: Size, part: Size, viewport: Size): number {
  const whole = zoomFor(drawing, viewport);
  return whole >= READABLE ? whole : Math.max(READABLE, Math.min(CLOSE_UP, zoomFor(part, viewport)));
}

/** The point of the viewport at (x, y) stays where it is. */
export function zoomed(camera: Camera, factor: number, x: number, y: number): Camera {
  const zoom = Math.min(LARGEST, Math.max(SMALLEST, camera.zoom * factor));
  const ratio = zoom / camera.zoom;
  return { x: x - (x - camera.x) * ratio, y: y - (y - camera.y) * ratio, zoom };
}

export const panned = (camera: Camera, x: number, y: number): Camera => ({
  ...camera,
  x: camera.x + x,
  y: camera.y + y,
});
