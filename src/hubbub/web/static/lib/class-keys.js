// The keys that choose a class: its number, or in a multi-label task one key, and then Enter.

import { isShortcut, onKeys, onNumbers, pressedDigit } from "./keys.js";

// One key each, since 1 and then 2 must not mean 12. The letters are those that no page uses.
const KEYS = [..."1234567890ABDEFGHIJKLMOPQTVYZ"];

/** The key that chooses the class at this position. */
export const keyOf = (task, position) => (task.multilabel ? (KEYS[position] ?? "·") : position + 1);

/** Calls `choose` with a position when a class's key is pressed. `asking()` gives the task. */
export function onClassKeys(asking, choose, signal, within = null) {
  const listener = (event) => {
    const position = KEYS.indexOf(pressedDigit(event) || event.key?.toUpperCase());
    if (!isPlain(event, within) || !asking()?.multilabel || !asking().classes[position]) return;
    event.preventDefault();
    choose(position);
  };
  // Before `onNumbers`, whose answer may bring a multi-label question that this key was not for.
  addEventListener("keydown", listener, { signal, capture: true });
  onNumbers(() => (asking()?.multilabel ? 0 : (asking()?.classes?.length ?? 0)), choose, signal, within);
}

/** `current()` gives `save` and `none` for the post on show, if it takes ticks. */
export function onSaveKeys(current, signal) {
  const listener = (event) => {
    const isTaken = event.target.closest?.("a, button:not([data-tick]), summary");
    if (event.key !== "Enter" || isTaken || !isPlain(event, null) || !current()) return;
    event.preventDefault();
    current().save();
  };
  document.addEventListener("keydown", listener, { signal });
  onKeys({ n: () => current()?.none?.() }, signal);
}

const isPlain = (event, within) => !event.repeat && !event.ctrlKey && !event.metaKey && isShortcut(event, within);
