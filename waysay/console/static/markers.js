// Things on the map that keep their size: the start, the stops, the choices and the vehicle.

import { $, element } from "./dom.js";
import { state } from "./live.js";
import { onMove, toScreen, view } from "./view.js";

const GAP_PX = 19;
const NAME_HEIGHT_PX = 22;
const MARKER_PX = 12;
const SAMPLE_PX = 8;
const MOST_SAMPLES = 150;
const SIDES = [[1, 0], [-1, 0], [0, -1], [0, 1], [1, -1], [-1, -1], [1, 1], [-1, 1]];
const groups = new Map();

/** The boxes on the screen that markers and their names cover. */
export let covered = [];

export const overlap = (a, b) => Math.abs(a.x - b.x) < a.across + b.across && Math.abs(a.y - b.y) < a.down + b.down;
const square = ([x, y], half) => ({ x, y, across: half, down: half });

export function marker(at, className, ...children) {
  return Object.assign(element("div", `marker ${className}`, ...children), { at });
}

export function position(one) {
  const [x, y] = toScreen(one.at);
  one.style.transform = `translate(${x}px, ${y}px)`;
}

/** Replace a named group of markers. */
export function setMarkers(group, markers) {
  for (const old of groups.get(group) ?? []) old.remove();
  groups.set(group, markers);
  $("markers").append(...markers);
  arrange();
}

function routeSamples() {
  const points = Object.values(state.scene?.legs ?? {}).flat().map(toScreen);
  return points.slice(1).flatMap(([x, y], index) => {
    const [dx, dy] = [points[index][0] - x, points[index][1] - y];
    const length = Math.min(Math.ceil(Math.hypot(dx, dy) / SAMPLE_PX), MOST_SAMPLES);
    return Array.from({ length }, (_, step) => square([x + (dx * step) / length, y + (dy * step) / length], 3));
  });
}

/** Put each name on the side of its marker where it hides least of the route, or nowhere if none is free. */
function arrange() {
  const markers = [...groups.values()].flat();
  const names = markers.map((one) => one.querySelector(".name"));
  const widths = names.map((name) => name?.offsetWidth);
  const route = routeSamples();
  covered = markers.map((one) => square(toScreen(one.at), MARKER_PX));
  const isFree = (box) =>
    box.x > box.across && box.x < view.width - box.across && !covered.some((other) => overlap(box, other));
  const hides = (box) => route.filter((sample) => overlap(box, sample)).length;
  markers.forEach((one, index) => {
    position(one);
    if (!names[index]) return;
    const [x, y] = toScreen(one.at);
    const [across, down] = [widths[index] / 2, NAME_HEIGHT_PX / 2];
    const boxes = SIDES.map(([dx, dy]) => {
      const gap = GAP_PX / Math.hypot(dx, dy);
      return { x: x + dx * (across + gap), y: y + dy * (down + gap), across, down };
    });
    const [best] = boxes.filter(isFree).sort((a, b) => hides(a) - hides(b));
    names[index].style.visibility = best ? "" : "hidden";
    if (!best) return;
    Object.assign(names[index].style, { left: `${best.x - x}px`, top: `${best.y - y}px` });
    covered.push(best);
  });
}

onMove(arrange);
