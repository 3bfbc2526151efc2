// A trace as a waterfall for each turn. A model call opens to what the model was sent.

const DEEPEST_INDENT = 6;

function traceView(turns) {
  return turns.map((turn) => [
    turns.length > 1 && turnHeading(turn.turn),
    element("div.waterfall", turn.spans.map((span) => spanView(span, []))),
  ]);
}

/** Draw a span. `histories` holds the messages of the calls that give only the index of theirs. */
function spanView(span, histories) {
  const name = withAttributes(element("span.span-name", span.name || span.kind), { title: span.name });
  const title = element("span.span-title", element("span.span-kind", span.kind), name);
  title.style.setProperty("--depth", Math.min(span.depth, DEEPEST_INDENT));

  const bar = element("span.bar");
  bar.style.setProperty("--from", `${span.from}%`);
  bar.style.setProperty("--to", `${span.to}%`);

  const summary = [
    title,
    span.failed && statusMark("failed"),
    element("span.span-usage", span.usage),
    element("span.track", bar),
    element("span.span-time", span.time),
  ];
  const view = fold("details.span", summary, () => spanDetails(span, histories));
  return toned(span.failed ? "failed" : span.kind, view);
}

function spanDetails(span, histories) {
  if (span.fields.length === 0 && !span.call) {
    return element("p.muted", "Nothing more was reported.");
  }
  return [fieldList("dl.code", span.fields), span.call && modelCallView(span.call, histories)];
}

function modelCallView(call, histories) {
  const history = histories[call.history];
  const system = call.system && modelMessageView({ role: "system", parts: [{ label: "", text: call.system }] });
  const hasTools = call.tools !== null && call.tools.length > 0;
  return [
    element("h4", "Sent to the model"),
    system,
    history ? historyView(history, histories) : modelMessagesView(call.messages),
    hasTools && fold("details.fold", `${counted(call.tools.length, "tool")} offered`, () => toolsView(call.tools)),
    element("h4", "Its reply"),
    modelMessagesView(call.output),
  ];
}

/** Draw the messages that are new in a call, under a fold with those that an earlier call was sent too. */
function historyView(history, histories) {
  if (history.keep === 0) {
    return modelMessagesView(history.added);
  }
  const earlier = () => keptMessages(history, histories).map(modelMessageView);
  return [
    fold("details.fold.earlier", `${counted(history.keep, "message")}, as in an earlier call`, earlier),
    history.added.map(modelMessageView),
  ];
}

function keptMessages(history, histories) {
  const pieces = [];
  let wanted = history.keep;
  for (let link = histories[history.earlier]; wanted > 0; link = histories[link.earlier]) {
    if (wanted > link.keep) {
      pieces.push(link.added.slice(0, wanted - link.keep));
      wanted = link.keep;
    }
  }
  return pieces.reverse().flat();
}

function toolsView(tools) {
  return fieldList("dl.code", tools);
}

function modelMessagesView(messages) {
  if (messages === null) {
    return element("p.muted", "The messages were not reported, or not kept.");
  }
  if (messages.length === 0) {
    return element("p.muted", "There were no messages.");
  }
  return messages.map(modelMessageView);
}

function modelMessageView(message) {
  const parts = message.parts.map((part) => {
    if (!part.label) {
      return textBlock("div", part.text);
    }
    return [element("div.part-label", part.label), textBlock("div.code", part.text)];
  });
  return spoken(message.role, parts);
}
