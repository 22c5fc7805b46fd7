// A regression of one class on the posts' columns. It stays folded until it is wanted.

import { button, field, h, select } from "../lib/dom.js";
import { project } from "../lib/project.js";
import { figureIn } from "./figure.js";

const inFormula = (name) => (/^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) ? name : `\`${name}\``);

/** `remember` is given `chosen` anew. `fitted()` is the model on show, if any. */
export function regressionPanel(task, call, signal, { columns }, chosen, remember) {
  const ofTime = project.has_times ? ["hour", "weekday", "days"] : [];
  const names = task.classes.map(({ name }) => name);
  const outcome = select(names, { value: names.find((name) => name === chosen.outcome), dir: "auto" });
  const terms = h("input", { value: chosen.terms, required: true, maxlength: 500, spellcheck: "false", placeholder: `e.g. ${[...columns.slice(-1), ...ofTime.slice(0, 1)].map(inFormula).join(" + ")}` });
  const family = select([["logistic", "Logistic"], ["linear", "Linear"]], { value: chosen.family });
  const clusters = [...new Set([...(project.has_authors ? ["author"] : []), "text", ...(project.has_times ? ["day"] : []), ...columns])];
  const cluster = select([["", "Nothing"], ...clusters], { value: clusters.find((name) => name === chosen.cluster) });
  const add = (name) => (terms.value = [terms.value.trim(), inFormula(name)].filter(Boolean).join(" + "));
  const chips = [...new Set([...columns, ...ofTime])].map((name) => button(".quiet.compact", h("bdi", name), () => add(name), { "aria-label": `Add ${name}` }));
  let model = null;

  function submit(event) {
    event?.preventDefault();
    remember({ outcome: outcome.value, terms: terms.value, family: family.value, cluster: cluster.value });
    model = { formula: `\`${outcome.value}\` ~ ${terms.value}`, family: family.value, cluster: cluster.value || null };
    return figure.load();
  }

  const form = h(
    "form.stack.tight",
    { onsubmit: submit },
    h(".formula", field("Class", outcome), h(".grow", field("Depends on", terms)), field("Model", family), field("Cluster errors by", cluster), h("button.primary", "Fit")),
    h(".row.wrap.terms", h("span.muted.small", "Add:"), chips),
  );
  const summary = h("summary", h("h2", "Regression"), h("span.muted", "What goes with a class, other things being equal?"));
  const element = h("details.panel.folded", { open: Boolean(chosen.terms), "aria-label": "Regression" }, summary, form);
  const figure = figureIn(element, "regression", call, signal, { asked: () => model && { model } });
  return { element, load: () => (model || !chosen.terms ? figure.load() : submit()), fitted: () => figure.shown()?.model };
}
