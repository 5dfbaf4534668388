// Makes a lesson's algorithm and exercises editable, and shows what they do under the cell that was run.
(() => {
  const { family, book, torch } = document.currentScript.dataset;
  const home = new URL(".", document.currentScript.src);
  const all = (selector) => [...document.querySelectorAll(selector)];

  function make(tag, className, ...children) {
    const node = Object.assign(document.createElement(tag), { className });
    node.append(...children);
    return node;
  }
  const button = (label, onclick) => Object.assign(make("button", "", label), { type: "button", onclick });
  const code = (text) => make("code", "", text);
  const note = (...words) => make("p", "live-note", ...words);
  const introduce = (words) => all("div.cell.tag_algorithm, .live-cell")[0].before(words);

  if (torch !== undefined) {
    return introduce(note("This lesson does not run in the page: it needs PyTorch, which has no build for browsers."));
  }
  if (!family) {
    return all("div.cell:has(+ .how-to-run)")[0]?.before(
      note("These exercises do not run in the page. They need the installed workbook."));
  }
  if (location.protocol === "file:") {
    return introduce(note("Python cannot start in a page that is opened from a file. To edit and run these cells, ",
      "open the book with ", code("workbook serve"), "."));
  }

  // Python

  let worker, stop; // `stop` is set while a run goes on
  let spent = false; // after a Reset: an edit may have changed Python more deeply than a run undoes

  function ask(sources, exercise, listen) {
    return new Promise((resolve) => {
      stop = (stopped) => {
        worker.onmessage = null;
        worker.terminate();
        worker = null;
        resolve({ stopped });
      };
      if (spent) {
        worker?.terminate();
        [worker, spent] = [null, false];
      }
      listen({ progress: worker ? "Running…" : "Loading Python…" });
      worker ??= new Worker(new URL("worker.js", home), { type: "module" });
      worker.onerror = () => stop?.("Python could not be loaded. Is the book still being served?");
      worker.onmessage = ({ data }) => data.reply ? resolve(data.reply) : data.failed ? stop(data.failed) : listen(data);
      worker.postMessage({ family, cells: sources, exercise, beside: unedited?.picture ?? "" });
    }).finally(() => (stop = null));
  }

  let unedited, previous; // the experiment's results with the lesson's own code, and in the last run

  async function run(cell) {
    if (stop) return;
    const needed = cell.exercise ? [...algorithm, cell] : algorithm;
    const sources = needed.map((each) => [each.name, each.editor.getValue()]);
    const printed = make("pre", "live-printed");
    const listen = ({ progress, print }) => {
      if (print) printed.append(print);
      else cell.status.replaceChildren(make("progress", ""), " ", progress);
    };
    inPlace(cell.box, () => {
      for (const each of needed) each.editor.session.clearBreakpoints();
      for (const each of cell.exercise ? [cell] : algorithm) each.clear();
      cell.output.append(printed);
    });
    setBusy(true);
    let reply = {};
    if (!cell.exercise && !unedited) {
      reply = await ask(algorithm.map((each) => [each.name, each.source]), "", (news) => news.print || listen(news));
      unedited = reply.result;
    }
    if (!reply.stopped) reply = await ask(sources, cell.exercise, listen);
    setBusy(false);

    cell.status.textContent = reply.stopped ?? (reply.error ? "Ended with an error." : "Done.");
    if (reply.error) cell.output.append(showError(reply.error));
    if (reply.feedback) cell.output.append(showFeedback(reply.feedback));
    if (reply.result) cell.output.append(...showResult(reply.result));
    previous = reply.result ?? previous;
    cell.output.classList.toggle("live-outdated", needed.some((each, n) => each.editor.getValue() !== sources[n][1]));
    if (!cell.box.contains(document.activeElement)) return;
    for (const part of [cell.output, cell.run]) part.scrollIntoView({ block: "nearest", behavior: "instant" });
  }

  function setBusy(busy) {
    for (const cell of cells) {
      cell.run.ariaDisabled = busy; // not `disabled`, which would lose the keyboard's focus
      if (document.activeElement === cell.stop) cell.run.focus();
      cell.stop.hidden = !busy;
    }
  }

  function inPlace(node, change) {
    const top = node.getBoundingClientRect().top;
    change();
    scrollBy({ top: node.getBoundingClientRect().top - top, behavior: "instant" });
  }

  // What a run shows

  function showError({ text, places }) {
    const links = places.map(([name, line]) => {
      const cell = cells.find((each) => each.name === name);
      cell.editor.session.setBreakpoint(line - 1, "live-fault");
      return make("div", "", button(`Cell ${name}, line ${line}`, () => cell.goTo(line)), " ",
        code(cell.editor.session.getLine(line - 1).trim()));
    });
    const elsewhere = "The cells could not be used. Has a function's name, or what it takes or returns, changed?";
    return make("div", "live-error", make("pre", "", text), ...(links.length ? links : [elsewhere]));
  }

  function showFeedback({ state, text }) {
    const bold = (words) => words.split("**").map((part, n) => (n % 2 ? make("strong", "", part) : part));
    return make("p", `live-feedback live-${state}`, ...text.split("`").flatMap((part, n) => n % 2 ? code(part) : bold(part)));
  }

  function table(className, head, rows) {
    const row = (tag, parts) => make("tr", "", ...parts.map((part) => make(tag, "", part)));
    return make("table", className, row("th", head), ...rows.map((parts) => row("td", parts)));
  }

  function showResult(now) {
    const edited = algorithm.filter((cell) => cell.editor.getValue() !== cell.source).map((cell) => cell.name);
    const earlier = [["Unedited", unedited], ["Last run", previous]].filter(([, result]) => result);
    const marked = (changed, text) => (changed ? make("mark", "", text) : text);
    const figure = (title, picture) => {
      const node = make("figure", "", make("figcaption", "", title));
      node.insertAdjacentHTML("beforeend", picture);
      return node;
    };
    const [was, is] = now.drawn;
    const before = was === is ? [] : [figure("Unedited", was)];
    return [
      table("live-by-hand", ["The case done by hand", "By hand", "Now"],
        now.by_hand.map(([name, wanted, got, same]) => [name, wanted, marked(!same, `${same ? "✓" : "✗"} ${got}`)])),
      make("p", "", now.about),
      table("live-scores", ["Experiment", ...earlier.map(([title]) => title), "Now"],
        Object.entries(now.scores).map(([name, score]) => [name, ...earlier.map(([, result]) => result.scores[name]),
          marked(unedited && score !== unedited.scores[name], score)])),
      make("div", "live-pictures", ...before, figure("Now", is)),
      make("p", "", `Edited: ${edited.join(", ") || "nothing"}. The page's other outputs are stored, and do not change.`),
    ];
  }

  // The cells

  const lesson = location.pathname.split("/").pop().replace(/\.html$/, "");
  const cells = [];
  const keyOf = (cell) => ["workbook", book, home.pathname, lesson, cell.name].join(" ");
  addEventListener("storage", ({ key }) => cells.find((cell) => keyOf(cell) === key)?.follow());

  // A cell's edits are stored by the text that they were made to, so an old one never hides a newer cell.
  function edits(cell, changed) {
    const key = keyOf(cell);
    try {
      if (!changed) return JSON.parse(localStorage.getItem(key)) ?? {};
      if (Object.keys(changed).length) localStorage.setItem(key, JSON.stringify(changed));
      else localStorage.removeItem(key);
    } catch {
      if (changed) cell.status.textContent = "This browser cannot store your edit: a reload will lose it.";
      return {};
    }
  }

  function addCell(node, source, name, exercise = "") {
    while (cells.some((cell) => cell.name === name)) name += "′";
    const cell = { source, name, exercise, output: make("div", "live-output"), status: make("span", "live-status") };
    cell.status.role = "status";
    cell.output.ariaLive = "polite";
    cell.clear = () => [cell.output, cell.status].forEach((part) => part.replaceChildren());
    cell.goTo = (line) => {
      editor.gotoLine(line, Infinity);
      editor.container.scrollIntoView({ block: "center" });
      editor.focus();
    };
    cell.restore = () => {
      editor.setValue(source, -1); // it can be undone
      edits(cell, {});
      spent = true;
      older.replaceChildren();
      cell.reset.hidden = true;
    };
    cell.run = button("Run", () => run(cell));
    cell.stop = Object.assign(button("Stop", () => stop?.("Stopped.")), { hidden: true });
    cell.reset = button("Reset", () => (cell.restore(), editor.focus()));

    const { [source]: edit, ...earlier } = edits(cell);
    const older = make("div", "live-older", ...Object.values(earlier).flatMap((text) => [
      note("The book has a newer version of this cell, which is above. Your edit of the earlier one is below, until ",
        "you press Reset."),
      make("pre", "", text),
    ]));
    cell.reset.hidden = edit === undefined && !older.hasChildNodes();
    const field = make("div", "");
    cell.box = make("div", "live-cell", field, make("div", "live-bar", cell.run, cell.stop, cell.reset, cell.status),
      older, cell.output);
    cell.box.dataset.name = name;
    cell.box.id = node.querySelector(".cell_input [id]")?.id ?? ""; // where a search result leads
    node.replaceWith(cell.box);

    const editor = cell.editor = ace.edit(field, {
      value: edit ?? source, mode: "ace/mode/python", maxLines: Infinity, wrap: true, showPrintMargin: false,
      showFoldWidgets: false, highlightActiveLine: false, highlightGutterLine: false, newLineMode: "unix",
    });
    editor.renderer.setScrollMargin(6, 6);
    editor.textInput.getElement().ariaLabel = `Code of ${name}. Shift+Enter runs it.`;
    // Tab moves on, as elsewhere in the page. The others need parts of Ace that the book does not hold.
    editor.commands.removeCommands(["indent", "outdent", "find", "replace", "gotoline", "showSettingsMenu",
      "openCommandPalette", "goToNextError", "goToPreviousError"].map((name) => ({ name })));
    editor.commands.addCommand({ name: "run", bindKey: "Shift-Enter", exec: () => run(cell) });
    let following = false; // another tab's edit, which is stored already
    cell.follow = () => {
      const text = edits(cell)[source] ?? source;
      following = true;
      if (text !== editor.getValue()) editor.setValue(text, -1);
      following = false;
    };
    editor.on("change", () => {
      const stored = { ...edits(cell), [source]: editor.getValue() };
      if (stored[source] === source) delete stored[source];
      if (!following) edits(cell, stored);
      cell.reset.hidden = !Object.keys(stored).length;
      editor.session.clearBreakpoints();
      for (const each of exercise ? [cell] : algorithm) each.output.classList.add("live-outdated");
    });
    cells.push(cell);
  }

  for (const node of all("div.cell")) {
    const source = node.querySelector(".cell_input pre")?.textContent.trimEnd() ?? "";
    const exercise = source.match(/\bexercises\.(\w+)\.check\(/);
    if (exercise) addCell(node, source, exercise[1], exercise[1]);
    else if (node.matches(".tag_algorithm")) addCell(node, source, source.match(/^(?:def|class) (\w+)/m)?.[1] ?? "imports");
  }
  const algorithm = cells.filter((cell) => !cell.exercise);

  function followTheme() {
    const theme = document.documentElement.dataset.theme === "dark" ? "github_dark" : "github_light_default";
    for (const cell of cells) cell.editor.setTheme(`ace/theme/${theme}`);
  }
  new MutationObserver(followTheme).observe(document.documentElement, { attributeFilter: ["data-theme"] });
  followTheme();

  const resetAll = () => confirm("Undo all your edits and answers in this lesson?") && cells.forEach((cell) => cell.restore());
  introduce(note(make("strong", "", "These cells run here. "), "Edit one, and press Run or Shift+Enter. All of the ",
    "algorithm's cells then run, on the case done by hand and on a small experiment. The page's other outputs are stored, ",
    "and do not change. Ctrl+] and Ctrl+[ indent. Your edits stay in this browser. ", button("Reset all", resetAll), " ",
    Object.assign(make("a", "", "Licences"), { href: new URL("licences.txt", home) })));

  for (const diff of all(".highlight-diff")) {
    const line = diff.textContent.match(/^-(.*)/m)?.[1];
    const cell = algorithm.find((each) => each.source.split("\n").includes(line));
    if (!cell) continue;
    diff.after(note(button("Go to this line", () => cell.goTo(cell.source.split("\n").indexOf(line) + 1)),
      " In this page, press Run there in place of Run All. The result shows under that cell. ",
      make("strong", "", "The printed answer below is for the lesson's full data and settings."),
      " The page's experiment is much smaller, so its result may differ in size, and even in direction."));
    diff.closest("section").querySelector(".how-to-run")?.remove();
  }
})();
