// Answers in a multi-label task: the classes that are ticked, until they are saved.

import { button, h } from "./dom.js";

/** For the server: whether each class on show is ticked, by its id. */
export const ticksById = (task, marks) => Object.fromEntries(task.classes.map(({ id }, position) => [id, marks[position] === 1]));

/** Ticks that are not saved yet. They outlast a redrawing of their post. */
export function tickSheet() {
  const drafts = new Map();
  const keyFor = (task, card) => `${task.id} ${card.post}`;
  const marks = (task, card) => drafts.get(keyFor(task, card)) ?? task.classes.map((_, position) => Number(card.label?.[position] === 1));

  function show(task, card, element = document.querySelector(`[data-post="${card.post}"]`)) {
    const own = marks(task, card);
    element?.querySelectorAll("[data-tick]").forEach((choice, position) => (choice.ariaPressed = String(own[position] === 1)));
    element?.querySelector(".save-ticks span").replaceChildren(own.includes(1) ? "Save" : "None of these");
    element?.querySelector(".no-ticks").toggleAttribute("hidden", !own.includes(1));
    return element;
  }

  function set(task, card, own) {
    drafts.set(keyFor(task, card), own);
    show(task, card);
  }

  return {
    marks,
    show,
    toggle: (task, card, position) => set(task, card, marks(task, card).map((mark, at) => (at === position ? 1 - mark : mark))),
    clear: (task, card) => set(task, card, task.classes.map(() => 0)),
    forget: (task, card) => drafts.delete(keyFor(task, card)),
  };
}

/** `actions` has `save()` and `none()`. A sheet's `show` words the first. */
export function saveButtons({ save, none }) {
  return [button(".primary.save-ticks", [h("kbd", "Enter"), h("span")], save), button(".quiet.no-ticks", [h("kbd", "N"), "None of these"], none)];
}
