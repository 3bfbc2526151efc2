// The table of tests. A row opens to the test's attempts, with two sides next to each other.

const LINK_PREFIX = "#test=";
const CHANGE_WORDS = {
  broke: "broke",
  fixed: "fixed",
  noise: "noise",
  unknown: "no verdict",
  added: "new",
  removed: "not run",
  same: "same",
};

function tableHead(sides) {
  const names = sides.map((side) => element("span", side.name));
  const figures = [element("span.time", "Time"), element("span.cost", "Cost")];
  const rest = sides.length > 1 ? element("span.change-title", "Change") : figures;
  return element("div.table-head.columns", element("span", "Test"), names, rest);
}

function latestOutcome(row) {
  return row.outcomes.findLast(Boolean);
}

function tableRows(rows, sides) {
  const files = new Set(rows.map((row) => latestOutcome(row)?.file).filter(Boolean));
  return rows.map((row) => rowView(row, sides, files.size > 1));
}

function rowView(row, sides, namesFile) {
  const view = fold("details.row", rowCells(row, namesFile), () => testView(row, sides));
  view.firstChild.classList.add("columns");
  view.addEventListener("toggle", () => keepLinkCurrent(row, view.open));
  return view;
}

function rowCells(row, namesFile) {
  const file = namesFile && element("span.suite", latestOutcome(row)?.file);
  const last = row.outcomes.at(-1);
  const reason = last?.reason || last?.warning;
  return [
    element("span.title", element("span.name", row.name, file)),
    row.outcomes.map(outcomeCell),
    row.change ? changeCell(row.change) : [element("span.time", last.time), element("span.cost", last.cost)],
    reason && element("span.reason", reason),
  ];
}

function changeCell(change) {
  return element("span", toned(change, element("span.pill.change", CHANGE_WORDS[change])));
}

function outcomeCell(outcome) {
  if (outcome === null) {
    return element("span.outcome.muted", "–");
  }
  const word = element(outcome.counts ? "span" : "span.word", outcome.counts || outcome.status);
  const warning = outcome.warning !== null && statusMark("warning");
  return toned(outcome.status, element("span.outcome", statusMark(outcome.status), word, warning));
}

function linkTo(row) {
  return LINK_PREFIX + encodeURIComponent(row.id);
}

/** Keep the address a link to the test that was opened last. */
function keepLinkCurrent(row, isOpen) {
  if (isOpen) {
    history.replaceState(null, "", linkTo(row));
  } else if (location.hash === linkTo(row)) {
    history.replaceState(null, "", "#");
  }
}

function testView(row, sides) {
  const isCompared = sides.length > 1;
  const latest = latestOutcome(row);
  const note = changeNote(row);
  const link = withAttributes(element("a", "Link to this test"), { href: linkTo(row) });
  const columns = row.outcomes.map((outcome, index) => sideView(outcome, sides[index], isCompared));
  return [
    element("p.test-place", element("span.code", latest?.file && `${latest.file}:${latest.line}`), link),
    note && element("p.change-note", note),
    fieldList("dl.cells", latest?.cells ?? []),
    element("div.sides", columns),
  ];
}

/** Say how far a change can be trusted, if there is doubt. */
function changeNote(row) {
  if (row.change === "noise") {
    return "The two sides differ by no more than chance explains. To find a small change, raise --repeat.";
  }
  if (row.change === "unknown") {
    return "A side has no verdict, so it is not known whether this test changed.";
  }
  const differs = row.change === "broke" || row.change === "fixed";
  if (differs && row.outcomes.every((outcome) => !outcome.counts)) {
    return "It ran once on each side. To tell a change from chance, add --repeat 5.";
  }
  return "";
}

function sideView(outcome, side, isCompared) {
  const title = sideTitle({ name: side.name, label: outcome?.target ?? side.label }, isCompared);
  const head = element("div.side-head", title);
  const view = element("div.side", head);
  if (outcome === null || outcome.attempts.length === 0) {
    const absence = outcome === null ? "This side does not have the test." : "There is no attempt to show.";
    view.append(element("p.absence", absence));
    return view;
  }

  const attempts = outcome.attempts;
  const figures = element("span.attempt-figures");
  const buttons = attempts.map((attempt) => attemptButton(attempt, () => show(attempt)));
  head.append(figures);
  if (attempts.length > 1) {
    head.append(element("div.attempts", element("span.muted", "Attempt"), buttons));
  }

  function show(attempt) {
    figures.textContent = attempt.figures;
    buttons.forEach((each, index) => each.setAttribute("aria-pressed", attempts[index] === attempt));
    // The head stays where it is, so that its button keeps the focus.
    view.querySelectorAll(".sections").forEach((old) => old.remove());
    view.append(verdictSections(attempt), eventSections(attempt));
  }

  show(worstAttempt(attempts));
  return view;
}

function worstAttempt(attempts) {
  return (
    attempts.find((attempt) => attempt.status === "failed") ??
    attempts.find((attempt) => attempt.status === "error") ??
    attempts.find((attempt) => attempt.warnings.length > 0) ??
    attempts[0]
  );
}

function attemptButton(attempt, onClick) {
  const warning = attempt.warnings.length > 0 && statusMark("warning");
  return button("button.chip", onClick, statusMark(attempt.status), String(attempt.number), warning);
}
