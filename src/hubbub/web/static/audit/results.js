// What a finished audit shows, and the ways to go on from it.

import { post } from "../lib/api.js";
import { runJob, toast } from "../lib/dialogs.js";
import { button, h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { figuresTable } from "../lib/table.js";
import { undoControls } from "../lib/undo.js";
import { codersPanel } from "./coders.js";
import { confusionPanel } from "./confusion.js";
import { drawForm } from "./draw.js";

export function results(view, audit) {
  const { task, signal, redraw, trail } = view;
  const path = `tasks/${task.id}/audit`;

  async function undo() {
    const kind = audit.undoable;
    if (!kind) return toast("There is nothing of yours to undo here. An answer that two coders have given stays: settle the post instead.");
    audit.undoable = null;
    const reply = await trail.undo();
    if (reply?.post === null) toast("This tab has nothing more to undo.");
    else if (reply) toast(kind === "settle" ? "Took back your last settlement." : "Took back your last answer.");
    redraw({ first: reply?.post, isSettling: kind === "settle" });
  }

  async function redo() {
    controls.allow({ can_redo: false });
    await trail.redo();
    redraw({ isSettling: view.isSettling });
  }

  async function download() {
    await runJob("Writing the file", post(`${path}/export`));
    if (audit.withheld) toast(`The file leaves out ${counted(audit.withheld, "post")} that you have not labelled as second coder.`);
  }

  const controls = undoControls({ undo, redo }, signal);
  controls.allow({ can_undo: true, can_redo: trail.canRedo() }); // With nothing to undo, it says why.
  const widest = Math.max(0, ...audit.shares.map(({ low, high }) => (high - low) / 2));
  const next = audit.unaudited ? 0.05 : [0.1, 0.07, 0.05, 0.04, 0.03, 0.02].find((margin) => margin < 0.9 * widest) ?? 0.01;
  return {
    head: [
      h("span.muted.standing", audit.badge),
      controls.element,
      button("", "Download the answers", download),
      h("a.button.primary", { href: `#/report/${task.id}` }, "Go to the report"),
    ],
    body: [
      audit.notices.map((text) => h("p.notice", text)),
      figuresPanel(task, audit),
      audit.confusion && confusionPanel(view, audit),
      h(
        "section.panel.stack",
        h("div", h("h2", "Narrow the intervals"), h("p.muted", `The widest margin now is ±${(100 * widest).toFixed(1)} points. Fix a batch's size first, and label it all.${audit.unaudited ? " Unaudited posts are sampled first." : ""}`)),
        drawForm(view, audit.columns, { size: 100, margin: next, topUp: true }),
      ),
      codersPanel(view, audit),
    ],
  };
}

function figuresPanel(task, audit) {
  const { shares, accuracy, own_accuracy: own } = audit;
  const rows = shares.map((share, position) => {
    const dot = h("span.dot", { style: { "--c": task.classes[position]?.colour ?? "#b4bac6" } });
    const scores = accuracy ? (accuracy[position] ?? ["", "", ""]) : [];
    return [h("span.row", dot, h("bdi", share.class)), h("b", share.text), ...scores, ...(own ? [h("span.muted", own[position]?.[2])] : [])];
  });
  const measured = [
    "Precision: of the posts that the model puts in a class, how many belong there. Recall: of those that belong, how many it finds",
    task.parent ? ", counting any that an earlier stage rejects as missed. " : ". ",
  ];
  return h(
    "section.panel.stack",
    h("div", h("h2", "Shares and accuracy"), h("p.muted", shares.length ? `${audit.out_of}. In brackets: 95% intervals.` : "No post is in this task's pool.")),
    figuresTable(["Class", "Share", ...(accuracy ? ["Precision", "Recall", "F1"] : []), ...(own ? ["F1 of Hubbub's own"] : [])], rows),
    h("p.muted.small", accuracy && measured, audit.accuracy_caption),
    accuracy && audit.taught_since && h("p.notice", "The model has changed since. The shares still hold. Only posts drawn from now on can measure today's model, so that takes a batch of a hundred or more."),
  );
}
