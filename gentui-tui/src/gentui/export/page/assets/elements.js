// The pieces that every part of the page is built from. Text only ever enters the page as a text node.

const STATUS_MARKS = { passed: "✓", failed: "✗", error: "?", unfinished: "…", skipped: "–", warning: "!" };
// Of a longer text, only this much is drawn until the rest is asked for.
const FIRST_CHARACTERS = 3000;
const FIRST_LINES = 40;
const INK_PROPERTIES = ["--ink-on-light", "--paper-on-light", "--ink-on-dark", "--paper-on-dark"];

/** Make an element from "tag.class.class". A child is an element, a text or a list. An empty one is left out. */
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const child of children.flat(Infinity)) {
    if (child) {
      made.append(child);
    }
  }
  return made;
}

function withProperties(target, properties) {
  for (const [name, value] of Object.entries(properties)) {
    target.style.setProperty(name, value);
  }
  return target;
}

function withAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    target.setAttribute(name, value);
  }
  return target;
}

/** Give an element the colour of a status, a change or a kind of span. */
function toned(tone, target) {
  target.dataset.tone = tone;
  return target;
}

function button(selector, onClick, ...children) {
  const made = element(selector, children);
  made.addEventListener("click", onClick);
  return made;
}

function statusMark(status) {
  const mark = toned(status, element("span.mark", STATUS_MARKS[status]));
  return withAttributes(mark, { role: "img", "aria-label": status });
}

function numberText(number) {
  return number.toLocaleString("en-US");
}

function counted(number, noun) {
  return `${numberText(number)} ${noun}${number === 1 ? "" : "s"}`;
}

function timeText(moment) {
  const date = new Date(moment);
  if (Number.isNaN(date.getTime())) {
    return moment;
  }
  return date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

function turnHeading(turn) {
  return element("h4.turn", `Turn ${turn}`);
}

/** Make a `details` element whose content is built when it is first opened. */
function fold(selector, summary, build) {
  const details = element(selector, element("summary", summary));
  details.addEventListener("toggle", () => details.append(element("div.unfolded", build())), { once: true });
  return details;
}

/** Make the button under the start of something long. It replaces the content of `holder` with what `build` gives. */
function showAllButton(holder, label, build) {
  const showAll = () => {
    holder.replaceChildren(...element("div", build()).childNodes);
    withAttributes(holder, { tabindex: -1 }).focus({ preventScroll: true });
  };
  return button("button.more.rest", showAll, label);
}

/** Draw a text of any length, with its line breaks. It is a string, or the runs of text.py. */
function textBlock(selector, styled) {
  const runs = typeof styled === "string" ? [[styled, ""]] : styled;
  const text = runs.map(([characters]) => characters).join("");
  const firstLines = text.slice(0, FIRST_CHARACTERS).split("\n").slice(0, FIRST_LINES);
  // The cut must not leave half of a character.
  const start = firstLines.join("\n").replace(/[\ud800-\udbff]$/, "");
  const block = element(`${selector}.text`, runViews(runs, start.length));
  if (start.length < text.trimEnd().length) {
    block.append(showAllButton(block, "Show all", () => runViews(runs, text.length)));
  }
  return block;
}

/** Draw the first `length` characters of some runs. */
function runViews(runs, length) {
  const views = [];
  let left = length;
  for (const [text, classes, colors] of runs) {
    if (left <= 0) {
      break;
    }
    const view = styledView(text.slice(0, left), classes);
    colors?.forEach((color, index) => view.style.setProperty(INK_PROPERTIES[index], color));
    views.push(view);
    left -= text.length;
  }
  return views;
}

function styledView(text, classes) {
  return classes ? withAttributes(element("span", text), { class: classes }) : text;
}

function foldedText(label, text) {
  return fold("details.fold", label, () => textBlock("div.code.boxed", text || "(empty)"));
}

/** Draw labelled texts. One whose text is missing is left out. */
function fieldList(selector, fields) {
  const present = fields.filter((field) => typeof field.text === "string");
  const items = present.map((field) => [element("dt", field.label), textBlock("dd", field.text)]);
  return items.length > 0 && element(`${selector}.fields`, items);
}
