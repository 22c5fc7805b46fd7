// Labelling the sample. The page follows each post down the cascade itself, so no key waits for
// the server; once the outbox is empty it takes the server's word for what is left.

import { latest, pageId, post } from "../lib/api.js";
import { keyOf, onClassKeys, onSaveKeys } from "../lib/class-keys.js";
import { ask, toast } from "../lib/dialogs.js";
import { button, fill, h, meter } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { onKeys } from "../lib/keys.js";
import { afterSaving, outbox } from "../lib/outbox.js";
import { postDetails, postText } from "../lib/posts.js";
import { findTask, go } from "../lib/project.js";
import { saveButtons, ticksById, tickSheet } from "../lib/ticks.js";
import { undoControls } from "../lib/undo.js";

const WAITING_MILLISECONDS = 3000;

/** With `takeOver`, posts that another coder holds are asked too. */
export async function labelling({ task, signal, redraw, trail }, audit, { second, first, takeOver }) {
  const path = `tasks/${task.id}/audit`;
  const controls = undoControls({ undo, redo }, signal);
  const stopButton = button(".quiet", second ? "Finish" : "Stop early…", () => (second ? redraw({ second: false }) : stopEarly()));
  const tally = h("span.muted.number.standing");
  const progress = h("div");
  const slot = h("div");
  const newest = latest(signal);
  let queue;
  let head = first; // The post that an undo brought back, or a promise of it.
  let undoing = false; // Then the question on show is not the one that the next key is meant for.
  let shown, waiting;

  const question = () => !undoing && queue.cards[0] && nextQuestion(queue.cards[0]);

  const sheet = tickSheet();
  const actions = {
    sheet,
    choose: (position) => (question()?.multilabel ? sheet.toggle(question(), queue.cards[0], position) : answer(position)),
    save: () => question() && answer(sheet.marks(question(), queue.cards[0])),
    none: () => question() && (sheet.clear(question(), queue.cards[0]), actions.save()),
    cantTell: () => question() && answer(question().classes.length),
  };

  /** With a class's position, the one after the last for "can't tell", or a list of ticks. */
  function answer(given) {
    const [card, stage] = [queue.cards[0], question()];
    if (!stage) return;
    const said = Array.isArray(given) ? { ticks: ticksById(stage, given) } : { label: stage.classes[given]?.id ?? null };
    card.given[stage.id] = given;
    if (!nextQuestion(card)) Object.assign(queue, { cards: queue.cards.slice(1), left: queue.left - 1, done: queue.done + 1 });
    queue.can_undo = true;
    queue.is_idle = false;
    save({ action: "answer", post: card.post, task: stage.id, ...said, second });
    paint();
  }

  async function save(line) {
    const reply = await trail.give(line);
    if (reply?.forestalled_by) toast(`${reply.forestalled_by} had just answered that post, so their answer counts.`);
  }

  function redo() {
    undoing = true;
    trail.redo();
    controls.allow({ can_undo: true, can_redo: trail.canRedo() });
  }

  async function undo() {
    undoing = true;
    const [replying, before] = [trail.undo(second), head];
    head = replying.then((reply) => reply?.post ?? before);
    controls.allow({ can_redo: true });
    const reply = await replying;
    if (reply?.post === null) toast("This tab has nothing more to undo.");
  }

  async function load() {
    const options = { ...newest(), patient: true };
    const held = async () => [...new Set([await head, ...(queue?.cards.map((card) => card.post) ?? [])])].filter((each) => each != null);
    const fresh = await afterSaving(async () => post(`${path}/queue`, { page: pageId, second, posts: await held(), take_over: takeOver }, options));
    if (classesHaveChanged(fresh.classes)) go();
    [queue, head, undoing] = [{ ...fresh, is_idle: !fresh.cards.length }, null, false];
    clearTimeout(waiting);
    if (queue.is_idle) waiting = setTimeout(() => signal.aborted || refresh(), WAITING_MILLISECONDS);
  }

  async function refresh() {
    await load();
    if (queue.left || (second && queue.unfinished)) paint();
    else await redraw();
  }

  function paint() {
    const [card, stage] = [queue.cards[0], question()];
    const total = queue.done + queue.left;
    tally.textContent = `${count(queue.done)} of ${count(total)} done${second ? ", as second coder" : ""}`;
    controls.allow({ can_undo: queue.can_undo, can_redo: trail.canRedo() });
    stopButton.hidden = !second && !queue.cut;
    fill(progress, meter(queue.done / (total || 1)));
    const key = `${card?.post} ${stage?.id} ${queue.is_idle && queue.with_others}`;
    if (key === shown) return; // Redrawing the same question would take a click away from under the pointer.
    shown = key;
    fill(slot, stage ? questionCard(card, stage, actions) : h(".panel.stack.audit-card.waiting", queue.is_idle ? idle() : h("p.muted", "Saving…")));
  }

  function idle() {
    if (second) return h("p.muted", "You have caught up with the first coder. More posts will appear as they are answered.");
    const take = button("", "Answer them myself", () => redraw({ takeOver: true }));
    return [h("p.muted", `Another coder has the last ${counted(queue.with_others, "post")} on their screen.`), h("div", take)];
  }

  async function stopEarly() {
    await refresh();
    if (!queue.cut) return; // The last answer has finished it.
    const { kept, missing, dropped } = queue.cut;
    const gaps = missing ? ` First, ${count(missing)} of those kept still ${missing === 1 ? "needs" : "need"} an answer.` : "";
    const text = kept
      ? `The first ${counted(kept, "post")} of this batch are a random sample too, only a smaller one. Every answer is kept, and ${counted(dropped, "unanswered post")} after them dropped.${gaps}`
      : "The batch is dropped, since none of its posts has an answer yet.";
    if (await ask({ title: "Stop this batch early?", body: h("p", text), confirm: "Stop here", submit: () => post(`${path}/cut`) })) redraw({ takeOver: true });
  }

  await load();
  paint();
  onClassKeys(question, actions.choose, signal);
  onSaveKeys(() => question()?.multilabel && actions, signal);
  onKeys({ c: actions.cantTell }, signal);
  outbox.addEventListener("sent", refresh, { signal });
  const join = !second && audit.for_second > 0 && button(".quiet", "Be the second coder", () => redraw({ second: true }));
  const note = second
    ? "Someone else has answered these. Their answers, like the model's, are hidden. Finish whenever you like."
    : "The batch counts once every post has an answer. If a post is too hard, say “can't tell”: it is never replaced.";
  return {
    head: [tally, join, stopButton, controls.element],
    body: [staleNotice(audit, path, redraw), progress, slot, h("p.muted.small.audit-note", note)],
  };
}

