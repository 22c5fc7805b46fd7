// The Teach page: posts on the left, a column of words for each class on the right.

import { pause } from "../lib/api.js";
import { button, fill, h, styles } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { onKeys } from "../lib/keys.js";
import { languagesButton } from "../lib/languages.js";
import { notReady, project, taskPicker } from "../lib/project.js";
import { startRounds } from "../lib/rounds.js";
import { addClassDialog } from "../tasks/class-form.js";
import { firstTask, taskDialog } from "../tasks/task-form.js";
import { postCard } from "./card.js";
import { hasMany, wordColumns } from "./columns.js";
import { postLists } from "./lists.js";
import { helpDialog, statusLine } from "./status.js";

export async function show(root, { task, state, signal }) {
  await styles("teach/teach.css");
  if (!project.posts) return fill(root, notReady());
  if (!task) {
    const themes = h("a", { href: "#/explore" }, "look for themes");
    const intro = ["Name the answers, and you will teach them by labelling a few posts and words. If you don't know them yet, ", themes, " first."];
    return fill(root, firstTask("What do you want to know about these posts?", intro));
  }

  const drawCard = (card) => postCard(task, card, rounds.suggested, answer);
  const rounds = startRounds(task, { drawCard, onRound, onRevised, otherActions: () => lists.actions() }, signal);
  const { answer, refresh, undoButtons } = rounds;
  const lists = postLists(task, answer, rounds.queue, state, signal);
  const columns = wordColumns(task, answer, lists.search);
  const status = statusLine(task);
  const tally = h("span.muted.number");

  function onRound(round) {
    columns.update(round.columns);
    status.update(round);
    const words = round.columns.reduce((sum, column) => sum + column.words.length, 0);
    tally.textContent = `${counted(round.posts, "post")} · ${counted(words, "word")}`;
  }

  function onRevised(label) {
    columns.forget(label.word);
    lists.revised(label);
  }

  fill(
    root,
    h(
      ".row.wrap.teach-head",
      taskPicker("teach", task),
      tally,
      h(".grow", status.element),
      undoButtons,
      button(".quiet", "+ Class", () => addClassDialog(task)),
      languagesButton(task),
      button(".quiet", "Settings", () => taskDialog(task)),
      button(".quiet", "?", () => helpDialog(task), { "aria-label": "Keys and tips" }),
    ),
    h(hasMany(task) ? ".teach.many" : ".teach", lists.element, columns.element),
  );
  onKeys({ w: columns.focus, "/": lists.focusSearch, "?": () => helpDialog(task) }, signal);
  await refresh();
  whileReading(status, refresh, signal);
}

/** The model improves when the encoder or a long fit finishes, with no label to prompt a round. */
async function whileReading(status, refresh, signal) {
  while (!signal.aborted) {
    await pause(2000);
    if (status.isReading()) await refresh();
  }
}
