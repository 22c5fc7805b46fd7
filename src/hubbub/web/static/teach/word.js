// A word or phrase in context, and the choice of its class.

import { get } from "../lib/api.js";
import { keyOf, onClassKeys } from "../lib/class-keys.js";
import { modal } from "../lib/dialogs.js";
import { button, fill, h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { postText } from "../lib/posts.js";

const AROUND = 24; // Pieces of a post kept on each side of the word.

/** `taught` is the class that the word has now, if it has one. */
export async function wordDialog(task, word, answer, { taught, search } = {}) {
  const closing = new AbortController();
  const finish = (action) => (dialog.close(), action());
  const label = (position) => finish(() => answer({ action: "label", word, label: task.classes[position].id, queue: "context" }));
  const choice = (entry, position) =>
    button(".choice", [h("kbd", keyOf(task, position)), h("bdi.clipped", entry.name)], () => label(position), {
      style: { "--c": entry.colour },
      "aria-pressed": entry === taught && "true",
    });
  const total = h("span.muted");
  const examples = h("ul.examples");
  const heading = h("h2.clipped", { tabindex: -1, autofocus: true }, "“", h("bdi", word), "”");
  const dialog = modal(
    `The word ${word}`,
    h(
      ".stack",
      h(".row", heading, total, h(".grow"), button(".quiet.compact", "×", () => dialog.close(), { "aria-label": "Close" })),
      h("p.muted", "Which class does it point to?"),
      h(".choices", task.classes.map(choice)),
      examples,
      search && h("div", button(".quiet", "Label posts that hold it", () => finish(() => search(`"${word}"`)))),
    ),
    ".word-dialog",
  );
  dialog.addEventListener("close", () => closing.abort());
  dialog.addEventListener("pointerdown", (event) => event.target === dialog && dialog.close());
  onClassKeys(() => task, label, closing.signal, dialog);

  const found = await get(`tasks/${task.id}/word`, { word }, { signal: closing.signal });
  total.textContent = `in ${counted(found.total, "post")}${found.has_link ? ": to the model, all links are one word" : ""}`;
  fill(examples, found.posts.map(({ pieces }) => h("li", postText(excerpt(pieces)))));
}

function excerpt(pieces) {
  const at = Math.max(0, pieces.findIndex((piece) => piece.found));
  const [start, end] = [Math.max(0, at - AROUND), at + AROUND];
  return [start ? "… " : "", ...pieces.slice(start, end), end < pieces.length ? " …" : ""];
}
