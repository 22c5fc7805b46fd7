// The Import page: drop in files, confirm how to read each one, and see what became of its rows.

import { call, get, isAbort, post, upload } from "../lib/api.js";
import { chooseFiles, runJob, toast, withProgress } from "../lib/dialogs.js";
import { button, fill, h, styles } from "../lib/dom.js";
import { count, counted, when } from "../lib/format.js";
import { go, project } from "../lib/project.js";
import { newTaskDialog } from "../tasks/task-form.js";
import { changeDialog, columnsDialog } from "./corrections.js";
import { previewPanel } from "./preview.js";

let lastNews = null; // Makes a panel on what was just done, once the page has been drawn again.

export async function show(root, { signal }) {
  const [{ imports, waiting, started }] = await Promise.all([get("imports", null, { signal }), styles("import/import.css")]);
  const previews = h(".stack", waiting.map(preview));
  const news = lastNews;
  lastNews = null;

  async function add(files) {
    for (const file of files) {
      const sent = await withProgress(`Sending ${file.name}`, (progress, cancelled) => upload(file, progress, cancelled, files.length));
      previews.append(preview(sent));
    }
    previews.lastChild?.scrollIntoView({ block: "nearest" });
  }

  const formats = "CSV, Excel, JSON, Parquet, text or zip, and exports from X, Bluesky, Mastodon, Reddit, YouTube, TikTok, Instagram, Telegram, WhatsApp, doccano, Label Studio and more";
  const zone = h(
    ".drop-zone",
    h("h2", "Drop files of posts here"),
    h("p.muted", formats),
    button(".primary", "Choose files", async () => add(await chooseFiles(true))),
  );
  const dragging = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") add([...event.dataTransfer.files]);
  };
  for (const type of ["dragover", "dragleave", "drop"]) document.addEventListener(type, dragging, { signal });

  const more = project.posts > 0 && [
    button(".quiet", "Add columns…", async () => tell(await columnsDialog()), { title: "From a file that names each post by its id" }),
    button(".quiet", "Import exported labels…", importLabels),
  ];
  fill(root, h(".stack.narrow", h(".row.wrap", h("h1.grow", "Import"), more), news?.(), previews, zone, imports.length > 0 && history(imports)));
  if (started.length && !document.querySelector("dialog[open]")) follow(started[0]);
}

/** An import that began before this page was loaded. */
async function follow(sent) {
  try {
    await imported(sent, await runJob(`Importing ${sent.name}`, sent));
  } catch (error) {
    if (!isAbort(error)) toast(error.message);
    if (error.status !== 0) go();
  }
}

async function imported({ upload: key }, report) {
  await call("DELETE", `uploads/${key}`);
  lastNews = () => whatNext(report);
  go();
}

function tell(news) {
  if (!news) return;
  lastNews = () => h("section.panel.stack", { role: "status" }, h("h2", h("bdi", news.title)), bullets(news.lines));
  go();
}

const bullets = (lines) => lines.length > 0 && h("ul.remarks", lines.map((text) => h("li", text)));

const preview = (sent) => previewPanel(sent, (report) => imported(sent, report));

function whatNext({ name, added, repeated, erased, rejected, notes, changes, drift, label_column: labelColumn }) {
  const were = (n, what) => n && `${count(n)} ${n === 1 ? "was" : "were"} ${what}`;
  const others = [were(repeated, "here already"), were(erased, "erased before"), were(rejected, "rejected (see below)")];
  const useLabels = () => newTaskDialog({ column: labelColumn });
  return h(
    "section.panel.stack",
    { role: "status" },
    h("h2", `Added ${counted(added, "post")} from `, h("bdi", name), others.filter(Boolean).map((text) => `; ${text}`)),
    bullets([...changes, ...notes]),
    drift.map((message) => h("p.notice", message)),
    h(
      ".row.wrap",
      h("a.button.primary", { href: "#/teach" }, project.tasks.length ? "Go on teaching" : "Teach a classifier"),
      h("a.button", { href: "#/explore" }, "Explore the posts"),
      labelColumn && (added > 0 || changes.length > 0) && button("", `Start a task from the labels in “${labelColumn}”`, useLabels),
    ),
  );
}

function history(imports) {
  const numbers = { read: "Read", added: "Kept", repeated: "Already here", rejected: "Rejected" };
  const row = (report) => {
    const details = [...report.rejections.map(([line, reason]) => `Line ${count(line)}: ${reason}`), ...report.notes, ...report.changes];
    if (report.erased) details.push(`${counted(report.erased, "row")} stayed erased`);
    const list = h("details.small", h("summary", counted(details.length, "note")), h("ul", details.map((text) => h("li", text))));
    return h(
      "tr",
      h("td", h("bdi", report.name), " ", report.excluded && h("span.badge.warning", "excluded"), report.added > 0 && reading(report), details.length > 0 && list),
      Object.keys(numbers).map((key) => h("td.number", count(report[key]))),
      h("td.number.muted", when(report.at)),
      h("td", report.added > 0 && h(".row", changeButton(report), excludeButton(report))),
    );
  };
  const head = h("tr", h("th", "File"), [...Object.values(numbers), "When"].map((label) => h("th.number", label)), h("td"));
  return h("section.panel.stack", h("h2", "Imported so far"), h("table", h("thead", head), h("tbody", imports.map(row))));
}

function reading({ columns, first_time: first, last_time: last }) {
  const roles = Object.entries(columns).map(([role, column]) => (column ? `${role}: ${column}` : `no ${role}`));
  return h(".muted.small", h("p", roles.join(" · ")), first && h("p", `${when(first)} to ${when(last)}`));
}

function changeButton(report) {
  const title = `Choose other columns, or another time zone, for ${report.name}`;
  return button(".compact", "Change…", async () => tell(await changeDialog(report)), { title });
}

function excludeButton({ file, name, excluded }) {
  const toggle = async () => (await post(excluded ? "included" : "excluded", { file }), go());
  const title = excluded ? `Use the posts of ${name} again` : `Leave the posts of ${name} out of every task and figure`;
  return button(".compact", excluded ? "Include again" : "Exclude", toggle, { title });
}

async function importLabels() {
  const sent = await upload((await chooseFiles())[0]);
  const { message } = await post(`uploads/${sent.upload}/labels`);
  toast(message);
}
