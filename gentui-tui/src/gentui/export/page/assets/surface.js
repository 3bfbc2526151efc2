// A surface as it stood, from surface.py. Nothing in it is a control, and nothing is fetched.

function surfaceView(surface) {
  const title = element("div.surface-title", element("span.code", surface.name), "composed by the agent");
  return element(
    "div.surface",
    title,
    surface.root && componentView(surface.root),
    surface.text && textBlock("div.code", surface.text),
    surface.parts?.map(partView),
    surface.problems?.length > 0 && element("div.surface-problems", surface.problems.map(problemView)),
  );
}

function problemView(problem) {
  return toned("warning", element("div.surface-problem", statusMark("warning"), textBlock("div", problem)));
}

/** Draw the press of a button as the user's turn. */
function pressedView(press) {
  return element(
    "div.pressed",
    element("div.tool-title", "Pressed", element("span.ui-button", press.button), element("span.muted", press.about)),
    press.text && textBlock("div", press.text),
    fieldList("dl", press.values),
    press.parts.map(partView),
  );
}

function componentView(node) {
  const children = (node.children ?? []).map(componentView);
  const view = element(`div.ui-${node.type}`, componentContent(node, children));
  Object.assign(view.dataset, node.words);
  view.classList.toggle("disabled", Boolean(node.disabled));
  if (node.weight) {
    view.classList.add("weighted");
    view.style.setProperty("--weight", node.weight);
  }
  view.append(...(node.failures ?? []).map((failure) => textBlock("div.ui-failure", failure)));
  return view;
}

function componentContent(node, children) {
  const label = node.label && textBlock("div.ui-label", node.label);
  switch (node.type) {
    case "text":
      return proseView(node.blocks);
    case "icon":
      return withAttributes(element("span", node.text), { role: "img", "aria-label": node.name, title: node.name });
    case "missing":
      return textBlock("div", node.text);
    case "media":
      return [
        element("div.text", element("span.muted", node.name), node.text && ` ${node.text}`),
        withAttributes(element("div.ui-address", node.address), { title: node.address }),
      ];
    case "tabs":
      return children.map((child, index) => [element("div.ui-tab", element("span.text", node.titles[index])), child]);
    case "modal":
      return [children[0], element("div.ui-opened", element("div.part-label", "This opens a dialog"), children.slice(1))];
    case "field":
      return [label, element("div.ui-value", node.text ? textBlock("div", node.text) : element("div.muted", node.hint))];
    case "checkbox":
      return optionView(node, true);
    case "picker":
      return [label, element("div.ui-options", node.options.map((option) => optionView(option, node.several)))];
    case "slider":
      return [label, sliderView(node)];
    case "unknown":
      return [textBlock("div.part-label", node.name), fieldList("dl", node.fields), children];
    default:
      return children;
  }
}

function optionView(option, isBox) {
  const state = { role: "img", "aria-label": option.chosen ? "chosen" : "not chosen" };
  const mark = withAttributes(element(isBox ? "span.ui-mark.square" : "span.ui-mark", option.chosen && "✓"), state);
  const view = element("div.ui-option", mark, textBlock("div", option.label));
  view.classList.toggle("chosen", option.chosen);
  return view;
}

function sliderView(slider) {
  const track = withProperties(element("div.ui-track"), { "--share": `${slider.share * 100}%` });
  return element("div.ui-range", track, element("span.text", slider.text));
}
