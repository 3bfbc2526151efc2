// The pieces that every part of the page is built from. Text only ever enters the page as a text node.

const STATUS_MARKS = { passed: "✓", failed: "✗", error: "?", unfinished: "…", skipped: "–", warning: "!" };
const CHANGE_WORDS = {
  broke: "broke",
  mended: "mended",
  noise: "noise",
  unknown: "no verdict",
  added: "new",
  removed: "not run",
  same: "same",
};
// Of a longer text, only this much is drawn until the rest is asked for.
const FIRST_CHARACTERS = 3000;
const FIRST_LINES = 40;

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

/** Make a `details` element whose content is built when it is first opened. */
function fold(selector, summary, build) {
  const details = element(selector, element("summary", summary));
  details.addEventListener("toggle", () => details.append(element("div.unfolded", build())), { once: true });
  return details;
}

/** Draw a text of any length, with its line breaks. */
function textBlock(selector, text) {
  const firstLines = text.slice(0, FIRST_CHARACTERS).split("\n").slice(0, FIRST_LINES);
  // The cut must not leave half of a character.
  const start = firstLines.join("\n").replace(/[\ud800-\udbff]$/, "");
  const block = element(`${selector}.text`, start);
  if (start.length < text.trimEnd().length) {
    const showAll = () => {
      block.replaceChildren(text);
      withAttributes(block, { tabindex: -1 }).focus({ preventScroll: true });
    };
    block.append(button("button.more", showAll, "Show all"));
  }
  return block;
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
