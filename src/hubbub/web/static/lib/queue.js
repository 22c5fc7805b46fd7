// The suggested posts. Those on screen keep their places; the unseen ones behind them are replaced
// after every round, so the next to appear always comes from the latest model.

import { server } from "./api.js";
import { empty, fill, h } from "./dom.js";
import { isSaving } from "./outbox.js";
import { postText } from "./posts.js";
import { findTask } from "./project.js";

/** `drawCard(card)` draws the first of the `onScreen` posts. */
export function postQueue(task, onScreen, drawCard, signal) {
  const element = h(".stack.queue", h(".card.loading", h("p.muted", "Reading the posts…")));
  const answered = new Map(); // Post → the first round that knows its answer. An earlier one may offer it again.
  let cards = [];
  let wanted = []; // Brought back by an undo; their cards come with the next round.
  let holds = 0; // While there are any, the first post may be about to change.
  let rounds = 0;
  let pool = null;
  let exhausted = false; // The last round had no more posts to offer.
  let drawn = "";

  function draw() {
    const [first, ...next] = cards.slice(0, onScreen);
    const now = JSON.stringify([first, next.map(({ post }) => post), !first && [pool, exhausted, server.isSilent]]);
    if (now === drawn) return;
    drawn = now;
    if (!first) return pool === null || fill(element, nothingLeft());
    fill(element, drawCard(first), next.map((card) => h(".upcoming", postText(card.pieces))));
  }

  function nothingLeft() {
    if (!exhausted && server.isSilent) return empty("Waiting for Hubbub", "More posts will come when it answers again.");
    if (!exhausted) return empty("Fetching more posts…", "The model is catching up with your labels.");
    if (pool) return empty("Every post has an answer", "All of this task's posts are labelled, skipped, or with someone else.");
    const parent = task.parent && findTask(task.parent);
    if (!parent) return empty("No posts here", `No post meets this task's filter: ${task.pool}.`);
    const teach = h("a.button.primary", { href: `#/teach/${parent.id}` }, `Teach ${parent.name}`);
    return empty("No posts here yet", `This task is about the posts where ${task.pool}, and so far there are none.`, teach);
  }

  server.addEventListener("change", draw, { signal });
  return {
    element,

    /** The post that a key would answer. There is none while another is on its way back. */
    first: () => (holds || wanted.length ? undefined : cards[0]),

    /** Returns the function that ends the hold. */
    hold() {
      holds += 1;
      return () => (holds -= 1);
    },

    isRunningLow: () => pool !== null && cards.length <= onScreen,

    /** Returns its card, if it was in the queue. */
    removeAndShowNext(post) {
      const dropped = cards.find((card) => card.post === post);
      answered.set(post, Infinity); // No round knows yet.
      cards = cards.filter((card) => card !== dropped);
      wanted = wanted.filter((other) => other !== post);
      if (dropped) draw();
      return dropped;
    },

    /** With no `card`, it comes with the next round. */
    bringBack(post, card) {
      answered.delete(post);
      if (!card) return wanted.unshift(post);
      cards = [card, ...cards.filter((other) => other.post !== post)];
      draw();
    },

    /** Gives the `posts` on screen. If nothing is unsent, that round knows every answer. */
    beginRound() {
      rounds += 1;
      if (!isSaving()) for (const [post, since] of answered) answered.set(post, Math.min(since, rounds));
      const back = [...wanted];
      return { back, posts: [...new Set([...back, ...cards.slice(0, onScreen).map(({ post }) => post)])] };
    },

    /** A post that the round was asked about, and left out, has been erased. */
    refill(round, { back, posts }) {
      const latest = new Map([...round.showing, ...round.fresh].map((card) => [card.post, card]));
      const staying = cards.slice(0, onScreen).map((card) => (posts.includes(card.post) ? latest.get(card.post) : card));
      const all = [...back.map((post) => latest.get(post)), ...staying, ...round.fresh].filter(Boolean);
      const unanswered = all.filter(({ post }) => !(answered.get(post) > rounds));
      cards = [...new Map(unanswered.map((card) => [card.post, card])).values()];
      wanted = wanted.filter((post) => !back.includes(post));
      pool = round.pool;
      exhausted = !round.fresh.length;
      draw();
    },
  };
}
