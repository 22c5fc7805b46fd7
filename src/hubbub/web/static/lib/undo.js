// The Undo and Redo buttons, with their keys, for any page that takes answers.

import { toast } from "./dialogs.js";
import { button, h } from "./dom.js";
import { count } from "./format.js";
import { onKeys } from "./keys.js";

/** Both start disabled: call `allow({can_undo, can_redo})`, with either or both. */
export function undoControls({ undo, redo }, signal) {
  // Every click counts, so they have `onclick`.
  const control = (key, label, onclick) => button("", [h("kbd", key), label], null, { onclick, disabled: true });
  const [back, forward] = [control("U", "Undo", undo), control("R", "Redo", redo)];
  const press = (element) => () => element.click(); // Which a disabled one ignores.
  onKeys({ u: press(back), "ctrl+z": press(back), r: press(forward), "ctrl+shift+z": press(forward), "ctrl+y": press(forward) }, signal);
  return {
    element: h(".row", back, forward),
    allow({ can_undo = !back.disabled, can_redo = !forward.disabled }) {
      [back.disabled, forward.disabled] = [!can_undo, !can_redo];
    },
  };
}

/**
 * The same for a queue of posts: an undo brings its post back. `save(body)` posts the step.
 * `onRevised({post, word})` is called at once if this page gave the answer, else when it is known.
 */
export function undoHistory(task, queue, { save, refresh, onRevised }, signal) {
  const controls = undoControls({ undo, redo }, signal);
  const given = []; // This page's answers, oldest first: {request, post, word, card}.
  let undone = []; // Likewise, with the request that undid each.

  function add(answer) {
    given.push(answer);
    undone = [];
    controls.allow({ can_undo: true, can_redo: false });
  }

  /** The post is back before the reply, because the very next key is meant for it. */
  async function undo() {
    const own = given.pop();
    const { request, reply } = save({ action: "undo", of: own?.request });
    controls.allow({ can_redo: true });
    if (own) undone.push({ ...own, request });
    if (own?.card) queue.bringBack(own.post, own.card);
    await follow("Took back", reply, own, ({ post, action }) => action !== "clear" && queue.bringBack(post));
  }

  async function redo() {
    const own = undone.pop();
    const { request, reply } = save({ action: "redo", of: own?.request });
    controls.allow({ can_undo: true });
    if (own) given.push({ ...own, request });
    if (own?.card) queue.removeAndShowNext(own.post);
    await follow("Restored", reply, own, ({ post, action }) => action !== "clear" && queue.removeAndShowNext(post));
  }

  /** Only the reply says which post an earlier visit's answer was about, so until then keys wait. */
  async function follow(verb, replying, own, move) {
    if (own) onRevised(own);
    const release = own ? null : queue.hold();
    const { labels: [label] = [], count: size } = (await replying) ?? {};
    const isOne = label && (size === 1 || label.task !== task.id); // Sending back takes two labels.
    if (label) toast(`${verb} ${isOne ? `your answer on ${label.word ? `“${label.word}”` : "a post"}` : `${count(size)} labels`}.`);
    if (own) return;
    if (isOne && !label.word) move(label);
    release();
    if (label) onRevised(label);
    await refresh();
  }

  return { ...controls, add };
}