/** The first stage that the post's answers lead to, and that has no answer yet. */
function nextQuestion({ stages, given }) {
  const leads = (answer, { parent_position: position }) => answer === position || answer?.[position] === 1;
  const reaches = (stage) => !stage.parent || (leads(given[stage.parent], stage) && reaches(findTask(stage.parent)));
  return stages.map(findTask).find((stage) => stage && given[stage.id] === undefined && reaches(stage));
}

/** Answers must be given under the definitions that are recorded with them. */
function classesHaveChanged(now) {
  const known = (id) => findTask(Number(id))?.classes.map((entry) => [entry.id, entry.definition]);
  return Object.entries(now).some(([id, classes]) => JSON.stringify(classes) !== JSON.stringify(known(id)));
}

function questionCard(card, stage, actions) {
  const choice = (key, { id, name, definition, colour }, act) =>
    button(
      ".audit-choice",
      [h("kbd", key), h("span.grow", h("bdi", name), definition && h("span.muted.small", { dir: "auto" }, definition))],
      act,
      { "data-tick": Boolean(id) && stage.multilabel, style: { "--c": colour ?? "var(--muted)" } },
    );
  const above = (each) => (each.parent ? [...above(findTask(each.parent)), findTask(each.parent).classes[each.parent_position]] : []);
  const text = postText([card.text]);
  text.tabIndex = 0; // A long post scrolls.
  const choices = stage.classes.map((entry, position) => choice(keyOf(stage, position), entry, () => actions.choose(position)));
  const cantTell = choice("C", { name: "Can't tell" }, actions.cantTell);
  const element = h(
    "article.panel.stack.audit-card",
    { "data-post": card.post, "data-task": stage.id, "aria-label": "Post" },
    text,
    postDetails(card),
    card.excluded && h("p.notice", "This post was excluded or filtered out after it was drawn. It still stands for others like it, so it needs an answer."),
    h(".row.wrap.asking", above(stage).map(({ name, colour }) => h("bdi.answered", { style: { "--c": colour } }, name)), h("h2", h("bdi", stage.name), "?"), stage.multilabel && h("span.muted", "Tick all that apply.")),
    stage.multilabel ? [h(".audit-choices", choices), h(".row.wrap", saveButtons(actions), h(".grow"), cantTell)] : h(".audit-choices", choices, cantTell),
  );
  return stage.multilabel ? actions.sheet.show(stage, card, element) : element;
}

function staleNotice(audit, path, redraw) {
  if (!audit.stale.length) return null;
  const names = audit.stale.map((name) => `“${name}”`).join(" and ");
  const keep = async () => {
    const body = h("p", "Do this only if you would give every post the same answer today. The report will say that you did.");
    if (await ask({ title: "Keep the earlier answers?", body, confirm: "Keep them", submit: () => post(`${path}/kept`) })) redraw();
  };
  return h(
    ".notice.row.wrap",
    h("span.grow", `The classes of ${names} have changed since these posts were answered, so they are asked again.`),
    audit.can_keep && button(".compact", "Only the wording changed", keep),
  );
}
