// The controls that narrow the table by text, status and change.

const STATUS_WORDS = {
  failed: "failed",
  error: "error",
  unfinished: "unfinished",
  warning: "warning",
  passed: "passed",
};

/** Make the controls. `onChange` is given a function that says whether a row is to be shown. */
function filterControls(rows, sides, onChange) {
  const isCompared = sides.length > 1;
  const search = withAttributes(element("input.search"), {
    type: "search",
    placeholder: "Filter by name or by what was said",
    "aria-label": "Filter the tests",
    spellcheck: false,
  });
  const groups = [chipGroup(sides.at(-1).name, STATUS_WORDS, rows, (row) => row.statuses, update)];
  if (isCompared) {
    groups.push(chipGroup("Change", CHANGE_WORDS, rows, (row) => [row.change], update));
  }

  function update() {
    const query = search.value.trim().toLowerCase();
    onChange((row) => groups.every((group) => group.accepts(row)) && (!query || searchedText(row).includes(query)));
  }

  function clear() {
    search.value = "";
    groups.forEach((group) => group.clear());
    update();
  }

  search.addEventListener("input", update);
  const view = element("div.filters", search, groups.map((group) => group.view));
  return { view, search, clear };
}

/** Make a button for each value that some row has. With none of them pressed, every row is accepted. */
function chipGroup(title, words, rows, valuesOf, onChange) {
  const chosen = new Set();
  const chips = [];
  for (const [value, word] of Object.entries(words)) {
    const number = rows.filter((row) => valuesOf(row).includes(value)).length;
    if (number > 0) {
      chips.push(chip(value, word, number));
    }
  }

  function chip(value, word, number) {
    const toggle = () => {
      if (!chosen.delete(value)) {
        chosen.add(value);
      }
      made.setAttribute("aria-pressed", chosen.has(value));
      onChange();
    };
    const made = button("button.chip", toggle, word, " ", element("b", numberText(number)));
    return toned(value, withAttributes(made, { "aria-pressed": false }));
  }

  const view = element("div.chips", element("span.muted", title), chips);
  return {
    view: withAttributes(view, { role: "group", "aria-label": title }),
    accepts: (row) => chosen.size === 0 || valuesOf(row).some((value) => chosen.has(value)),
    clear: () => {
      chosen.clear();
      chips.forEach((each) => each.setAttribute("aria-pressed", false));
    },
  };
}

const searchedTexts = new Map();

/** Return all that the filter looks at in a row, in lower case. It is gathered when it is first needed. */
function searchedText(row) {
  if (!searchedTexts.has(row)) {
    const texts = [row.name, row.outcomes.filter(Boolean).map(outcomeTexts)];
    const distinct = new Set(texts.flat(Infinity));
    searchedTexts.set(row, [...distinct].join("\n").toLowerCase());
  }
  return searchedTexts.get(row);
}

function outcomeTexts(outcome) {
  const cells = outcome.cells.map((cell) => cell.text);
  return [outcome.file, outcome.reason, cells, outcome.attempts.map(attemptTexts)];
}

function attemptTexts(attempt) {
  // What a passed check expected is the same in every row of a dataset, so it would find them all.
  const faults = attempt.checks.filter((check) => check.status === "failed" || check.status === "error");
  return [
    faults.map((check) => [check.expected, check.happened]),
    attempt.conversation.map((entry) => [entry.text, entry.name, entry.arguments, entry.result, entry.verdict]),
    attempt.warnings,
    attempt.printed,
  ];
}
