// A formatted reply, from the blocks of prose.py.

// A reply's headings come below those of the page.
const HEADING_SHIFT = 2;

function proseView(blocks) {
  return element("div.prose", blocks.map(blockView));
}

function blockView(block) {
  switch (block.type) {
    case "paragraph":
      return element("p.text", block.pieces.map(pieceView));
    case "heading":
      return withAttributes(element("p.text.heading", block.pieces.map(pieceView)), {
        role: "heading",
        "aria-level": block.level + HEADING_SHIFT,
      });
    case "rule":
      return element("hr");
    case "quote":
      return element("blockquote", block.blocks.map(blockView));
    case "list":
      return withAttributes(element("div.list", block.items.map(itemView)), { role: "list" });
    case "table":
      return proseTableView(block);
    default:
      return element("div", block.about && element("div.part-label", block.about), codeView(block.text));
  }
}

function itemView(item) {
  const view = element("div.item", element("span.marker", item.marker), element("div", item.blocks.map(blockView)));
  return withAttributes(view, { role: "listitem" });
}

function proseTableView(table) {
  const [headings, ...rows] = table.rows;
  return gridView(headings, rows, table.alignments, (pieces) => pieces.map(pieceView));
}

function pieceView(piece) {
  if (typeof piece === "string") {
    return piece;
  }
  const [text, classes, url] = piece;
  const view = styledView(text, classes);
  return url ? withAttributes(element("a", view), { href: url, rel: "noopener noreferrer", target: "_blank" }) : view;
}
