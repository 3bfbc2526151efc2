// One attempt at a test: its checks, judge, simulated user, conversation, printed lines and trace.

const TOOL_TONES = new Map([
  ["done", "passed"],
  ["failed", "failed"],
]);

/** Draw how an attempt was judged. An empty section keeps its place, so that those of two sides line up. */
function verdictSections(attempt) {
  // With a simulated user, the checks are about the whole conversation.
  const hasTurns = !attempt.simulatedUser && hasSeveralTurns(attempt);
  return element(
    "div.sections",
    section("Checks", [byTurn(attempt.checks, hasTurns, checkView), attempt.warnings.map(warningView)]),
    section("Judge", byTurn(attempt.judgements, hasTurns, judgementView)),
    section("Simulated user", [attempt.simulatedUser && simulatedUserView(attempt.simulatedUser)]),
  );
}

/** Draw what went on in an attempt. */
function eventSections(attempt) {
  return element(
    "div.sections",
    section("Conversation", byTurn(attempt.conversation, hasSeveralTurns(attempt), entryView)),
    section("Printed by the agent", [attempt.printed && textBlock("div.code.boxed", attempt.printed)]),
    section("Trace", traceView(attempt.trace)),
    section("Recording", [attempt.replay && textBlock("div.code", attempt.replay)]),
  );
}

function hasSeveralTurns(attempt) {
  return [...attempt.checks, ...attempt.conversation].some((item) => item.turn > 1);
}

function section(title, content) {
  const hasContent = content.flat(Infinity).some(Boolean);
  return element("section", hasContent && [element("h3", title), content]);
}

function turnHeading(turn) {
  return element("h4.turn", `Turn ${turn}`);
}

function byTurn(items, hasTurns, draw) {
  return items.map((item, index) => {
    const beginsTurn = hasTurns && item.turn !== items[index - 1]?.turn;
    return [beginsTurn && turnHeading(item.turn), draw(item)];
  });
}

function marked(status, ...content) {
  return toned(status, element("div.marked", statusMark(status), element("div", content)));
}

function checkView(check) {
  const place = element("span.place", `${check.kind} · line ${check.line}`);
  if (check.status === "passed" || check.status === "skipped") {
    const skipped = check.status === "skipped" && element("div.muted", check.happened || "It was not checked.");
    return marked(check.status, place, textBlock("div", check.expected), skipped);
  }
  const fields = [
    { label: "Expected", text: check.expected },
    { label: happenedLabel(check), text: check.happened },
  ];
  const view = marked(check.status, place, fieldList("dl", fields));
  view.classList.add("tinted");
  return view;
}

function happenedLabel(check) {
  if (check.status === "error") {
    return "Error";
  }
  return check.kind === "judge" ? "Judge" : "Happened";
}

function warningView(warning) {
  const view = marked("warning", textBlock("div", warning));
  view.classList.add("tinted");
  return view;
}

function judgementView(judgement) {
  const verdicts = judgement.verdicts.map((verdict) =>
    marked(
      verdict.status,
      element("span.place", verdict.verdict),
      textBlock("div", verdict.criterion),
      textBlock("div.muted", verdict.reason),
    ),
  );
  return [
    textBlock("div.about", judgement.about),
    verdicts,
    judgement.error && marked("error", textBlock("div", judgement.error)),
    foldedText("Prompt", judgement.prompt),
    foldedText("Raw reply", judgement.reply),
  ];
}

function simulatedUserView(user) {
  return [
    textBlock("div.about", user.about),
    fieldList("dl", [{ label: "Goal", text: user.goal }]),
    foldedText("Prompt", user.prompt),
  ];
}

/** Draw something with who said or did it in the margin. */
function spoken(speaker, ...content) {
  const name = withAttributes(element("div.speaker", speaker), { title: speaker });
  const view = element("div.spoken", name, element("div.said", content));
  view.dataset.speaker = speaker;
  return view;
}

function entryView(entry) {
  const agent = entry.agent && element("div.part-label", `sub-agent ${entry.agent}`);
  const files = (entry.files ?? []).map((file) => element("span.file", file));
  const text = entry.text && textBlock("div", entry.text);
  switch (entry.type) {
    case "tool":
      return spoken("tool", agent, toolCallView(entry), files);
    case "question":
      return spoken("question", agent, text, answerView(entry.answer));
    case "notice":
      return spoken(entry.level ?? "notice", agent, text);
    default:
      return spoken(entry.role ?? "message", agent, text, files);
  }
}

function toolCallView(call) {
  const status = toned(TOOL_TONES.get(call.status) ?? "warning", element("span.tool-status", call.status));
  const fields = [
    { label: "Arguments", text: call.arguments },
    { label: "Result", text: call.result },
  ];
  return element(
    "div.tool-call",
    element("div.tool-title", element("b.code", call.name), status),
    fieldList("dl.code", fields),
    call.traceback && foldedText("Traceback", call.traceback),
  );
}

function answerView(answer) {
  if (typeof answer !== "string") {
    return element("div.muted", "It was left open.");
  }
  return fieldList("dl", [{ label: "Answer", text: answer }]);
}
