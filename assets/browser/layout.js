// Runs in a page, and gives what is wrong with its layout. Each rule leaves alone whatever might be intended.
(() => {
  const CONTROLS = "button, a[href], input:not([type=hidden]), select, textarea, summary, [role=button]";
  /** These are meant to lie over the page, and go away. */
  const PASSING =
    "dialog, [popover], [aria-modal], [aria-live], [role$=dialog], [role=alert], [role=status], [role=menu], [role=listbox], [class*=toast], [class*=snack]";
  const WORD = /(?<=^|\s)(?:[$€£¥]?\d[\d,.]{1,13}%?|\p{Lu}?[a-zà-ÿ]{3,13})(?=[.,:;!?]?(?:\s|$))/gu;
  const MOST_WORDS = 3000;
  const width = document.documentElement.clientWidth;

  const styleOf = (element) => getComputedStyle(element);
  const boxOf = (element) => element.getBoundingClientRect();
  const nameOf = (element) =>
    `${element.localName} "${String(element.ariaLabel || element.textContent.trim() || element.className)
      .replace(/\s+/g, " ")
      .slice(0, 40)}"`;
  const lineage = (element) => (element ? [element, ...lineage(element.parentElement)] : []);
  const isShown = (element) =>
    element.checkVisibility({ opacityProperty: true, visibilityProperty: true }) &&
    lineage(element).every((each) => {
      const { display, clipPath, clip, overflow } = styleOf(each);
      const isTiny = display !== "contents" && Math.min(boxOf(each).width, boxOf(each).height) <= 2;
      return clipPath === "none" && clip === "auto" && !(isTiny && (each === element || overflow !== "visible"));
    });
  const all = (selector) => [...document.body.querySelectorAll(selector)].filter(isShown);
  const controls = all(CONTROLS).filter((control) => !control.disabled && !control.closest("[inert]"));

  function covered() {
    if (document.querySelector(":modal, :popover-open, [aria-expanded=true]")) return [];
    const bars = [...document.body.querySelectorAll("*")].filter((each) => /fixed|sticky/.test(styleOf(each).position));
    const fillsScreen = (bar) => boxOf(bar).height > 0.9 * innerHeight && boxOf(bar).width > 0.6 * width;
    const lasting = bars.filter((bar) => !bar.closest(PASSING) && !bar.querySelector("details[open]"));
    if (lasting.length === 0 || lasting.some(fillsScreen)) return [];
    const barOver = (control, block) => {
      control.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
      const { x, y, width, height } = boxOf(control);
      const hit = document.elementFromPoint(x + width / 2, y + height / 2);
      return hit?.closest(PASSING) ? undefined : lasting.find((bar) => bar.contains(hit) && !bar.contains(control));
    };
    const scrolled = [...new Set(controls.flatMap(lineage))].map((each) => [each, each.scrollLeft, each.scrollTop]);
    const faults = controls.slice(-200).flatMap((control) => {
      const isAlways = ["center", "start", "end"].every((block) => barOver(control, block));
      return isAlways
        ? [`the ${nameOf(control)} stays under the ${nameOf(barOver(control, "center"))}, however far one scrolls`]
        : [];
    });
    for (const [element, left, top] of scrolled) element.scrollTo({ left, top, behavior: "instant" });
    return faults;
  }

  function split() {
    const faults = [];
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    const range = document.createRange();
    const linesOf = () =>
      new Set([...range.getClientRects()].filter((box) => box.width > 0).map((box) => Math.round(box.top))).size;
    for (let words = 0; texts.nextNode() && words < MOST_WORDS; ) {
      const { currentNode: node } = texts;
      const parent = node.parentElement;
      range.selectNodeContents(node);
      if (linesOf() < 2 || parent.closest("pre, code, textarea") || styleOf(parent).hyphens === "auto") continue;
      for (const { 0: word, index } of node.data.matchAll(WORD)) {
        words++;
        range.setStart(node, index);
        range.setEnd(node, index + word.length);
        // An enlarged first letter has a box of its own.
        if (index === 0 && getComputedStyle(parent, "::first-letter").fontSize !== styleOf(parent).fontSize) continue;
        if (linesOf() > 1 && isShown(parent)) faults.push(`"${word}" is split over two lines in a ${parent.localName}`);
      }
    }
    return faults;
  }

  function tiny() {
    return controls.flatMap((control) => {
      const { width, height } = boxOf(control);
      const isWidened = ["::before", "::after"].some((part) => getComputedStyle(control, part).position === "absolute");
      const isInText = styleOf(control).display === "inline" && control.textContent.trim() !== "";
      if (Math.max(width, height) >= 20 || isInText || isWidened || control.labels?.length) return [];
      return [`the ${nameOf(control)} is only ${Math.round(width)} by ${Math.round(height)} px`];
    });
  }

  /** A page that scrolls sideways fails its scenario. This is one that hides the overflow instead. */
  function cutOff() {
    if (!document.querySelector("meta[name=viewport]")) return ["there is no viewport meta, so a phone shows it tiny"];
    return all("table, form, pre, p, h1, h2").flatMap((element) => {
      const { left, right } = boxOf(element);
      if (left < 0 || left >= width || right < 1.2 * width) return [];
      const frame = lineage(element.parentElement).find((each) => styleOf(each).overflowX !== "visible");
      const isLost =
        frame &&
        /hidden|clip/.test(styleOf(frame).overflowX) &&
        (element.localName === "table" || frame.matches("html, body, main"));
      return isLost
        ? [`a ${element.localName} is ${Math.round(right - left)} px wide, and the rest of it cannot be scrolled to`]
        : [];
    });
  }

  function runTogether() {
    const sizeOf = (element) => Number.parseFloat(styleOf(element).fontSize);
    return all("p")
      .filter(({ textContent }) => textContent.length > 120)
      .flatMap((paragraph) => {
        const before = paragraph.previousElementSibling;
        if (!before || !isShown(before)) return [];
        const style = styleOf(paragraph);
        if (before.matches("h1, h2")) {
          const isSmall = sizeOf(before) < sizeOf(paragraph) && styleOf(before).textTransform === "none";
          return isSmall && !paragraph.className ? [`the ${nameOf(before)} is smaller than the text under it`] : [];
        }
        const gap =
          boxOf(paragraph).top -
          boxOf(before).bottom +
          Number.parseFloat(style.paddingTop) +
          Number.parseFloat(styleOf(before).paddingBottom);
        const isFlush = before.matches("p") && before.className === paragraph.className && Math.abs(gap) < 2;
        return isFlush && before.textContent.length > 120 && style.textIndent === "0px"
          ? ["paragraphs have no space between them"]
          : [];
      });
  }

  const faults = [covered, split, tiny, cutOff, runTogether].flatMap((rule) => [...new Set(rule())].slice(0, 2));
  return faults.map((fault) => `At ${innerWidth} px, ${fault}.`);
})();
