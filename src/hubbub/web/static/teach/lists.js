// The left side of the Teach page: the queue, or a list of posts found, labelled or doubted.

import { remember } from "../lib/address.js";
import { asReply, latest } from "../lib/api.js";
import { button, empty, fill, h, select, tabs } from "../lib/dom.js";
import { counted, percent } from "../lib/format.js";
import { isPointing, onKeys } from "../lib/keys.js";
import { fetchList } from "../lib/lists.js";
import { tickSheet } from "../lib/ticks.js";
import { postActions } from "../lib/rounds.js";
import { postCard } from "./card.js";

const TABS = { suggested: "Suggested", labelled: "Labelled", doubts: "Look wrong" };
const NONE_FOUND = {
  search: ["Nothing found", 'Try fewer words, a OR b, or a prefix such as delay*.'],
  labelled: ["Nothing here yet", "Posts that you label or skip appear here, to check and correct."],
  doubts: ["No label looks wrong", "Labels that the rest of your labels disagree with appear here."],
  disagreements: ["The two models agree", "Posts on which Hubbub's model differs from the outside one appear here."],
};
const TYPING_MILLISECONDS = 180;

export function postLists(task, answer, queue, state, signal) {
  const list = h(".stack.listed");
  const body = h(".dims", queue);
  const offered = { ...TABS, ...(task.outside && { disagreements: "Models disagree" }) };
  const views = tabs("Which posts", offered, "suggested", open);
  const box = h("input.grow", { type: "search", placeholder: "Search the posts  /", "aria-label": "Search the posts", dir: "auto" });
  const only = select([["", "Every class"], ...task.classes.map(({ id, name }) => [id, name]), ["skipped", "Skipped"]], {
    onchange: () => (only.blur(), open("labelled")), // Or the number keys would be the menu's.
    value: state.only ?? "",
    "aria-label": "Class",
  });
  const newest = latest(signal);
  let sheet; // Each list starts from the labels as they are saved.
  let view = "suggested";
  let cards = [];
  let active = 0;
  let typing;

  function open(name) {
    clearTimeout(typing);
    view = name;
    if (name !== "search") box.value = "";
    views.press(name);
    remember({ view: name !== "suggested" && name, search: box.value, only: name === "labelled" && only.value });
    if (name !== "suggested") return load();
    newest(); // Drops any list that is on its way.
    body.ariaBusy = null;
    if (!queue.isConnected) fill(body, queue);
  }

  /** Another list. Until it is here, the keys do nothing: they would label what it replaces. */
  function load() {
    body.ariaBusy = "true";
    return fetchCards([], 1, () => 0);
  }

  /** Adds to the `kept` cards until there are `wanted`. `place(cards)` says which is then active. */
  async function fetchCards(kept, wanted, place) {
    const path = `tasks/${task.id}/${view}?${new URLSearchParams({ query: box.value, ...(only.value && { only: only.value }) })}`;
    const { posts = [], total, more, hint, error } = await fetchList(path, kept, wanted, newest()).catch(asReply);
    [active, cards, sheet] = [Math.max(0, place(posts)), posts, tickSheet()];
    body.ariaBusy = null;
    if (error) return fill(body, h("p.error", { role: "alert" }, error.message));
    fill(list, cards.map(drawCard));
    const tally = h("p.muted.grow", { role: "status" }, counted(total, "post"), cards.length > 1 && ` · ↑ ↓ to move, numbers to ${task.multilabel ? "tick, Enter to save" : "label"}`);
    const showMore = more && button("", "Show more", () => body.ariaBusy || fetchCards(cards, 1, () => active));
    fill(body, h(".stack", h(".row", tally, view === "labelled" && only), hint && h("p.notice", hint), cards.length ? list : empty(...NONE_FOUND[view]), showMore));
  }

  /** After an undo or a redo: go back to its post, and show the labels as they now are. */
  function revised({ post }) {
    if (view === "suggested" || body.ariaBusy) return;
    const index = cards.findIndex((card) => card.post === post);
    if (index >= 0) moveTo(index);
    else body.ariaBusy = "true"; // The next key is for a post that is not here yet.
    fetchCards([], cards.length, (fresh) => {
      const place = (wanted) => fresh.findIndex((card) => card.post === wanted);
      return index < 0 && place(post) >= 0 ? place(post) : place(cards[active]?.post);
    });
  }

  function actionsFor(index) {
    return postActions(task, sheet, () => cards[index], (body) => {
      const card = cards[index];
      if (!card) return;
      if (body.action === "skip" && card.label) return moveTo(index + 1); // Its label stays.
      answer({ ...body, post: card.post, queue: view });
      const label = body.action !== "label" ? null : task.multilabel ? sheet.marks(task, card) : body.label;
      sheet.forget(task, card);
      Object.assign(card, { label, skipped: body.action === "skip", sentBack: body.action === "send back", who: null, doubt: null });
      list.children[index].replaceWith(drawCard(card, index));
      moveTo(index + 1);
    });
  }

  function drawCard(card, index) {
    const note = (text) => h("span.badge", text);
    const clear = () => {
      answer({ action: "clear", post: card.post, queue: view });
      sheet.forget(task, card);
      element.replaceWith(drawCard(Object.assign(card, { label: null, skipped: false, who: null }), index));
    };
    const element = postCard(
      task,
      card,
      actionsFor(index),
      answer,
      card.doubt && h("span.badge.warning", `Without this label, the model says ${[card.doubt.likelier].flat().join(", ") || "none of these"} (${percent(card.doubt.probability)})`),
      card.disagreement && h("span.badge.warning", h("bdi", task.outside), " says ", h("bdi", card.disagreement.outside), "; Hubbub says ", h("bdi", card.disagreement.own)),
      card.skipped && note("skipped"),
      task.multilabel && card.label?.every((mark) => mark === 0) && note("none of these"),
      card.sentBack && note("sent back"),
      card.who && h("bdi.muted.small", `by ${card.who}`),
      Boolean(card.label || card.skipped) && button(".quiet.compact", "Clear", clear),
    );
    element.classList.toggle("active", index === active);
    // Enter must save the card that was just ticked.
    element.addEventListener("click", ({ target }) => target.closest("[data-tick]") && moveTo(index));
    return element;
  }

  function moveTo(index) {
    if (view === "suggested" || !cards.length) return;
    active = Math.max(0, Math.min(index, cards.length - 1));
    [...list.children].forEach((element, i) => element.classList.toggle("active", i === active));
    // After a click, scrolling would move the list under the pointer.
    if (!isPointing()) list.children[active].scrollIntoView({ block: "nearest" });
  }

  function search(query) {
    box.value = query;
    open(query.trim() ? "search" : "suggested");
  }

  box.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => search(box.value), TYPING_MILLISECONDS);
  });
  box.addEventListener("keydown", ({ key, isComposing }) => {
    if (isComposing || !["Enter", "Escape"].includes(key)) return;
    search(key === "Enter" ? box.value : "");
    box.blur();
  });
  onKeys({ escape: () => open("suggested") }, signal);
  document.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || view === "suggested" || body.ariaBusy || event.target.closest("select, dialog, .columns")) return;
    event.preventDefault();
    moveTo(active + step);
  }, { signal });

  if (only.selectedIndex < 0) only.value = ""; // The address names a class that has gone.
  if (state.search) search(state.search);
  else if (Object.hasOwn(offered, state.view)) open(state.view);
  return {
    element: h("section.stack", { "aria-label": "Posts" }, h(".row.wrap", box, views.element), body),
    /** For the keys: none at all while a list is on its way, and null while the queue is on show. */
    actions: () => (body.ariaBusy ? {} : view === "suggested" ? null : actionsFor(active)),
    revised,
    focusSearch: () => box.select(),
    search,
  };
}
