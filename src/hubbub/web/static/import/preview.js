// One file before it is imported: its first rows, and the choices about how to read it.

import { asReply, call, isAbort, latest, post } from "../lib/api.js";
import { zoneNames } from "../lib/choices.js";
import { runJob } from "../lib/dialogs.js";
import { button, field, fill, h, select } from "../lib/dom.js";
import { when, zone } from "../lib/format.js";
import { project } from "../lib/project.js";
import { chosenOrder, DATE_ORDERS, orderChoices } from "./dates.js";

const ROLES = { text: "Text", time: "Time", id: "Id", author: "Author" };
const ENCODINGS = ["utf-8", "windows-1252", "utf-16", "windows-1250", "windows-1251", "mac-roman", "gb18030", "shift_jis"];
const SEPARATORS = { line: "Each line is a post", file: "Each file is a post" };
const KEEP_BOTH = "Where a row disagrees with a post that is here already, keep both, as for a second coder's file. Otherwise the row corrects it.";
const UNCHOSEN = "\n"; // No column has this name.

export function previewPanel({ upload, name, keep_both: goesBeside }, onImported) {
  // They outlast a reload, and the redrawing of the page when another file is imported.
  const choices = JSON.parse(sessionStorage.getItem(`choices ${upload}`)) ?? {};
  const body = h(".stack", h("p.muted", "Looking at the file…"));
  const kind = h("span.muted.grow");
  const problem = h("p.error", { role: "alert" });
  const importButton = button(".primary", "Import", start, { disabled: true });
  const moreBody = h("div");
  const more = h("details", h("summary", "Dates, encoding and sheet"), moreBody);
  const keepBoth = h("input", {
    type: "checkbox",
    checked: JSON.parse(sessionStorage.getItem(`keep both ${upload}`)) ?? goesBeside,
    onchange: () => sessionStorage.setItem(`keep both ${upload}`, keepBoth.checked),
  });
  const newest = latest();
  let found;

  function choose(made) {
    sessionStorage.setItem(`choices ${upload}`, JSON.stringify(Object.assign(choices, made)));
    return look();
  }

  async function look(whole = false) {
    const reply = await post(`uploads/${upload}/preview?whole=${whole}`, choices, newest()).catch(asReply);
    fill(moreBody, moreChoices(choices, choose));
    problem.textContent = reply.error?.message ?? "";
    importButton.disabled = Boolean(reply.error) || reply.questions.length > 0;
    more.open ||= Boolean(reply.error);
    if (reply.error) return void fill(body);
    found = reply;
    kind.textContent = found.kind ?? "";
    const table = found.columns && [found.notes.map((note) => h("p.notice", note)), h(".choice-grid", Object.entries(ROLES).map(roleField)), sample(found)];
    fill(body, found.questions.map(asked), table);
  }

  /** A question about a column is answered by that column's menu, below. */
  function asked({ choice, asks, options }) {
    const answers = {
      day_first: () => DATE_ORDERS.filter(([value]) => options.includes(value)).map(([value, label]) => button("", label, () => choose(orderChoices(value)))),
      separator: () => options.map((value) => button("", SEPARATORS[value], () => choose({ [choice]: value }))),
      sheet: () => menu("Sheet with the posts", options),
      zone: () => menu("Zone of these times", zoneNames().filter((name) => name !== "UTC")),
      encoding: () => menu("Encoding of the file", ENCODINGS),
    };
    const menu = (label, values) => select([["", "Choose…"], ...values], { "aria-label": label, onchange: ({ target }) => choose({ [choice]: target.value || null }) });
    const noTimes = ["day_first", "zone"].includes(choice) && button(".quiet", "Do without times", () => choose({ time: "" }));
    return h(".notice.question", h("p", asks), choice in answers && h(".row.wrap", answers[choice](), noTimes));
  }

  function roleField([role, label]) {
    const isAsked = found.questions.some(({ choice }) => choice === role);
    const isJoined = !isAsked && found.chosen[role] !== found.roles[role];
    const first = [isAsked && [UNCHOSEN, "Choose…"], isJoined && [UNCHOSEN, found.chosen[role]], role !== "text" && ["", "None"]].filter(Boolean);
    const onchange = ({ target }) => choose({ [role]: target.value === UNCHOSEN ? null : target.value });
    return field(label, select([...first, ...found.columns], { value: isAsked || isJoined ? UNCHOSEN : (found.roles[role] ?? ""), onchange }));
  }

  async function start() {
    try {
      onImported(await runJob(`Importing ${name}`, post(`uploads/${upload}/posts?keep_both=${keepBoth.checked}`, choices)), found.label_column);
    } catch (error) {
      if (isAbort(error)) return;
      await look(true); // It may have met a question further down the file.
      if (!found.questions.length) problem.textContent = error.message;
    }
  }

  const discard = async () => (await call("DELETE", `uploads/${upload}`), panel.remove());
  const panel = h(
    "section.panel.stack",
    h(".row.wrap", h("h2", h("bdi", name)), kind, button(".quiet", "Discard", discard), importButton),
    problem,
    body,
    (goesBeside || project.posts > 0) && h("label.row.small", keepBoth, KEEP_BOTH),
    more,
  );
  look();
  return panel;
}

function moreChoices(choices, choose) {
  const typed = (choice) =>
    h("input", { value: choices[choice], placeholder: "Work it out", onchange: ({ target }) => choose({ [choice]: target.value || null }) });
  const order = select([["", "Work it out"], ...DATE_ORDERS], {
    value: chosenOrder(choices),
    onchange: () => choose(orderChoices(order.value)),
  });
  return h(
    ".choice-grid",
    field("Dates", order),
    field("Zone of times without one", select(zoneNames(), { value: choices.zone, onchange: ({ target }) => choose({ zone: target.value }) })),
    field("Encoding", typed("encoding")),
    field("Separator", typed("separator")),
    field("Sheet", typed("sheet")),
  );
}

/** The columns with a role come first, so that they are in sight. */
function sample({ columns, roles, rows, times, questions }) {
  const settled = Object.keys(ROLES).filter((role) => !questions.some(({ choice }) => choice === role));
  const roleOf = (column) => settled.find((role) => roles[role] === column);
  const rank = (column) => (roleOf(column) ? Object.keys(ROLES).indexOf(roleOf(column)) : Infinity);
  const order = columns.map((_, i) => i).sort((a, b) => rank(columns[a]) - rank(columns[b]) || a - b);
  const heading = (i) => h("th", h("bdi", columns[i]), " ", roleOf(columns[i]) && h("span.badge", ROLES[roleOf(columns[i])]));
  const reading = (time) => time !== undefined && h(".muted.small.reading", time ? `${when(time)}, ${zone()}` : "No time");
  const cell = (row, n) => (i) =>
    h(roleOf(columns[i]) === "text" ? "td.text" : "td", h(".clipped", { dir: "auto", title: row[i] }, row[i]), roleOf(columns[i]) === "time" && reading(times[n]));
  const table = h("table.sample", h("thead", h("tr", order.map(heading))), h("tbody", rows.map((row, n) => h("tr", order.map(cell(row, n))))));
  return h(".scrolls", { tabindex: 0, role: "region", "aria-label": "The first rows" }, table);
}
