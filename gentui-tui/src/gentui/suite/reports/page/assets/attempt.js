// One attempt at a test: its checks, judge, simulated user, conversation, printed lines and trace.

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
