// The Targets page: mark what posts praise or blame, and see what the tagger finds in the rest.

import { remember } from "../lib/address.js";
import { button, fill, h, styles, tabs } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { onKeys } from "../lib/keys.js";
import { languagesButton } from "../lib/languages.js";
import { notReady, project, taskPicker } from "../lib/project.js";
import { startRounds } from "../lib/rounds.js";
import { addClassDialog, classDialog } from "../tasks/class-form.js";
import { firstTask, newTaskDialog, taskDialog } from "../tasks/task-form.js";
import { foundPanel } from "./found.js";
import { spanMarker } from "./marker.js";
import { namesPanel } from "./names.js";
import { pastPosts } from "./past.js";

const TABS = { suggested: "Suggested", marked: "Marked", skipped: "Skipped" };
const drafts = new Map(); // The cards that the analyst has seen, so that their marks outlast an undo or a redraw.

export async function show(root, { task, state, signal }) {
  await Promise.all([styles("teach/teach.css"), styles("targets/targets.css")]);
  if (!project.posts) return fill(root, notReady());
  if (!task) {
    const intro = "“Love the crew, hate the app” has two targets. Mark a few, and a tagger finds the rest.";
    return fill(root, firstTask("What do the posts praise or blame?", intro, { kind: "targets" }));
  }

  let inQueue; // The first suggested post's marker.
  const onRevised = () => showingPast() && past.reload();
  const otherActions = () => ({ ...(!showingPast() && suggested), label: (position) => marker()?.label(position) });
  const { queue, suggested, hasPost, answer, refresh, undoButtons } = startRounds(task, { drawCard, onRound, onRevised, otherActions }, signal);
  const past = pastPosts(task, (body) => (drafts.delete(`${task.id} ${body.post}`), answer(body)), signal);
  const found = foundPanel(task, signal, () => refresh());
  const names = namesPanel(task, () => refresh());
  const tally = h("span.muted.number.grow");
  const body = h("div");
  const views = tabs("Which posts", TABS, "suggested", open);
  const showingPast = () => body.contains(past.element);
  const marker = () => (showingPast() ? past.marker() : hasPost() && inQueue);

  /** A post that is on screen keeps its marks, whatever the tagger thinks of it since. */
  function drawCard(card) {
    if (inQueue?.post === card.post && queue.contains(inQueue.element)) return inQueue.element;
    const extras = [
      task.parent && button(".quiet.compact", [h("kbd", "X"), "Doesn't belong here"], suggested.sendBack),
      button(".quiet.compact", [h("kbd", "S"), "Skip"], suggested.skip),
    ];
    const key = `${task.id} ${card.post}`;
    if (!drafts.get(key)?.own) drafts.set(key, { ...card });
    inQueue = spanMarker(task, drafts.get(key), { save: suggested.mark, extras });
    return inQueue.element;
  }

  function onRound(round) {
    tally.textContent = `${counted(round.posts, "post")} · ${counted(round.spans, "target")}`;
    names.update(round.aliases);
    found.load();
  }

  function open(view) {
    views.press(view);
    remember({ view: view !== "suggested" && view });
    fill(body, view === "suggested" ? queue : past.element);
    if (showingPast()) past.open(view);
  }

  fill(
    root,
    h(
      ".row.wrap.teach-head",
      taskPicker("targets", task, project.target_tasks),
      tally,
      undoButtons,
      languagesButton(task),
      button(".quiet", "Settings", () => taskDialog(task)),
      button(".quiet", "New task", () => newTaskDialog({ kind: "targets" })),
    ),
    h(".teach", h("section.stack", { "aria-label": "Posts" }, h(".row", views.element), body), h(".stack", classesPanel(task), found.element, names.element)),
  );
  open(Object.hasOwn(TABS, state.view) ? state.view : "suggested");
  const remove = () => marker()?.remove();
  onKeys({ delete: remove, backspace: remove }, signal);
  document.addEventListener("keydown", (event) => steer(event, marker()), { signal });
  await refresh();
}

function classesPanel(task) {
  const name = (entry) =>
    button(".quiet.name", [h("span.dot"), h("bdi.clipped", entry.name)], () => classDialog(task, entry), {
      style: { "--c": entry.colour },
      title: "Rename, define, merge or remove",
      "aria-label": `Edit the class ${entry.name}`,
    });
  return h("section.panel.row.wrap.class-list", h("h2", "Classes"), task.classes.map(name), button(".quiet", "+ Class", () => addClassDialog(task)));
}

/** Enter and the arrows keep their usual meaning in buttons, links and fields. */
function steer(event, marker) {
  if (!marker || event.altKey || event.target.closest("input, select, textarea, dialog")) return;
  if (["ArrowLeft", "ArrowRight"].includes(event.key)) marker.move(event.key, event.shiftKey);
  else if (event.key === "Enter" && !event.repeat && !event.target.closest("button, a, summary")) marker.finish();
  else return;
  event.preventDefault();
}
