// What the board puts on the map: regions, the route, the track and their markers.

import { $, AVOID_TONES, element, shape, toneOf } from "./dom.js";
import { state, watch } from "./live.js";
import { marker, position, setMarkers } from "./markers.js";
import { boxOf, fit, onMove, view } from "./view.js";

const HATCH_PX = 8;
const LONGEST_SCALE_PX = 110;

const slug = (name) => name.replaceAll(" ", "-");
const craft = Object.assign(marker([0, 0], "", element("span", "")), { id: "craft", hidden: true });
setMarkers("craft", [craft]);

for (let tone = 0; tone < AVOID_TONES; tone++) {
  const size = { width: HATCH_PX, height: HATCH_PX };
  const hatch = { id: `avoid-${tone}`, class: `avoid-${tone}`, patternUnits: "userSpaceOnUse", ...size };
  $("hatches").append(shape("pattern", hatch, shape("rect", size), shape("line", { y2: HATCH_PX })));
}

onMove(() => {
  $("world").setAttribute("transform", `scale(${view.scale}) translate(${-view.x} ${-view.y})`);
  for (const hatch of $("hatches").children) {
    hatch.setAttribute("patternTransform", `rotate(45) scale(${1 / view.scale})`);
  }
  const mostM = LONGEST_SCALE_PX / view.scale;
  const lengthM = [5, 2, 1].map((n) => n * 10 ** Math.floor(Math.log10(mostM))).find((m) => m <= mostM);
  $("scale").textContent = lengthM < 1000 ? `${lengthM} m` : `${lengthM / 1000} km`;
  $("scale").style.width = `${lengthM * view.scale}px`;
});

/** Bring the route and the vehicle into view, and tell whether there is a route. */
export function fitRoute() {
  const { scene, search, vehicle } = state;
  const boxes = [scene?.box, scene?.is_search && search?.box].filter(Boolean);
  const corners = boxes.flatMap((box) => [box.slice(0, 2), box.slice(2)]);
  if (scene) fit(boxOf([...corners, vehicle?.at].filter(Boolean)));
  return Boolean(scene);
}

function areasOf(scene) {
  const regions = scene.regions.map((region) => {
    const path = shape("path", { d: region.path, class: `region ${toneOf(region)}` });
    if (region.avoid) path.style.fill = `url(#${toneOf(region)})`;
    return path;
  });
  return [shape("path", { d: scene.limits, class: "limits" }), ...regions];
}

/** The way home often retraces the way out, so each leg goes under those before it. */
function legsOf(scene) {
  const line = (name, points, kind) => shape("polyline", { points: points.join(" "), class: `${kind} ${slug(name)}` });
  return Object.entries(scene.legs)
    .reverse()
    .flatMap(([name, points]) => [line(name, points, "casing"), line(name, points, "leg")]);
}

watch(["scene"], ({ scene, vehicle }) => {
  $("areas").replaceChildren(...(scene ? areasOf(scene) : []));
  $("legs").replaceChildren(...(scene ? legsOf(scene) : []));
  const stops = (scene?.stops ?? []).map((stop, index) =>
    marker(stop.at, toneOf(stop), element("span", "badge", index + 1), element("span", "name", stop.name)),
  );
  setMarkers("stops", stops);
  // A search has a new leg every few seconds, and the view must not jump with each.
  if (!(scene?.is_search && vehicle?.moving)) fitRoute();
});

watch(["scene", "more_track"], ({ scene, track }) => {
  $("track").setAttribute("points", track.join(" "));
  const drawn = { ...scene?.legs, track: track.length, "too tall": scene?.too_tall, "no-go zone": scene?.limits };
  const names = Object.keys(drawn).filter((name) => drawn[name]);
  $("key").replaceChildren(...names.map((name) => element("span", `is-${slug(name)}`, name)));
});

watch(["start"], ({ start, vehicle }) => {
  const name = element("span", "name", vehicle ? "Home" : "Start");
  setMarkers("start", start ? [marker(start, "start", element("span", "dot"), name)] : []);
});

watch(["taught"], ({ taught }) => {
  $("taught-areas").replaceChildren(...taught.map(({ path }) => shape("path", { d: path })));
  const named = ({ at, name }) => marker(at, "", element("span", "dot small"), element("span", "name", name));
  setMarkers("taught", taught.map(named));
});

watch(["vehicle"], ({ vehicle }) => {
  craft.hidden = !vehicle.at;
  craft.at = vehicle.at ?? craft.at;
  craft.classList.toggle("still", vehicle.heading === null);
  craft.classList.toggle("stale", vehicle.link_lost);
  craft.firstChild.style.rotate = `${vehicle.heading ?? 0}deg`;
  position(craft);
});
