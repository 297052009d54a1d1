// Which part of the map is in view, and moving it by mouse, touch and keys.
// A point is [x, y] in the map's metres, with y downwards.

import { $ } from "./dom.js";

const SCALES = [0.01, 12];
const CLOSEST_FIT = 2.2;
const CLICK_PX = 6;
const KEY_STEP_PX = 60;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ZOOMS = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 };

/** The point at the top left, the pixels in a metre, and the size in pixels. */
export const view = { x: 0, y: 0, scale: 1, width: 0, height: 0 };
const map = $("map");
const pointers = new Map();
/** The box that is kept in view as the map is resized, until the operator moves it. */
let fitted = null;
let travelledPx = 0;

export const toScreen = ([x, y]) => [(x - view.x) * view.scale, (y - view.y) * view.scale];
const toMap = ([x, y]) => [view.x + x / view.scale, view.y + y / view.scale];
const middle = () => [view.width / 2, view.height / 2];
const clamp = (scale) => Math.min(Math.max(scale, SCALES[0]), SCALES[1]);

export const onMove = (listener) => map.addEventListener("viewmove", listener);
export const onPick = (listener) => map.addEventListener("viewpick", (event) => listener(event.detail));
const pick = (pixel) => map.dispatchEvent(new CustomEvent("viewpick", { detail: toMap(pixel) }));

function place(point, pixel, scale) {
  Object.assign(view, { x: point[0] - pixel[0] / scale, y: point[1] - pixel[1] / scale, scale });
  map.dispatchEvent(new Event("viewmove"));
}

export function boxOf(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

export function fit(box, share = 0.74) {
  fitted = [box, share];
  const [left, top, right, bottom] = box;
  const scale = share * Math.min(view.width / (right - left + 1), view.height / (bottom - top + 1));
  place([(left + right) / 2, (top + bottom) / 2], middle(), clamp(Math.min(scale, CLOSEST_FIT)));
}

export function zoom(factor, pixel = middle()) {
  fitted = null;
  place(toMap(pixel), pixel, clamp(view.scale * factor));
}

function pan([dx, dy]) {
  fitted = null;
  place([view.x, view.y], [dx, dy], view.scale);
}

function pixelOf(event) {
  const { left, top } = map.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

map.onpointerdown = (event) => {
  if (event.button || event.target.closest("button")) return;
  map.setPointerCapture(event.pointerId);
  travelledPx = pointers.size ? Infinity : 0;
  pointers.set(event.pointerId, pixelOf(event));
};

map.onpointermove = (event) => {
  const before = pointers.get(event.pointerId);
  if (!before) return;
  const now = pixelOf(event);
  pointers.set(event.pointerId, now);
  travelledPx += distance(before, now);
  const other = [...pointers.values()].find((pixel) => pixel !== now);
  if (other) zoom((distance(now, other) + 1) / (distance(before, other) + 1), other);
  else if (travelledPx > CLICK_PX) pan([now[0] - before[0], now[1] - before[1]]);
};

map.onpointerup = (event) => {
  if (pointers.delete(event.pointerId) && travelledPx <= CLICK_PX) pick(pixelOf(event));
};

map.onpointercancel = (event) => pointers.delete(event.pointerId);

map.onwheel = (event) => {
  event.preventDefault();
  zoom(2 ** (-event.deltaY / (event.deltaMode ? 8 : 300)), pixelOf(event));
};

map.onkeydown = (event) => {
  if (event.target !== map || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key in ARROWS) pan(ARROWS[event.key].map((way) => way * (event.shiftKey ? 5 : KEY_STEP_PX)));
  else if (event.key in ZOOMS) zoom(ZOOMS[event.key]);
  else if (event.key === "Enter") pick(middle());
  else return;
  event.preventDefault();
};

new ResizeObserver(() => {
  const centre = toMap(middle());
  Object.assign(view, { width: map.clientWidth, height: map.clientHeight });
  if (fitted) fit(...fitted);
  else place(centre, middle(), view.scale);
}).observe(map);
