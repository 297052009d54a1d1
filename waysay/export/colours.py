"""One palette for pictures and KML. Hatching and dashes repeat what red and green say."""

COLOURS = {
    "route": "#1558d6",
    "lap": "#7b2fd0",
    "way home": "#4a5a73",
    "visit": "#0b8f5a",
    "avoid": "#d92d20",
    "other": "#d98a00",
    "limit": "#b4238f",
    "ink": "#1b2433",
    "faint ink": "#5d6778",
    "land": "#f1efe9",
    "green": "#d3e5c4",
    "water": "#bcd9ea",
    "road": "#ffffff",
    "road edge": "#dedad0",
    "path": "#cfc9bc",
    "rail": "#bdb9b3",
    "building": "#dcd7cd",
    "building edge": "#c6c0b4",
    "obstacle": "#aab0bb",
    "unmapped": "#d5d7db",
}
