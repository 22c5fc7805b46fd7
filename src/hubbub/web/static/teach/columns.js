// A column for each class: its share, its words, and words that may belong to it.

import { keyOf } from "../lib/class-keys.js";
import { button, fill, h, meter } from "../lib/dom.js";
import { count, counted, percent } from "../lib/format.js";
import { classDialog } from "../tasks/class-form.js";
import { wordDialog } from "./word.js";

// So that the columns fit on a screen, in one row, two, or three.
export const hasMany = (task) => task.classes.length > 6;
const suggestedRows = (task) => (hasMany(task) ? 3 : task.classes.length > 3 ? 5 : 8);

export function wordColumns(task, answer, search) {
  const answered = new Set(); // Hidden at once, without waiting for the model.

  function answerWord(body) {
    if (body.action === "clear") answered.delete(body.word);
    else answered.add(body.word);
    answer(body);
    columns.forEach((column) => column.strike(body.word));
  }

  const inspect = (word, taught) => wordDialog(task, word, answerWord, { taught, search });
  const columns = task.classes.map((entry, position) => wordColumn(task, entry, position, answerWord, inspect, answered));
  return {
    element: h("section.columns", { "aria-label": "Words", onkeydown: steer, style: { "--rows": suggestedRows(task) } }, columns.map(({ element }) => element)),
    update: (figures) => columns.forEach((column, position) => column.update(figures[position])),
    forget: (word) => answered.delete(word),
    focus: () => columns[0].element.querySelector("input").focus(),
  };
}

function wordColumn(task, entry, position, answer, inspect, answered) {
  const share = h("span.number.share");
  const summary = h(".stack.tight");
  const taught = h(".taught");
  const taughtHeading = h("h2", { hidden: true }, "Your words");
  const suggested = h("ul.suggested");
  const input = h("input", { placeholder: "+ Add a word", "aria-label": `Add a word or phrase to ${entry.name}`, maxlength: 200, dir: "auto" });
  const label = (word, queue) => answer({ action: "label", word, label: entry.id, queue });
  let latest = { words: [], suggested: [] };
  let drawnWords = "";

  function onsubmit(event) {
    event.preventDefault();
    const words = input.value.split(/(?<!\d),|,(?!\d)/).map((word) => word.trim());
    words.filter(Boolean).forEach((word) => label(word, "typed"));
    input.value = "";
  }

  function chip([word, posts]) {
    const title = posts ? `In ${counted(posts, "post")}` : "No post in this pool holds it";
    return h(
      posts ? "span.chip" : "span.chip.absent",
      button(".said", h("bdi.clipped", word), () => inspect(word, entry), { title }),
      button(".quiet.compact", "×", () => answer({ action: "clear", word }), { "aria-label": `Remove ${word}` }),
    );
  }

  function suggestion([word, posts]) {
    const once = (action) => () => answered.has(word) || action();
    return h(
      "li",
      { "data-word": word },
      button(".said.grow", [h("bdi.clipped", word), h("span.number.muted.small", count(posts))], once(() => label(word, "suggested")), {
        "aria-label": `Add ${word} to ${entry.name}`,
        title: `Add to ${entry.name}. It is in ${counted(posts, "post")}.`,
      }),
      button(".quiet.compact", "⋯", () => inspect(word), { "aria-label": `See or move ${word}`, title: "See it in posts, or move it" }),
      button(".quiet.compact", "×", once(() => answer({ action: "skip", word })), { "aria-label": `Dismiss ${word}`, title: "Dismiss" }),
    );
  }

  /** Under the pointer or the keyboard's focus, only answered words are replaced, in their places. */
  function drawSuggestions() {
    const held = suggested.matches(":hover, :has(:focus-visible)");
    const offered = new Map(latest.suggested.filter(([word]) => !answered.has(word)).slice(0, suggestedRows(task)));
    const shown = new Set([...suggested.children].map((row) => row.dataset.word));
    const spare = [...offered].filter(([word]) => !shown.has(word));
    for (const row of [...suggested.children]) {
      if (offered.has(row.dataset.word) && !row.classList.contains("struck")) continue;
      if (held && !row.classList.contains("struck")) continue;
      const next = spare.shift();
      if (next) replaceKeepingFocus(row, suggestion(next));
      else if (!held) row.remove();
    }
    const room = offered.size - suggested.children.length;
    suggested.append(...spare.slice(0, Math.max(room, 0)).map(suggestion));
    hint.hidden = suggested.children.length > 0;
  }

  function drawWords() {
    const now = JSON.stringify(latest.words);
    if (now === drawnWords) return;
    drawnWords = now;
    taughtHeading.hidden = !latest.words.length;
    fill(taught, latest.words.toReversed().map(chip));
  }

  suggested.addEventListener("pointerleave", () => requestAnimationFrame(drawSuggestions));
  const hint = h("p.muted.small"); // Empty until the first round says whether anything has been taught.
  const name = button(".quiet.name", [h("kbd", keyOf(task, position)), h("bdi.clipped", entry.name)], () => classDialog(task, entry), {
    title: `${entry.name}: ${entry.definition || "rename, define, merge or remove"}`,
    "aria-label": `Edit the class ${entry.name}`,
  });
  const head = h(".row.column-head", name, share);
  return {
    // The class's own words come last: as they grow, nothing that the analyst aims at moves.
    element: h(
      ".panel.column",
      { style: { "--c": entry.colour }, "data-class": entry.name },
      head,
      summary,
      h("form", { onsubmit }, input),
      h("h2", "Suggested words"),
      h(".suggestions", suggested, hint),
      taughtHeading,
      taught,
    ),
    strike: (word) => [...suggested.children].find((row) => row.dataset.word === word)?.classList.add("struck"),
    update(figures) {
      latest = figures;
      share.textContent = figures.share === null ? "" : percent(figures.share);
      hint.textContent = figures.share === null ? "No suggestions yet." : "None just now.";
      share.title = "The model's own count, uncorrected. Audit the task for a share with an error bar.";
      fill(summary, meter(figures.share), h("p.muted.small", `${counted(figures.posts, "post")} · ${counted(figures.words.length, "word")}`));
      drawSuggestions();
      drawWords();
    },
  };
}

/** The arrows move among the boxes and suggestions, Delete dismisses one, and Escape leaves. */
function steer(event) {
  const { key, target } = event;
  const column = target.closest(".column");
  const stops = (each) => [...each.querySelectorAll("input, .suggested .said")];
  const here = target.closest("li")?.firstChild ?? target;
  const row = stops(column).indexOf(here);
  if (key === "Escape") return target.blur();
  if (row < 0 || event.isComposing || event.altKey) return;
  const down = { ArrowDown: 1, ArrowUp: -1 }[key];
  const beside = !target.value && { ArrowRight: column.nextSibling, ArrowLeft: column.previousSibling }[key];
  if (down) stops(column)[row + down]?.focus();
  else if (beside) (stops(beside)[row] ?? stops(beside).at(-1)).focus();
  else if (row > 0 && ["Delete", "Backspace"].includes(key)) here.parentNode.lastChild.click();
  else return;
  event.preventDefault();
}

function replaceKeepingFocus(row, next) {
  const focused = row.matches(":has(:focus-visible)") ? [...row.children].indexOf(document.activeElement) : -1;
  row.replaceWith(next);
  next.children[focused]?.focus();
}
