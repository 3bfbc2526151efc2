// Puts the page together, and answers keys and links.

const KEY_HINTS = [
  ["/", "filter"],
  ["j", "next test"],
  ["k", "previous test"],
  ["enter", "open"],
  ["esc", "close"],
];

const { summary, rows } = content;
const rowViews = tableRows(rows, summary.sides);
const filters = filterControls(rows, summary.sides, showRows);
const tally = withAttributes(element("span.tally"), { role: "status" });
const clearButton = button("button.more", clearFilters, "Show all");

function showRows(accepts) {
  let shown = 0;
  rows.forEach((row, index) => {
    const isShown = accepts(row);
    rowViews[index].hidden = !isShown;
    if (isShown) {
      shown += 1;
    }
  });
  const total = counted(rows.length, "test");
  tally.textContent = shown === rows.length ? total : `${numberText(shown)} of ${total}`;
  clearButton.hidden = shown === rows.length;
}

function clearFilters() {
  filters.clear();
  filters.search.focus();
}

function openLinkedTest() {
  const view = rowViews[rows.findIndex((row) => linkTo(row) === location.hash)];
  if (view === undefined) {
    return;
  }
  if (view.hidden) {
    filters.clear();
  }
  view.open = true;
  view.firstChild.focus({ preventScroll: true });
  // Until its details are drawn, the page may be too short to bring it to the top.
  requestAnimationFrame(() => view.scrollIntoView());
}

function moveFocus(step) {
  const shown = rowViews.filter((view) => !view.hidden);
  const current = shown.indexOf(document.activeElement.closest(".row"));
  const next = current === -1 ? shown[0] : shown[current + step];
  next?.firstChild.focus();
}

/** Do what a key stands for, and return whether it stood for anything. */
function handleKey(key, target) {
  if (target === filters.search) {
    const leavesSearch = key === "Enter" || key === "ArrowDown";
    if (leavesSearch) {
      moveFocus(1);
    }
    return leavesSearch;
  }
  const row = target.closest(".row");
  // Anywhere else, the arrows scroll.
  const isOnClosedRow = row !== null && !row.open;
  if (key === "/") {
    filters.search.focus();
    filters.search.select();
  } else if (key === "j" || (key === "ArrowDown" && isOnClosedRow)) {
    moveFocus(1);
  } else if (key === "k" || (key === "ArrowUp" && isOnClosedRow)) {
    moveFocus(-1);
  } else if (key === "Escape" && row !== null) {
    row.open = false;
    row.firstChild.focus();
  } else {
    return false;
  }
  return true;
}

function onKeyDown(event) {
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  if (!isShortcut && !event.isComposing && handleKey(event.key, event.target)) {
    event.preventDefault();
  }
}

function footerView() {
  const hints = KEY_HINTS.map(([key, meaning]) => element("span", element("kbd", key), ` ${meaning}`));
  return element("footer", element("p", tally, clearButton), element("p.keys", hints));
}

function start() {
  const layout = summary.sides.length > 1 ? "compared" : "single";
  const table = element(`div.table.${layout}`, tableHead(summary.sides), rowViews);
  document.title = `${summary.headline} · Gentui`;
  document.querySelector("main").append(summaryView(summary), filters.view, table, footerView());
  showRows(() => true);
  document.addEventListener("keydown", onKeyDown);
  window.addEventListener("hashchange", openLinkedTest);
  openLinkedTest();
}

start();
