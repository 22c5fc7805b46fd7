// Starting a task, and changing its name, pool and method.

import { call, changed, get, latest, post, upload } from "../lib/api.js";
import { keyOf } from "../lib/class-keys.js";
import { ask, attempts, chooseFiles, toast } from "../lib/dialogs.js";
import { button, field, fill, h, select } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { languagesDialog } from "../lib/languages.js";
import { go, lineage, project } from "../lib/project.js";
import { outsideChooser } from "./outside.js";
import { speedChooser } from "./speeds.js";

const SENTIMENTS = ["negative", "neutral", "positive"];

/** The fields for a new task. `create()` makes it and goes to teach it. */
function newTaskForm({ where = {}, described, column, kind = "classes", multilabel = false } = {}) {
  const marksTargets = kind === "targets";
  const name = h("input", { required: true, maxlength: 200, placeholder: "e.g. Sentiment", dir: "auto", autofocus: true });
  const rows = h(".stack.tight");
  const several = h("input", { type: "checkbox", checked: multilabel, onchange: numberRows });
  const pool = poolChooser(where, described);
  const newest = latest();
  let takingClasses;
  const isTyped = (row) => [...row.querySelectorAll("input")].some((input) => input.value !== input.defaultValue);

  function addRow(value = "") {
    const className = Object.assign(h("input", { maxlength: 200, size: 22, dir: "auto" }), { defaultValue: value });
    rows.append(h(".row", h("kbd"), className, h("input.grow", { placeholder: "What counts as this? (optional)", dir: "auto" })));
    numberRows();
    return className;
  }

  function numberRows() {
    [...rows.children].forEach(({ children: [key, className, definition] }, position) => {
      key.textContent = keyOf({ multilabel: several.checked }, position);
      className.placeholder = SENTIMENTS[position] ? `e.g. ${SENTIMENTS[position]}` : "";
      className.setAttribute("aria-label", `Class ${position + 1}`);
      definition.setAttribute("aria-label", `Definition ${position + 1}`);
    });
  }

  /** A column's classes take the place of the last column's. Whatever was typed stays. */
  async function takeClasses() {
    asPredictions.hidden = !labels.value;
    name.defaultValue = marksTargets ? "Targets" : labels.value; // Now, or a quick Start is refused.
    const usual = marksTargets ? SENTIMENTS : ["", "", ""];
    const options = newest();
    const { classes, multilabel } = labels.value ? await get("column-classes", { column: labels.value }, options) : { classes: usual };
    several.checked = multilabel ?? several.checked;
    fill(rows, [...rows.children].filter(isTyped));
    const typed = [...rows.children].map((row) => row.querySelector("input").value.trim().toLowerCase());
    classes.filter((each) => !typed.includes(each.toLowerCase())).forEach((each) => addRow(each));
    numberRows();
  }

  async function create() {
    await takingClasses;
    const classes = [...rows.children]
      .map((row) => [...row.querySelectorAll("input")].map((input) => input.value))
      .filter((values) => values.join("").trim())
      .map(([name, definition]) => ({ name, definition }));
    const { id } = await post("tasks", { name: name.value, classes, where: pool.value(), kind, multilabel: several.checked });
    const isOutside = labels.value && predicted.checked;
    const taking = isOutside ? call("PUT", `tasks/${id}/outside`, { columns: labels.value }) : labels.value && importColumn(id, labels.value);
    if (taking) await taking.catch(({ message }) => toast(message)); // The task is made.
    go(`${marksTargets ? "targets" : isOutside ? "audit" : "teach"}/${id}`);
  }

  const labels = select([["", "None"], ...project.columns], { value: column ?? "", onchange: () => (takingClasses = takeClasses()) });
  const predicted = h("input", { type: "checkbox" });
  const asPredictions = h("label.row", predicted, h("span", "They are another model's predictions, such as an LLM's: skip teaching, and audit those"));
  takingClasses = takeClasses();
  const more = h(
    "details",
    { open: Boolean(column) },
    h("summary", "Start from a column of labels or predictions"),
    h(".stack", field("Labels from a column", labels, "If some posts are labelled already, by people or by another model."), asPredictions),
  );
  const classes = h("fieldset", h("legend", "Classes"), rows, button(".quiet.compact", "+ Another class", null, { onclick: () => addRow().focus() }));
  const howMany = h("label.row", several, h("span", "A post can have several classes, or none: tick all that apply"));
  return { body: h(".stack", field("Task name", name), classes, !marksTargets && howMany, pool.element, !marksTargets && more), create };
}

/** The same, filling a page that has no task yet. */
export function firstTask(title, intro, options) {
  const { body, create } = newTaskForm(options);
  const { problem, attempt } = attempts();
  const heading = h("div", h("h1", title), h("p.muted", intro));
  const form = h("form.panel.stack.first-task", { onsubmit: attempt(create) }, heading, body, problem, h("div", h("button.primary", "Start teaching")));
  queueMicrotask(() => form.querySelector("input").focus());
  return form;
}

