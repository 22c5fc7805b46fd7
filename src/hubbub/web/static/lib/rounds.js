// From a key to the next suggested post. The answer is posted and the next post shown at once; when
// the server has every answer, a new round refills the queue from the model that has learnt them.

import { newId, pageId, post } from "./api.js";
import { onClassKeys, onSaveKeys } from "./class-keys.js";
import { modal, toast } from "./dialogs.js";
import { button, h } from "./dom.js";
import { onKeys, onNumbers } from "./keys.js";
import { isSaving, outbox, postUntilSaved } from "./outbox.js";
import { findTask, go, loadProject } from "./project.js";
import { postQueue } from "./queue.js";
import { ticksById, tickSheet } from "./ticks.js";
import { undoHistory } from "./undo.js";

// The post being asked about, and three to come. They keep their places, so a label can first change
// the post that enters at the bottom.
const ON_SCREEN = 4;

/**
 * `page` does the drawing: `drawCard(card)` for the first suggested post, `onRound(round)` for the
 * rest of a round, and `onRevised({post, word})` after an undo or a redo. Keys go to the `suggested`
 * post, unless `page.otherActions()` gives others, as it does while a list of posts is open.
 */
export function startRounds(task, page, signal) {
  const queue = postQueue(task, ON_SCREEN, page.drawCard, signal);
  const history = undoHistory(task, queue, { save, refresh, onRevised: page.onRevised }, signal);

  // 1. A class's key becomes an answer about the first post in the queue.
  const suggested = postActions(task, tickSheet(), queue.first, (body) => queue.first() && answer({ ...body, post: queue.first().post }));
  const current = () => page.otherActions() ?? suggested;
  onClassKeys(() => task, (position) => current().label?.(position), signal);
  onKeys({ s: () => current().skip?.(), x: () => current().sendBack?.() }, signal);
  if (task.multilabel) onSaveKeys(() => current().save && current(), signal);

  // 2. The answer is posted, and the post behind it moves up without waiting for the reply. Until
  //    the server says that it has saved it, the answer stays in localStorage and is sent again.
  function answer(body) {
    const { request } = save(body);
    const card = body.post !== undefined && body.action !== "clear" && queue.removeAndShowNext(body.post);
    history.add({ request, post: body.post, word: body.word, card });
  }

  function save(body) {
    const request = newId();
    return { request, reply: postUntilSaved(`tasks/${task.id}/answers`, { ...body, request, page: pageId }) };
  }

  // 3. A round is due when all answers are saved, or sooner if the posts are running out.
  outbox.addEventListener("sent", refresh, { signal });
  outbox.addEventListener("change", ({ detail }) => !detail.trouble && queue.isRunningLow() && refresh(), { signal });
  addEventListener("focus", refresh, { signal }); // Someone may have changed the task meanwhile.

  // 4. The round's fresh posts replace those that wait off screen, so the next key brings the first
  //    of them on. One round covers any number of answers.
  let isAsking = false;
  let isDue = false;
  async function refresh() {
    isDue = true;
    if (isAsking) return;
    isAsking = true;
    try {
      while (isDue && !signal.aborted && (!isSaving() || queue.isRunningLow())) {
        isDue = false;
        const showing = queue.beginRound();
        const round = await nextRound(task, showing.posts, signal);
        if (!round) return;
        page.onRound(round);
        queue.refill(round, showing);
        if (!isSaving() && !isDue) history.allow(round);
      }
    } finally {
      isAsking = false;
    }
  }

  return { queue: queue.element, suggested, hasPost: queue.first, answer, refresh, undoButtons: history.element };
}

/** What the keys and buttons do to the post that `card()` gives. `act(body)` records the answer. */
export function postActions(task, sheet, card, act) {
  const save = () => card() && act({ action: "label", ticks: ticksById(task, sheet.marks(task, card())) });
  return {
    sheet,
    label: (position) => (task.multilabel ? card() && sheet.toggle(task, card(), position) : act({ action: "label", label: task.classes[position].id })),
    save,
    none: () => card() && (sheet.clear(task, card()), save()),
    mark: (spans) => act({ action: "label", spans }),
    skip: () => act({ action: "skip" }),
    sendBack: () => task.parent && chooseParentClass(task, (entry) => act({ action: "send back", label: entry?.id })),
  };
}

/** If the page's number keys or its task are out of date, there is no round: it is drawn afresh. */
async function nextRound(task, posts, signal) {
  const path = task.kind === "targets" ? `targets/${task.id}/round` : `tasks/${task.id}/round`;
  const round = await post(path, { page: pageId, posts }, { signal, patient: true }).catch(async (error) => {
    await loadProject(signal);
    if (findTask(task.id)) throw error;
  });
  if (String(round?.classes) === String(task.classes.map(({ id }) => id))) return round;
  if (round && !document.querySelector(".toast")) toast("The classes have changed, and their numbers may have too.");
  go();
}

function chooseParentClass(task, choose) {
  const parent = findTask(task.parent);
  if (parent.multilabel) return choose(); // It only loses that class there.
  const others = parent.classes.filter((_, position) => position !== task.parent_position);
  if (others.length === 1) return choose(others[0]);
  const closing = new AbortController();
  const pick = (position) => (dialog.close(), choose(others[position]));
  const option = (entry, position) =>
    button(".choice", [h("kbd", position + 1), h("bdi", entry.name)], () => pick(position), { style: { "--c": entry.colour } });
  const title = `Where does it belong in ${parent.name}?`;
  const dialog = modal(title, h(".stack", h("h2", title), h(".choices", others.map(option))));
  dialog.addEventListener("close", () => closing.abort());
  onNumbers(() => others.length, pick, closing.signal, dialog);
}
