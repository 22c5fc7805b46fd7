// One post on the Teach page: its words coloured by their pull, and the buttons that label it.

import { keyOf } from "../lib/class-keys.js";
import { button, h } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { postDetails, postText, selectedWords } from "../lib/posts.js";
import { saveButtons } from "../lib/ticks.js";
import { wordDialog } from "./word.js";

const FAINTEST = 0.25; // Of the strongest pull in the post; weaker words aren't coloured.
const MOST_COLOURED = 6; // Any more, and none stands out.

const signed = (value) => `${value < -0.05 ? "−" : "+"}${Math.abs(value).toFixed(1)}`;

/** What a class's button says: its key, its name, and the start of its definition. */
export function classLabel({ name, definition }, position, key = position + 1) {
  return [h("kbd", key), h("bdi.clipped", name), definition && h("span.definition", { dir: "auto" }, definition)];
}

export function choiceGrid({ classes }, buttons) {
  const longest = Math.max(...classes.map(({ name }) => name.length));
  return h(classes.some(({ definition }) => definition) ? ".choices.defined" : ".choices", { style: { "--longest": longest } }, buttons);
}

export function postCard(task, card, actions, answer, ...extras) {
  const { why, probabilities } = card;
  const choice = (entry, position) =>
    button(
      ".choice",
      [...classLabel(entry, position, keyOf(task, position)), h("span.number.muted", probabilities && percent(probabilities[position]))],
      () => actions.label(position),
      {
        title: entry.definition,
        "data-tick": task.multilabel,
        "aria-pressed": card.label === entry.id && "true",
        style: { "--c": entry.colour, "--p": `${100 * (probabilities?.[position] ?? 0)}%` },
      },
    );
  const text = markedText(task, card);
  text.addEventListener("click", (event) => {
    const phrase = selectedPhrase(text) || event.target.closest(".word")?.textContent;
    if (phrase) wordDialog(task, phrase, answer);
  });
  text.tabIndex = 0; // A long post scrolls.
  const element = h(
    "article.card",
    { "data-post": card.post, "aria-label": "Post" },
    text,
    h(".row.wrap", h(".grow", postDetails(card)), extras),
    choiceGrid(task, task.classes.map(choice)),
    task.multilabel && h(".row.wrap", saveButtons(actions), unasked(task, card)),
    h(
      ".row.wrap.card-foot",
      h(".grow.reasons", why && reasons(task, why)),
      task.parent && button(".quiet.compact", [h("kbd", "X"), "Doesn't belong here"], actions.sendBack),
      !card.label && button(".quiet.compact", [h("kbd", "S"), "Skip"], actions.skip),
    ),
  );
  return task.multilabel ? actions.sheet.show(task, card, element) : element;
}

function unasked({ classes }, { label }) {
  const names = classes.filter((_, position) => label?.[position] === -1).map(({ name }) => name);
  return names.length > 0 && h("span.muted.small", "Not yet answered for ", h("bdi", names.join(", ")));
}

function markedText(task, { pieces, why }) {
  const pulls = pieces.map((piece) => Math.abs(piece.pull ?? 0)).sort((a, b) => b - a);
  const strongest = Math.max(0.5, pulls[0]);
  const least = Math.max(FAINTEST * strongest, pulls[MOST_COLOURED - 1] ?? 0);
  return postText(pieces, (word, { pull, toward: position }) => {
    const strength = Math.abs(pull) / strongest;
    if (!why || Math.abs(pull) < least) return;
    const toward = task.classes[position];
    word.classList.add(pull > 0 ? "for" : "against");
    word.style.setProperty("--c", toward.colour);
    word.style.setProperty("--strength", `${Math.round(8 + 24 * strength)}%`);
    word.title = `${Math.abs(pull).toFixed(1)} toward ${toward.name}`;
  });
}

/** The terms add up to the lead, which is the log of the odds between the two classes. */
function reasons(task, { first, second, lead, words, others, start }) {
  const term = (name, value) => h("span.term", name, " ", h("span.number", signed(value)));
  const title = `The likeliest class's ${second === null ? "score" : "lead over the next"}, in log odds, and what it is made of. The baseline is where every post starts.`;
  const quoted = (position) => ["“", h("bdi", task.classes[position].name), "”"];
  return h(
    "p.why.muted.small",
    { title },
    second === null ? [lead > 0 ? "Why " : "Why not ", quoted(first)] : ["Why ", quoted(first), " and not ", quoted(second)],
    [" (", h("span.number", signed(lead)), "): "],
    words.map(([word, pull]) => [term(h("bdi.said", word), pull), " "]),
    term("other words", others),
    " ",
    term("baseline", start),
  );
}

/** The text selected in a post, widened to whole words. */
function selectedPhrase(text) {
  const words = selectedWords(text);
  if (!words.length) return "";
  const range = new Range();
  range.setStartBefore(words[0]);
  range.setEndAfter(words.at(-1));
  return range.toString();
}
