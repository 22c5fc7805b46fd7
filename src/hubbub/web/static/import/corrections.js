// Correcting what was imported: other choices about a file, and more columns for its posts.

import { call, post, upload } from "../lib/api.js";
import { zoneNames } from "../lib/choices.js";
import { ask, chooseFiles, runJob, withProgress } from "../lib/dialogs.js";
import { field, h, select } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { chosenOrder, DATE_ORDERS, orderChoices } from "./dates.js";

const ROLES = { text: "Text", time: "Time", id: "Id", author: "Author" };

/** Each resolves to a title and lines that say what changed, or to null. */
export async function changeDialog({ file, name, columns, available, choices }) {
  const role = (key) => select([...(key === "text" ? [] : [["", "None"]]), ...new Set([columns[key], ...available].filter(Boolean))], { value: columns[key] ?? "" });
  const roles = Object.keys(ROLES).map((key) => [key, role(key)]);
  const zone = select([...new Set([...zoneNames(), choices.zone ?? "UTC"])], { value: choices.zone ?? "UTC" });
  const order = select([["", "Work it out"], ...DATE_ORDERS], { value: chosenOrder(choices) });
  let news = null;

  async function submit() {
    const chosen = { ...Object.fromEntries(roles.map(([key, { value }]) => [key, value])), zone: zone.value, ...orderChoices(order.value) };
    const lines = await runJob(`Reading ${name} again`, post(`imports/${file}`, chosen));
    news = { title: lines.length ? `Changed how ${name} is read` : "Nothing changed", lines };
  }

  const fields = [...roles.map(([key, control]) => field(ROLES[key], control)), field("Time zone", zone, "For times that name none"), field("Dates", order)];
  const body = h(".stack", h("p.muted", "Its posts keep their labels. The file itself isn't needed."), h(".choice-grid", fields));
  await ask({ title: `How to read ${name}`, body, submit, wide: true });
  return news;
}

export async function columnsDialog() {
  const [file] = await chooseFiles();
  const sent = await withProgress(`Sending ${file.name}`, (progress, cancelled) => upload(file, progress, cancelled));
  try {
    return await chooseColumns(sent, await post(`uploads/${sent.upload}/column-choices`));
  } finally {
    await call("DELETE", `uploads/${sent.upload}`);
  }
}

async function chooseColumns({ upload: key, name }, { columns, id, fixed, existing }) {
  const on = select(columns, { value: id ?? columns[0], onchange: hideKey });
  const offered = columns.filter((column) => !fixed.includes(column));
  const boxes = offered.map((column) => h("input", { type: "checkbox", value: column, checked: true }));
  const tick = (box) => h("label.row", box, h("bdi.clipped", { title: box.value }, box.value), existing.includes(box.value) && h("span.badge.warning", "updates yours"));
  const list = h(".ticks", boxes.map(tick));
  let news = null;

  function hideKey() {
    for (const box of boxes) box.parentElement.hidden = box.value === on.value;
  }

  async function submit() {
    const chosen = boxes.filter((box) => box.checked && box.value !== on.value).map((box) => box.value);
    if (!chosen.length) throw new Error("Tick a column to add.");
    const { matched, read, lines } = await runJob("Adding the columns", post(`uploads/${key}/columns`, { on: on.value, columns: chosen }));
    news = { title: `${count(matched)} of ${counted(read, "row")} in ${name} matched a post`, lines };
  }

  hideKey();
  const matching = field("Each row names its post by", on, "Matched with the posts' column of the same name, or else with their ids.");
  await ask({ title: `Add columns from ${name}`, body: h(".stack", matching, h("h3", "Columns to add"), list), confirm: "Add", submit });
  return news;
}
