// The page of an export: each turn's conversation, and its trace in a fold.

// So many turns are drawn at once. The rest follow in batches, so that a long page shows its start without a wait.
const TURNS_AT_ONCE = 40;
const pendingTurns = [];

function threadView(thread, index) {
  const started = thread.started > 0 && timeText(thread.started * 1000);
  const facts = element(
    "p.facts",
    thread.errors && toned("failed", element("span.pill", thread.errors)),
    element("span", [started, thread.facts].filter(Boolean).join(" · ")),
  );
  const total = content.threads.length;
  const turns = element("div.turns");
  for (const turn of thread.turns) {
    pendingTurns.push(() => turns.append(turnView(turn, thread, index)));
  }
  return element(
    "article",
    total > 1 && element("h2", `Thread ${index + 1} of ${total}`),
    facts,
    turns,
    thread.turns.length === 0 && element("p.muted.exchange", "This thread has no messages."),
    thread.state.length > 0 && stateView(thread),
  );
}

function turnView(turn, thread, threadIndex) {
  const id = threadIndex === 0 ? `turn-${turn.number}` : `thread-${threadIndex + 1}-turn-${turn.number}`;
  const link = withAttributes(element("a", `Turn ${turn.number}`), { href: `#${id}` });
  const view = element(
    "section.exchange",
    turn.number > 0 && element("h4.turn", link),
    turn.entries.map(entryView),
    turn.spans.length > 0 && spoken("trace", turnTraceView(turn.spans, thread.histories)),
  );
  return turn.number > 0 ? withAttributes(view, { id }) : view;
}

function turnTraceView(spans, histories) {
  const calls = spans.filter((span) => span.kind === "model").length;
  const summary = calls > 0 ? counted(calls, "model call") : counted(spans.length, "span");
  return fold("details.fold.trace", summary, () =>
    element("div.waterfall", spans.map((span) => spanView(span, histories))),
  );
}

function stateView(thread) {
  const card = element("div.tool-call", thread.plan && element("b", thread.plan), thread.state.map(partView));
  return element("section.exchange", element("h4.turn", "At the end"), spoken("state", card));
}

function drawTurns(number) {
  pendingTurns.splice(0, number).forEach((draw) => draw());
}

function drawInBatches() {
  drawTurns(TURNS_AT_ONCE);
  if (pendingTurns.length > 0) {
    setTimeout(drawInBatches);
  }
}

function prepareToPrint() {
  drawTurns(Infinity);
  // Paper cannot be clicked, and what one button shows may hold another.
  for (let rest = restButtons(); rest.length > 0; rest = restButtons()) {
    rest.forEach((each) => each.click());
  }
}

function restButtons() {
  return document.querySelectorAll("button.rest");
}

function start() {
  document.title = `${content.title} · Gentui`;
  document.querySelector("main").append(
    element("div.headline", element("h1.text", content.title)),
    ...content.threads.map(threadView),
    element("footer", `Exported by Gentui ${content.version}. The credentials that it recognised are shown as [redacted].`),
  );
  if (location.hash) {
    drawTurns(Infinity);
    document.getElementById(location.hash.slice(1))?.scrollIntoView();
  }
  drawInBatches();
  window.addEventListener("beforeprint", prepareToPrint);
}

start();
