// For test_pages.py: what a reader cannot see whole, by kind. It judges by geometry, not by the theme's classes.
async () => {
  for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
  const found = {};
  const note = (kind, part) => (found[kind] ??= []).push((part.alt ?? part.textContent).trim().slice(0, 60));
  const shown = (selector) => [...document.querySelectorAll(`article :is(${selector})`)].filter((part) => part.checkVisibility());
  const scrolls = (box) => box.scrollWidth > box.clientWidth + 1 && box.clientWidth && getComputedStyle(box).overflowX != "visible";
  const boxesOf = (part) => (part.matches("article") ? [] : [part, ...boxesOf(part.parentElement)]);

  if (document.documentElement.scrollWidth > innerWidth) note("page", document.querySelector("h1"));
  for (const [kind, selector] of Object.entries({ table: "table", formula: "mjx-container" }))
    for (const part of shown(selector))
      if (boxesOf(part).some(scrolls) || part.getBoundingClientRect().right > innerWidth) note(kind, part);
  for (const box of new Set(shown("table, mjx-container, pre, img").flatMap(boxesOf).filter(scrolls))) {
    if (!getComputedStyle(box.parentElement, "::before").content.includes("Scroll")) note("no sign of more", box);
    if (box.getAttribute("tabindex") != "0") note("out of the keyboard's reach", box);
  }
  for (const formula of shown("mjx-math")) if (parseFloat(getComputedStyle(formula).fontSize) < 12) note("small formula", formula);
  for (const frame of shown(".workbook-slider img")) if (frame.width < 0.6 * frame.naturalWidth) note("small frame", frame);
  for (const figure of shown(".cell_output img"))
    if (figure.width < 0.6 * figure.naturalWidth && !figure.closest(".output").querySelector("button")?.checkVisibility())
      note("small figure", figure);
  return found;
}
