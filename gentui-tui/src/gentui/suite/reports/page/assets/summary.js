// The top of the page: the headline, each side's totals, and the change in time and cost.

function summaryView(summary) {
  const verdict = summary.ok ? "passed" : "failed";
  const isCompared = summary.sides.length > 1;
  return element(
    "header",
    element("div.headline", element("h1", summary.headline), element("p.muted", summary.otherChanges)),
    element(
      "p.facts",
      toned(verdict, element("span.pill", `Run ${verdict}`)),
      element("span", `${timeText(summary.started)} · ${summary.facts}`),
    ),
    element("div.cards", summary.sides.map((side) => totalsCard(side, isCompared))),
    summary.changes.length > 0 && changedFigures(summary.changes),
  );
}

function sideTitle(side, isCompared) {
  const label = withAttributes(element("span.label", side.label), { title: side.label });
  return element("h2.side-title", isCompared && element("span.side-name", side.name), label);
}

function totalsCard(side, isCompared) {
  return element(
    "section.card",
    sideTitle(side, isCompared),
    element("div.counts", side.counts.map(countView)),
    shareBar(side.counts),
    element("dl.figures", side.figures.map(figureView)),
  );
}

function countView(count) {
  const view = element("p.count", element("b", numberText(count.number)), ` ${count.word}`);
  return toned(count.number > 0 ? count.status : "none", view);
}

function shareBar(counts) {
  const ofTests = counts.filter((count) => count.number > 0 && count.status !== "warning");
  const shares = ofTests.map((count) => {
    const share = toned(count.status, element("span"));
    share.style.flexGrow = count.number;
    return share;
  });
  return element("div.shares", shares);
}

function figureView(figure) {
  const view = element("div", element("dt", figure.label), element("dd", figure.value));
  return withAttributes(view, { title: figure.hint });
}

function changedFigures(changes) {
  const figures = changes.map((change) =>
    element("p", element("span.muted", change.label), " ", change.values, " ", element("b", change.difference)),
  );
  const method = element("p.method", "for one attempt at each test that both sides finished");
  return element("div.changes", figures, method);
}
