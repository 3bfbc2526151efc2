// A chart, from charts.py. Every place is a percentage of the plot, from its left or its bottom.
// Only lines and slices are SVG, so that labels and dots keep their size at any width.

const SVG = "http://www.w3.org/2000/svg";
const SERIES_COLORS = ["--teal", "--violet", "--pink", "--amber", "--blue", "--green"];

function seriesColor(index) {
  const color = `var(${SERIES_COLORS[index % SERIES_COLORS.length]})`;
  return index < SERIES_COLORS.length ? color : `color-mix(in srgb, ${color} 50%, var(--surface))`;
}

function ofSeries(index, target) {
  return withProperties(target, { "--series": seriesColor(index) });
}

function svgElement(tag, attributes, ...children) {
  const made = withAttributes(document.createElementNS(SVG, tag), attributes);
  made.append(...children);
  return made;
}

function chartView(chart) {
  const legend = element("div.legend", chart.legend.map(keyView));
  const drawing = chart.slices ? element("div.pie", ringView(chart.slices), legend) : [plotView(chart), legend];
  return element(
    "div",
    element("figure.chart", drawing, chart.notes && element("figcaption.part-label", chart.notes)),
    fold("details.fold.sent", "Data", () => tableView(chart.data)),
  );
}

function keyView([series, name, amount]) {
  return ofSeries(series, element("span.key", element("span.text", name), amount && element("span.muted", amount)));
}

function ringView(slices) {
  const arcs = slices.map(([series, from, share]) => {
    const length = { pathLength: 100, "stroke-dasharray": `${share} 100`, "stroke-dashoffset": -from };
    return ofSeries(series, svgElement("circle", { cx: 50, cy: 50, r: 38, ...length }));
  });
  return svgElement("svg", { class: "ring", viewBox: "0 0 100 100" }, ...arcs);
}

function plotView(chart) {
  const area = element(
    "div.plot-area",
    chart.yTicks.map(([place]) => placed(element("span.rule.across"), 0, place)),
    chart.rows.length > 0 && chart.xTicks.map(([place]) => placed(element("span.rule.upright"), place, 0)),
    chart.boxes.map(boxView),
    chart.paths.length > 0 && pathsView(chart.paths),
    chart.dots.map(([series, x, y, hint]) => hinted(ofSeries(series, placed(element("span.dot"), x, y)), hint)),
  );
  const yLabels = chart.yTicks.map(([place, label]) => placed(element("span.tick", label), 100, place));
  // The ticks take no room of their own, so the longest is there once more, unseen.
  const longest = chart.yTicks.map(([, label]) => label).sort((one, other) => other.length - one.length)[0];
  const xLabels = chart.xTicks.map(([place, label]) => placed(element("span.tick", label), place, 0));
  const view = element(
    "div.plot",
    element("div.axis-name.y-name", chart.yLabel),
    element("div.y-axis", longest && element("span.spacer", longest), yLabels, chart.rows.map(nameView)),
    area,
    element("div.x-axis", xLabels, chart.columns.map(columnNameView)),
    element("div.axis-name.x-name", chart.xLabel),
  );
  return withProperties(view, { "--height": `${chart.height}px` });
}

function placed(target, x, y) {
  return withProperties(target, { left: `${x}%`, bottom: `${y}%` });
}

function hinted(target, hint) {
  return hint ? withAttributes(target, { title: hint }) : target;
}

function nameView(name) {
  return hinted(element("span.name-of-row", element("span", name)), name);
}

function columnNameView([x, width, name]) {
  return withProperties(hinted(element("span.name-of-column", name), name), { "--x": `${x}%`, width: `${width}%` });
}

function boxView([series, x, y, width, height, strength, hint]) {
  const view = ofSeries(series, placed(element("span.box"), x, y));
  return hinted(withProperties(view, { width: `${width}%`, height: `${height}%`, opacity: strength }), hint);
}

function pathsView(paths) {
  const views = paths.map(([series, kind, d]) => ofSeries(series, svgElement("path", { class: kind, d })));
  return svgElement("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, ...views);
}
