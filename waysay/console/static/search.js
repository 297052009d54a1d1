// A search: the belief as a heat map, and the finds, each of which can be taught as a place.

import { $, element, write } from "./dom.js";
import { send, watch } from "./live.js";
import { marker, setMarkers } from "./markers.js";
import { fitRoute } from "./overlay.js";

/** A row for each find. Rows are kept while the search goes on, because a name may be half typed in one. */
let rows = [];
let wasRunning = false;

function rowOf(index, phrase) {
  const name = Object.assign(element("input", ""), { value: phrase, maxLength: 100, required: true });
  name.ariaLabel = `Name for find ${index + 1}`;
  const form = element("form", "", name, element("button", "", "Teach"));
  const picture = Object.assign(element("img", ""), { alt: `The camera's picture of ${phrase}` });
  const text = element("span", "small");
  const title = element("p", "", element("span", "badge", index + 1), element("strong", "", phrase));
  const row = Object.assign(element("li", "", picture, element("div", "", title, text), form), { phrase });
  row.show = (find) => {
    text.textContent = find.text;
    picture.hidden = !find.picture;
    if (find.picture && picture.getAttribute("src") !== find.picture) picture.src = find.picture;
    form.onsubmit = (event) => {
      event.preventDefault();
      send({ do: "teach", name: name.value, corners: [find.at] });
    };
  };
  return row;
}

function showFinds(finds) {
  if (finds.length < rows.length || rows.some((row, index) => row.phrase !== finds[index].phrase)) {
    rows = [];
    $("finds").replaceChildren();
  }
  finds.forEach((find, index) => {
    rows[index] ??= $("finds").appendChild(rowOf(index, find.phrase));
    rows[index].show(find);
  });
  const marked = ({ at, phrase }, index) =>
    marker(at, "find", element("span", "badge", index + 1), element("span", "name", phrase));
  setMarkers("finds", finds.map(marked));
}

/** The picture is fetched first, so that the map does not blink. */
async function showHeat({ url, box: [left, top, right, bottom] }) {
  $("heat").wanted = url;
  await Object.assign(new Image(), { src: url }).decode().catch(() => {});
  if ($("heat").wanted !== url) return;
  const attributes = { href: url, x: left, y: top, width: right - left, height: bottom - top };
  for (const [name, value] of Object.entries(attributes)) $("heat").setAttribute(name, value);
}

watch(["search"], ({ search }) => {
  $("search").hidden = !search;
  if (!search) return;
  write("search-state", `${search.over ? "Search over" : "Searching"}: ${search.finds.length} found`);
  $("search-lines").replaceChildren(...search.lines.map((line) => element("li", "", line)));
  showFinds(search.finds);
  showHeat(search.heat);
  if (!search.over && !wasRunning) fitRoute();
  wasRunning = !search.over;
});

// The finds stay for the next command to use, but the heat would hide its route.
watch(["search", "scene"], ({ search, scene }) => {
  const shown = Boolean(search?.box && (scene?.is_search || scene?.legs["way home"]));
  $("heat").style.display = shown ? "" : "none";
  $("heat-key").hidden = !shown;
});