export function newTaskDialog(options) {
  const { body, create } = newTaskForm(options);
  return ask({ title: "New task", body, confirm: "Start teaching", submit: create, wide: true });
}

export async function taskDialog(task) {
  const name = h("input", { value: task.name, required: true, maxlength: 200, dir: "auto" });
  const pool = poolChooser(task.where, task.filtered, task);
  const method = methodChooser(task.method);
  const speed = task.kind === "classes" && speedChooser(task);
  const labels = select([["", "None"], ...project.columns]);
  const outside = task.kind === "classes" && (await outsideChooser(task));
  const existing = h(
    "details",
    h("summary", "Bring in labels or words"),
    h(
      ".stack",
      field("Add labels from a column", labels, "Your own labels stay, unless you then say otherwise."),
      h("div", button("", "Add words from a file…", () => importWords(task))),
    ),
  );
  const body = h(
    ".stack",
    field("Task name", name),
    pool.element,
    h("div", button("", "Languages that you read…", () => languagesDialog(task))),
    task.kind === "classes" && [speed.element, existing, outside.element, method.element],
  );
  const values = () => ({ name: name.value, where: pool.value(), method: method.value(), accurate: speed && speed.value() });
  const before = values();
  let isRemoved = false;
  async function submit() {
    await call("PATCH", `tasks/${task.id}`, changed(before, values()));
    if (outside) await outside.save();
    if (labels.value) await importColumn(task.id, labels.value);
  }
  async function remove() {
    await call("DELETE", `tasks/${task.id}`);
    isRemoved = true;
    toast(`${task.name} is removed. You can restore it here, with its labels.`);
  }
  await ask({ title: "Task settings", body, submit, others: [{ label: "Remove task", run: remove }] });
  go(isRemoved && "tasks");
}

/** All posts or another task's class, and whether to keep a filter made on the Explore page. */
function poolChooser(where, described, own) {
  const parents = project.tasks.filter((task) => !lineage(task).some(({ id }) => id === own?.id));
  const choices = parents.flatMap((task) => task.classes.map(({ name }) => [task.name, name]));
  const [current, ...unused] = Object.entries(where.classes ?? {}).flatMap(([task, names]) => [names].flat().map((name) => [task, name]));
  const parent = select([["", "All posts"], ...choices.map((pair) => [JSON.stringify(pair), pair.join(" › ")])], {
    value: current ? JSON.stringify(current) : "",
  });
  const keep = h("input", { type: "checkbox", checked: true });
  const element = h(
    ".stack.tight",
    choices.length > 0 && field("Which posts is it about?", parent, unused.length > 0 && `A pool comes from one class, so it is not narrowed to ${unused.map((pair) => pair.join(" › ")).join(" or ")}.`),
    described && h("label.row", keep, h("span", "Only posts where: ", h("bdi", described))),
  );
  const value = () => ({ ...(keep.checked && where), classes: Object.fromEntries(parent.value ? [JSON.parse(parent.value)] : []) });
  return { element, value };
}

/** Hubbub's own model, with the published methods a step further away. */
function methodChooser(current) {
  const isPublished = current !== "default";
  const published = select([["", "None"], ...(isPublished ? [current] : [])], { value: isPublished ? current : "" });
  const load = async () => {
    const others = Object.entries(await get("methods")).filter(([name]) => ![current, "default"].includes(name));
    published.append(...others.map(([name, about]) => h("option", { value: name }, `${about} (${name})`)));
  };
  const hint = "For replicating a paper. For anything else, keep Hubbub's own model.";
  const element = h("details", { open: isPublished }, h("summary", "Use a published method instead"), field("Published method", published, hint));
  element.addEventListener("toggle", load, { once: true });
  return { element, value: () => published.value || "default" };
}

async function importColumn(taskId, column) {
  const take = (replace) => post(`tasks/${taskId}/labels-from-column`, { name: column, replace });
  let { added, kept, note } = await take(false);
  const body = h("p", "The column ", h("bdi", column), ` disagrees with the label on ${counted(kept, "post")}. Replacing can be undone.`);
  const submit = async () => (added += (await take(true)).added);
  if (kept) await ask({ title: "Replace your labels with the column's?", body, confirm: "Replace them", cancel: "Keep mine", submit, danger: true });
  toast(`${counted(added, "label")} taken from ${column}. ${note ?? ""}`);
}

async function importWords(task) {
  const sent = await upload((await chooseFiles())[0]);
  const { added, kept } = await post(`uploads/${sent.upload}/words/${task.id}`);
  toast(`${counted(added, "word")} added to ${task.name}.${kept ? ` Your own class stays for ${counted(kept, "word")}.` : ""}`);
}
