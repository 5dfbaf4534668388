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

  /** Unfold the passage that the address names, and bring it, or the first word marked in it, into view. */
  function reveal() {
    const passage = document.querySelector(":target");
    if (!passage) return;
    const word = passage.querySelector(".highlighted");
    for (let part = word ?? passage; part; part = part.parentElement) if (part.matches("details")) part.open = true;
    const block = word && !word.closest("h1, h2, h3, h4") ? "center" : "start";
    (block === "center" ? word : passage).scrollIntoView({ block, behavior: "instant" });
  }

  addEventListener("DOMContentLoaded", () => all(".download a").forEach((link) => (link.onclick = download)));
  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    all("table, pre, div.math, span.environment").forEach((part) => part.closest(".wide") || scrolling(part));
    const widths = all("span.math:not(.environment)").map((formula) => [formula, formula.offsetWidth]);
    for (const [formula, width] of widths) if (width > 260) scrolling(formula).classList.add("inline");
    all(".workbook-slider").forEach((slider) => enlargeable(...slider.querySelectorAll("img")));
    for (const picture of all("img:not(.workbook-slider *, .lessons *, .wide *)"))
      if (picture.naturalWidth > 500 && !picture.hasAttribute("width")) enlargeable(picture.closest("a") ?? picture);
    if (performance.getEntriesByType("navigation")[0].type === "navigate") setTimeout(reveal, 20); // Sphinx marks at 10
  });
})();
