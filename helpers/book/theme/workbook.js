// What a page needs beyond its style sheet: signs of what scrolls, larger pictures, downloads and search results.
(() => {
  const all = (selector) => [...document.querySelectorAll(`article :is(${selector})`)];
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  /** Put the parts in a box that scrolls sideways. While some is out of sight, it says so and takes the focus. */
  function scrolling(...parts) {
    const frame = make(parts[0].matches("span") ? "span" : "div", { className: "wide" });
    const box = frame.appendChild(make(frame.tagName));
    parts[0].before(frame);
    box.append(...parts);
    const look = () => {
      const unseen = box.scrollWidth - box.clientWidth;
      frame.classList.toggle("scrolls", unseen > 1);
      frame.classList.toggle("more", unseen - box.scrollLeft > 1);
      box.tabIndex = unseen > 1 ? 0 : -1;
    };
    const sizes = new ResizeObserver(look);
    for (const part of [box, ...parts]) sizes.observe(part);
    box.addEventListener("scroll", look);
    return frame;
  }

  /** Give a plain table of up to ten columns the first layout that fits. */
  function refolding(table) {
    const [headings, ...rows] = [...table.rows].map((row) => [...row.cells]);
    if (table.tHead?.rows.length !== 1 || headings.length > 10 || table.querySelector("[colspan], [rowspan]")) return;
    for (const [column, cell] of rows.flatMap((cells) => [...cells.entries()])) {
      cell.dataset.heading = headings[column]?.innerText ?? "";
      cell.classList.toggle("blank", !cell.textContent.trim() && !cell.querySelector(":not(p)"));
    }
    for (const heading of headings.filter((cell) => !cell.childElementCount))
      heading.replaceChildren(...heading.textContent.split(/(?<=_)/).flatMap((part) => [part, make("wbr")]));
    table.style.setProperty("--columns", headings.length - 1);
    const fit = () => {
      for (table.dataset.layout of ["columns", "tight", "headed", "stacked"])
        if (table.scrollWidth <= table.parentElement.clientWidth + 1) break;
    };
    new ResizeObserver(() => requestAnimationFrame(fit)).observe(table.parentElement);
    fit();
  }

  /** So that no line starts with the comma that follows a formula. */
  function keepPunctuation(formula) {
    const marks = formula.nextSibling?.data?.match(/^[,.;:?!)]+/)?.[0] ?? "";
    formula.nextSibling?.deleteData?.(0, marks.length);
    formula.append(marks);
  }

  /** A button, for narrow screens, that shows the pictures at their full size. */
  function enlargeable(...pictures) {
    const frame = scrolling(...pictures);
    const button = make("button", { className: "enlarge", textContent: "Enlarge" });
    button.onclick = () => (button.textContent = frame.classList.toggle("enlarged") ? "Fit to the page" : "Enlarge");
    frame.after(button);
  }

  /** A page that was opened from a file may not download another, but it may run a script that holds it. */
  function download(event) {
    event.preventDefault();
    const script = make("script", { src: `${event.currentTarget.href}.js` });
    window.saveNotebook = (name, text) => {
      const href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
      make("a", { href, download: name }).click();
    };
    document.head.append(script);
  }

  /** Mark a search's words in the passage that the address names, unfold it, and bring it into view. */
  function reveal() {
    const passage = document.getElementById(decodeURIComponent(location.hash.slice(1)));
    if (!passage) return;
    for (const word of new URLSearchParams(location.search).get("words")?.match(/\S+/g) ?? [])
      _highlightText(passage, word, "highlighted"); // Sphinx's
    const word = passage.querySelector(".highlighted");
    for (let part = word ?? passage; part; part = part.parentElement) if (part.matches("details")) part.open = true;
    if (performance.getEntriesByType("navigation")[0].type !== "navigate") return; // the browser restores the place
    if (word && !passage.matches("section")) word.scrollIntoView({ block: "center", behavior: "instant" });
    else passage.scrollIntoView({ behavior: "instant" });
  }

  addEventListener("DOMContentLoaded", () => all(".download a").forEach((link) => (link.onclick = download)));
  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    all("table, pre, div.math, span.environment").forEach((part) => part.closest(".wide") || scrolling(part));
    all("table").forEach(refolding);
    const formulas = all("span.math:not(.environment)");
    formulas.forEach(keepPunctuation);
    for (const long of formulas.filter((formula) => formula.offsetWidth > 240)) scrolling(long).classList.add("inline");
    for (const picture of all("img:not([width], .lessons *)")) {
      const frames = picture.closest(".workbook-slider")?.querySelectorAll("img") ?? [picture.closest("a") ?? picture];
      if (picture.naturalWidth > 480 && !picture.closest(".wide")) enlargeable(...frames);
    }
    reveal();
  });
})();
