// The page as a reader meets it: open shadow trees in place, and `hidden` on whatever the styles conceal.
// The extractor drops hidden text, except in what it knows for a tab or an accordion.
(maxLength) => {
  const CONTROLS = "button, summary, [role=button], [role=tab], [aria-expanded]";
  const LEFT_OUT = new Set(["noscript", "style"]); // their work is done
  const TRANSPARENT = /^rgba\(.*, 0\)$/;
  const POINTERS = ["aria-controls", "data-target", "data-bs-target"];
  const inert = document.implementation.createHTMLDocument();
  const controlled = new Set();
  const concealed = [];

  const childrenOf = (node) => {
    const assigned = node.localName === "slot" ? node.assignedNodes() : [];
    return assigned.length ? assigned : (node.shadowRoot ?? node).childNodes;
  };

  const ownsText = (element) =>
    Array.prototype.some.call(element.childNodes, (child) => child.nodeType === Node.TEXT_NODE && child.data.trim());

  const isOutOfSight = (element, style) => {
    if (style.position !== "absolute" && style.position !== "fixed") return parseFloat(style.textIndent) < -900;
    if (!element.getClientRects().length) return false;
    const box = element.getBoundingClientRect();
    const isSpeck = box.width <= 1 && box.height <= 1 && style.overflow !== "visible";
    return isSpeck || box.right + scrollX < 0 || box.bottom + scrollY < 0;
  };

  const isIllegible = (style, background) =>
    parseFloat(style.fontSize) < 2 ||
    (style.backgroundClip !== "text" && (TRANSPARENT.test(style.color) || style.color === background));

  // What fades in is at opacity 0 until it is scrolled to.
  const fadesIn = (style) => style.animationName !== "none" || parseFloat(style.transitionDuration) > 0;

  const isUnseen = (element, style, above) =>
    style.display === "none" ||
    (style.visibility !== "visible" && above.visible) ||
    (style.opacity === "0" && !fadesIn(style)) ||
    isOutOfSight(element, style);

  // Generated class names say nothing, so look for something to click: just before it, or in a row above it.
  const hasOpener = (element) => {
    const before = element.previousElementSibling;
    if (element.localName === "span" || !element.parentElement) return false;
    if (before && before.localName !== "a" && before.textContent.length < 300) {
      if (before.matches(CONTROLS) || before.querySelector(CONTROLS)) return true;
      if (getComputedStyle(before).cursor === "pointer") return true;
    }
    const { firstElementChild, previousElementSibling } = element.parentElement;
    const isRowOfTabs = (row) => row?.children.length > 1 && [...row.children].every((tab) => tab.matches(CONTROLS));
    return element.localName !== "p" && [firstElementChild, previousElementSibling].some(isRowOfTabs);
  };

  const backgroundOf = (style, inherited) => {
    // An image, or whatever lies under a positioned box, may be of any colour.
    if (style.backgroundImage !== "none") return null;
    if (!TRANSPARENT.test(style.backgroundColor)) return style.backgroundColor;
    return style.position === "static" ? inherited : null;
  };

  const copyOf = (node, above) => {
    const copy = inert.importNode(node, false);
    if (node.nodeType !== Node.ELEMENT_NODE) return copy;
    const style = getComputedStyle(node);
    const here = {
      inBody: above.inBody || node === document.body,
      visible: style.visibility === "visible",
      background: backgroundOf(style, above.background),
    };
    for (const name of POINTERS) {
      for (const id of node.getAttribute(name)?.split(" ") ?? []) controlled.add(id.replace("#", ""));
    }
    if (above.inBody && node.localName !== "script") {
      if (ownsText(node) && isIllegible(style, here.background)) copy.setAttribute("hidden", "");
      else if (isUnseen(node, style, above) && !hasOpener(node)) concealed.push(copy);
    }
    for (const child of childrenOf(node)) {
      if (!LEFT_OUT.has(child.localName)) copy.appendChild(copyOf(child, here));
    }
    return copy;
  };

  const mayBeDark =
    getComputedStyle(document.documentElement).colorScheme !== "normal" ||
    document.querySelector("meta[name=color-scheme]");
  const canvas = { inBody: false, visible: true, background: mayBeDark ? null : "rgb(255, 255, 255)" };
  const root = copyOf(document.documentElement, canvas);
  for (const copy of concealed) {
    if (!controlled.has(copy.id) && !copy.hasAttribute("hidden")) copy.setAttribute("hidden", "");
  }
  const html = `<!doctype html>${root.outerHTML}`;
  return html.length > maxLength ? null : html;
}
