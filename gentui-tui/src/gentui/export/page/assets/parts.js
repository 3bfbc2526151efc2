// The parts of a card, from parts.py: data, code, output, plans and tables.

const FIRST_ROWS = 20;
const FIRST_FIELDS = 50;
const NUMBER = /^[-−+]?[\d,]*\.?\d+(e[-+]?\d+)?%?$/i;
const TASK_MARKS = new Map([
  ["completed", "✓"],
  ["in_progress", "▸"],
  ["pending", "○"],
]);

function partView(part) {
  switch (part.type) {
    case "data":
      return labelled(part.label, part.about, dataView(part));
    case "code":
    case "output":
      return labelled(part.label, "", codeView(part.text));
    case "minor":
      return foldedText(part.label, part.text);
    case "plan":
      return element("div.list", part.tasks.map(taskView));
    case "table":
      return tableView(part);
    case "chart":
      return chartView(part);
    default:
      return textBlock("div.muted", part.text);
  }
}

function labelled(label, about, view) {
  return element("div", label && element("div.part-label", element("span.caption", label), about && ` ${about}`), view);
}

function codeView(text) {
  return textBlock("div.code.boxed", text);
}

function dataView(data) {
  const table = data.table && [data.table.name && element("div.code.muted", data.table.name), tableView(data.table)];
  // Only the name of a class says more than the fields under it.
  const summary = data.value?.named && element("div.code.muted", data.value.summary);
  const value = data.value?.fields ? fieldsView(data.value.fields) : data.value && valueView(data.value);
  const envelope = data.envelope && labelled("Beside the content", "", fieldsView(data.envelope));
  return [summary, value, data.beside && fieldsView(data.beside), table, envelope];
}

function valueView(value) {
  if (typeof value === "string") {
    return textBlock("div.code", value);
  }
  if (value.output) {
    return codeView(value.output);
  }
  if (value.fields) {
    return fold("details.fold.branch", value.summary, () => fieldsView(value.fields));
  }
  return textBlock("div.code.number", value.bare);
}

function fieldsView(fields) {
  const draw = (some) => some.map(([key, value]) => [element("dt", key), element("dd", valueView(value))]);
  const view = element("dl.fields.tree", draw(fields.slice(0, FIRST_FIELDS)));
  if (fields.length > FIRST_FIELDS) {
    view.append(showAllButton(view, `Show all ${numberText(fields.length)}`, () => draw(fields)));
  }
  return view;
}

function taskView([status, task]) {
  const view = element("div.item.task", element("span.marker", TASK_MARKS.get(status) ?? status), textBlock("div", task));
  view.dataset.status = status;
  return view;
}

function tableView(table) {
  const alignments = table.columns.map((_, index) => {
    const cells = table.rows.map((row) => row[index]).filter(Boolean);
    return cells.length > 0 && cells.every((cell) => NUMBER.test(cell)) ? "right" : "";
  });
  return gridView(table.columns, table.rows, alignments, (text) => text && textBlock("div", text));
}

/** Draw a table, which scrolls sideways if it is wide. A row may be shorter than the headings. */
function gridView(headings, rows, alignments, draw) {
  const rowView = (tag, cells) => {
    const views = cells.map((cell, index) =>
      withProperties(element(`${tag}.text`, draw(cell)), { "text-align": alignments[index] }),
    );
    return element("tr", views);
  };
  const drawRows = (some) => {
    const body = element("tbody", some.map((row) => rowView("td", row)));
    return element("table", element("thead", rowView("th", headings)), body);
  };
  const view = element("div.grid", drawRows(rows.slice(0, FIRST_ROWS)));
  if (rows.length > FIRST_ROWS) {
    view.append(showAllButton(view, `Show all ${counted(rows.length, "row")}`, () => drawRows(rows)));
  }
  return view;
}
