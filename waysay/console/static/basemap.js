// The streets, buildings and names under the route. A city takes too long to draw for every frame,
// so while the view moves the last picture is slid and stretched, and it is redrawn once the view rests.

import { $, element } from "./dom.js";
import { state, watch } from "./live.js";
import { covered, overlap } from "./markers.js";
import { onMove, toScreen, view } from "./view.js";

const REST_MS = 90;
const FONT = "11px system-ui, sans-serif";
/** A name is written once its place is this many pixels across. */
const NAMED_FROM_PX = 26;
const MOST_LABELS = 70;
/** The scale, in pixels a metre, below which a layer is only a smudge. */
const SHOWN_FROM = { building: 0.2, path: 0.45, lane: 0.25, edges: 0.9 };

const canvas = $("base");
let map, drawn, resting;

export async function loadBasemap() {
  map = await (await fetch("map.json")).json();
  $("credit").textContent = map.credit;
  drawSoon();
  return map.box;
}

function drawSoon(delayMs = REST_MS) {
  if (drawn) {
    const [x, y] = toScreen([drawn.x, drawn.y]);
    canvas.style.transform = `translate(${x}px, ${y}px) scale(${view.scale / drawn.scale})`;
  }
  clearTimeout(resting);
  resting = setTimeout(draw, delayMs);
}

onMove(() => drawSoon());
// A route that has been taken away is usually about to be replaced, and drawing now would hold that up.
watch(["scene", "start", "taught"], ({ scene }) => drawSoon(scene ? REST_MS : 5 * REST_MS));

export function draw() {
  if (!map || !view.width || !view.height) return;
  drawn = { ...view };
  Object.assign(canvas, { width: view.width * devicePixelRatio, height: view.height * devicePixelRatio });
  Object.assign(canvas.style, { transform: "", width: `${view.width}px`, height: `${view.height}px` });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineCap = pen.lineJoin = "round";
  pen.save();
  pen.scale(view.scale, view.scale);
  pen.translate(-view.x, -view.y);
  drawLayers(pen);
  pen.restore();
  drawLabels(pen);
}

/** A canvas cannot read the stylesheet's light-dark() colours, so an element works them out. */
function colour(name) {
  const probe = document.body.appendChild(element("span", ""));
  probe.style.color = `var(--${name})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

function pathsInView(layer) {
  if (view.scale < (SHOWN_FROM[layer] ?? 0)) return [];
  const [right, bottom] = [view.x + view.width / view.scale, view.y + view.height / view.scale];
  return map.layers[layer]
    .filter(({ box }) => box[0] <= right && box[2] >= view.x && box[1] <= bottom && box[3] >= view.y)
    .map((cell) => (cell.parsed ??= new Path2D(cell.path)));
}

function drawLayers(pen) {
  const pixelM = 1 / view.scale;
  const fill = (layer, name) => {
    pen.fillStyle = colour(name);
    for (const path of pathsInView(layer)) pen.fill(path);
  };
  const stroke = (layer, name, widthM) => {
    Object.assign(pen, { strokeStyle: colour(name), lineWidth: Math.max(widthM, pixelM) });
    for (const path of pathsInView(layer)) pen.stroke(path);
  };
  fill("sea", "water");
  fill("green", "green");
  fill("water", "water");
  stroke("stream", "water", 4);
  stroke("rail", "rail", 0);
  stroke("path", "path", 0);
  for (const [layer, widthM] of Object.entries(map.road_widths_m)) stroke(layer, "road", widthM);
  fill("building", "building");
  pen.fillStyle = colour("obstacle");
  pen.fill(new Path2D(state.scene?.too_tall));
  if (view.scale >= SHOWN_FROM.edges) stroke("building", "building-edge", 0);

  const unmapped = new Path2D(map.area);
  unmapped.rect(view.x, view.y, view.width * pixelM, view.height * pixelM);
  Object.assign(pen, { fillStyle: colour("unmapped"), globalAlpha: 0.85 });
  pen.fill(unmapped, "evenodd");
}

function drawLabels(pen) {
  Object.assign(pen, { font: FONT, textAlign: "center", textBaseline: "middle", lineWidth: 3 });
  Object.assign(pen, { fillStyle: colour("faint"), strokeStyle: colour("land") });
  const taken = [...covered];
  for (const { text, at, size_m, angle = 0 } of map.labels) {
    if (size_m * view.scale < NAMED_FROM_PX || taken.length >= covered.length + MOST_LABELS) break;
    const [x, y] = toScreen(at);
    if (x < 0 || y < 0 || x > view.width || y > view.height) continue;
    const half = pen.measureText(text).width / 2;
    const [across, down] = [Math.abs(half * Math.cos(angle)) + 16, Math.abs(half * Math.sin(angle)) + 14];
    const box = { x, y, across, down };
    if (taken.some((other) => overlap(box, other))) continue;
    taken.push(box);
    pen.save();
    pen.translate(x, y);
    pen.rotate(angle);
    pen.strokeText(text, 0, 0);
    pen.fillText(text, 0, 0);
    pen.restore();
  }
}
