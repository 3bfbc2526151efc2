// The entries of a conversation, from conversation.py.

const DEEPEST_NESTING = 6;
const STATUS_TONES = new Map([
  ["done", "passed"],
  ["failed", "failed"],
  ["", "none"],
]);

/** Draw something with who said or did it in the margin. */
function spoken(speaker, ...content) {
  const name = withAttributes(element("div.speaker", speaker), { title: speaker });
  const view = element("div.spoken", name, element("div.said", content));
  view.dataset.speaker = speaker;
  return view;
}

function entryView(entry) {
  // An entry with a depth stands under its sub-agent's card.
  const agent = entry.agent && !entry.depth && element("div.part-label", `sub-agent ${entry.agent}`);
  const dropped = entry.dropped && element("div.drop-note", entry.dropped);
  const [speaker, body] = speakerAndBody(entry);
  const view = spoken(speaker, agent, body, dropped);
  view.classList.toggle("dropped", Boolean(entry.dropped));
  if (entry.depth) {
    view.classList.add("nested");
    view.style.setProperty("--depth", Math.min(entry.depth, DEEPEST_NESTING));
  }
  return view;
}

function speakerAndBody(entry) {
  switch (entry.type) {
    case "card":
      return [entry.speaker ?? "tool", cardView(entry)];
    case "returned":
      return ["result", toned(toneOf(entry.status), element("div.tool-call", cardBody(entry)))];
    case "question":
      return ["question", questionView(entry)];
    case "surface":
      return ["surface", surfaceView(entry)];
    case "pressed":
      return ["user", pressedView(entry)];
    case "step":
      return [entry.speaker, element("div.tool-title.step", element("span.code", entry.name), statusView(entry))];
    case "notice":
      return [entry.level, noticeView(entry)];
    default:
      return [entry.role, [messageView(entry), entry.files?.map(fileView)]];
  }
}

function messageView(message) {
  if (message.blocks) {
    return formattedReplyView(message);
  }
  if (message.code) {
    return codeView(message.code);
  }
  return message.text && textBlock("div", message.text);
}

/** Draw a reply, with a button that switches between its formatting and its text as it was sent. */
function formattedReplyView(message) {
  const formatted = proseView(message.blocks);
  const view = element("div.reply", formatted);
  const toggle = () => {
    const showsRaw = formatted.isConnected;
    view.firstChild.replaceWith(showsRaw ? codeView(message.text) : formatted);
    switcher.setAttribute("aria-pressed", showsRaw);
  };
  const switcher = withAttributes(button("button.as-sent", toggle, "As sent"), { "aria-pressed": false });
  view.append(switcher);
  return view;
}

function toneOf(status) {
  return STATUS_TONES.get(status) ?? "warning";
}

function statusView(entry) {
  const words = [entry.ending ?? entry.status, entry.time].filter(Boolean).join(" · ");
  return toned(toneOf(entry.status), element("span.tool-status", words));
}

function cardView(card) {
  const title = element("div.tool-title", element("b.code", card.name), element("span", card.title), statusView(card));
  return toned(toneOf(card.status), element("div.tool-call", title, cardBody(card)));
}

function cardBody(card) {
  const sent = [
    { label: "Arguments", text: card.arguments },
    { label: "Result", text: card.result },
  ].filter((field) => typeof field.text === "string");
  const isInSent = (part) => part.type === "minor" && sent.some((field) => field.label === part.label);
  const hasNoArguments = (part) => part.label === "Arguments" && ["", "{}"].includes(card.arguments);
  return [
    card.parts.filter((part) => !isInSent(part) && !hasNoArguments(part)).map(partView),
    card.files && element("div", card.files.map(fileView)),
    sent.length > 0 && fold("details.fold.sent", "As sent", () => fieldList("dl.code", sent)),
  ];
}

function questionView(question) {
  return element(
    "div.tool-call.question",
    element("div.tool-title", textBlock("b", question.text), element("span.code.muted", question.name)),
    question.parts.map(partView),
    toned(toneOf(question.status), textBlock("div.verdict", question.verdict)),
    question.answer.map(partView),
  );
}

function noticeView(notice) {
  return [
    textBlock("div", notice.text),
    notice.detail.length > 0 && textBlock("div.code.boxed.aftermath", notice.detail),
    notice.fix && textBlock("div.fix.aftermath", notice.fix),
  ];
}

function fileView(file) {
  if (typeof file.text === "string") {
    return foldedText(file.label, file.text);
  }
  const picture = file.image && withAttributes(element("img.picture"), { src: file.image, alt: file.label });
  return [picture, element("div.file", file.label)];
}
