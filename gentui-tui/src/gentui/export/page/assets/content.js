// What the page says.

/** Undo `pack` of packing.py: a list or an object holds the positions of values that come before it. */
function unpack(entries) {
  for (const entry of entries) {
    if (entry !== null && typeof entry === "object") {
      for (const key of Object.keys(entry)) {
        entry[key] = entries[entry[key]];
      }
    }
  }
  return entries.at(-1);
}

const content = unpack(JSON.parse(document.getElementById("content").textContent));
