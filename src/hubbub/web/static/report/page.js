// The Report page: a task's shares overall, over time and by group, and the file to hand on.

import { asReply, get, isAbort, latest, pause, post } from "../lib/api.js";
import { filterBar, filterFrom, filterState } from "../explore/filter.js";
import { choicesFrom, choicesState, remember as rememberState } from "../lib/address.js";
import { ask, runJob, toast } from "../lib/dialogs.js";
import { button, empty, field, fill, h, select, styles } from "../lib/dom.js";
import { percent, zone } from "../lib/format.js";
import { onKeys } from "../lib/keys.js";
import { findTask, go, lineage, notReady, project, taskPicker } from "../lib/project.js";
import { columnOptions, counting, countingSelect, cycleOptions, PERIODS, zoneSelect } from "../lib/choices.js";
import { comparePanel } from "./compare.js";
import { figurePanel } from "./figure.js";
import { regressionPanel } from "./regression.js";

const USUAL = { count: "posts", period: "", column: "", crossed: "", smooth: false, regression: {}, compare: {} };
const COUNTS = { posts: "Count posts", texts: "Count each text once", authors: "Count each author equally", weight: "Weigh by " };
const WATCH_MILLISECONDS = 3000;
const MOST_POSTS_UNASKED = 50_000;

export async function show(root, { task, state, signal }) {
  await Promise.all([styles("report/report.css"), styles("explore/explore.css")]);
  if (notReady()) return fill(root, notReady());
  const chosen = { ...choicesFrom(state, USUAL), where: filterFrom(state) };
  function remember(changes, { step = false } = {}) {
    Object.assign(chosen, changes);
    if (!signal.aborted) rememberState({ ...choicesState(chosen, USUAL), ...filterState(chosen.where) }, { step, lasts: true });
  }
  remember({});
  const call = (path, body, options = { signal }) =>
    post(`tasks/${task.id}/report${path}`, { ...counting(chosen.count), smooth: chosen.smooth, zone: zone(), where: { ...chosen.where, zone: zone() }, ...body }, options);

  const page = h(".stack.report", h(".row.wrap", taskPicker("report", task)), h("p.muted", "Working out the figures…"));
  fill(root, page);
  const firstOverview = () => call("").catch(() => (remember({ count: "posts" }), call("", { where: {} }))); // A filter that is refused must not take the page with it.
  let found = await firstOverview();
  while ("reading" in found) {
    page.lastChild.textContent = `The figures wait for the encoder, which is reading the posts: ${percent(found.reading)}.`;
    await pause(500);
    found = await firstOverview();
  }
  if (found.untaught) return page.lastChild.replaceWith(nothingYet(findTask(found.untaught)));

  const periods = select([["", "Best fit"], ...PERIODS.map((name) => [name, `By ${name}`])], {
    value: chosen.period,
    onchange: () => (remember({ period: periods.value }), overTime.load()),
    "aria-label": "Period",
  });
  const regroup = () => (remember({ column: columns.value, crossed: crossed.value }), (crossed.hidden = !columns.value), byGroup.load());
  const columns = select([["", "Choose a column"], ...columnOptions(found.columns, "By "), ...cycleOptions("By ")], { value: chosen.column, onchange: regroup, "aria-label": "Column" });
  const others = [...(found.period ? [["period", "and over time"]] : []), ...columnOptions(found.columns, "and by "), ...cycleOptions("and by ")];
  const crossed = select([["", "alone"], ...others], { value: chosen.crossed, hidden: !chosen.column, onchange: regroup, "aria-label": "Crossed with" });
  const smoothers = [smoother(), smoother()];
  let fitting = found.period;
  const period = () => found.period && (chosen.period || fitting);
  const group = () => chosen.column && [...new Set([chosen.column, chosen.crossed === "period" ? period() : chosen.crossed])].filter(Boolean);
  const shares = (heading, by, options) => figurePanel("shares", heading, call, signal, { asked: () => by() && { by: by() }, ...options });
  const overall = shares("Overall", () => []);
  const overTime = shares("Over time", period, { controls: [smoothers[0], periods, zoneSelect(load)] });
  const byGroup = shares("By group", group, { controls: [smoothers[1], columns, crossed], prompt: "Choose a column, such as a place or a language, to see each group's shares." });
  const further = furtherPanels(call, signal);
  const compare = comparePanel(call, signal, found, chosen.compare, (compare) => remember({ compare }));
  const regression = regressionPanel(task, call, signal, found, chosen.regression, (regression) => remember({ regression }));
  const [methods, standing, notices] = [h("div"), h(".standing"), h(".stack", { hidden: true })];
  let shown = found;
  const filter = filterBar(chosen.where, (changes, how) => (remember({ where: Object.assign(chosen.where, changes) }, how), load()));
  const download = () => downloadDialog(task, call, found.columns, { period: period(), group: group(), compare: compare.sides(), model: regression.fitted(), isAudited: shown.kind !== "uncorrected" });
  const counted = countingSelect(COUNTS, { value: chosen.count, onchange: () => (remember({ count: counted.value }), load()), "aria-label": "What to count" });
  const newest = latest(signal);

  function smoother() {
    const box = h("input", { type: "checkbox", onchange: () => (remember({ smooth: box.checked }), load()) });
    return h("label.row.smooth", { title: "Borrow strength across periods or groups. Points are steadier; intervals hold on average, not for each." }, box, "Smooth");
  }

  function load(overview) {
    filter.draw();
    for (const label of smoothers) label.firstChild.checked = chosen.smooth;
    return Promise.all([overall.load(), loadOverTime(overview), compare.load(), regression.load()]);
  }

  /** The period that fits depends on the filter, and so does all that is said of the figures. */
  async function loadOverTime(overview) {
    overTime.element.ariaBusy = found.period && "true";
    const now = overview ?? (await call("", {}, newest()).catch(asReply));
    if (now.untaught || "reading" in now) return go();
    if (!now.error) shown = now;
    fill(standing, now.badge && h(now.kind === "audited" ? "span.muted" : "span.badge.warning", now.badge));
    fill(notices, now.notices && notice(task, now));
    notices.hidden = !now.notices?.length;
    fitting = now.period ?? fitting;
    periods.options[0].text = `By ${fitting} (best fit)`;
    fill(methods, now.methods && methodsPanel(now.methods));
    for (const part of [...smoothers, regression.element]) part.hidden = shown.kind === "uncorrected";
    await Promise.all([found.period && overTime.load(), byGroup.load(), further.load(shown.panels)]);
  }

  fill(
    page,
    h(
      ".row.wrap.page-head",
      taskPicker("report", task),
      standing,
      counted,
      button(".primary", "Download the report", download, { title: "Or press D" }),
    ),
    notices,
    filter.element,
    overall.element,
    found.period && overTime.element,
    (found.period || found.columns.length > 0) && byGroup.element,
    further.element,
    (found.period || found.columns.length > 0) && compare.element,
    (found.period || found.columns.length > 0) && regression.element,
    methods,
  );
  onKeys({ d: download }, signal);
  await load(found);
  watch();

  /** Someone else can change a definition, or finish a batch, while this page is open. */
  async function watch() {
    while (!signal.aborted) {
      await pause(WATCH_MILLISECONDS);
      if (document.hidden || signal.aborted) continue;
      const { version } = await get(`tasks/${task.id}/report/version`, null, { signal }).catch(asReply);
      if (!version || version === shown.version) continue;
      await catchUp(version).catch((error) => isAbort(error) || Promise.reject(error));
    }
  }

  /** Most writes, such as a label in another task, move nothing here. */
  async function catchUp(version) {
    const [before, now] = [Object.assign(shown, { version }), await call("").catch(asReply)];
    const gist = (overview) => JSON.stringify({ ...overview, version: null });
    if (shown === before && gist(now) !== gist(before)) await load(now);
  }
}

/** A panel for each figure that needs no controls. On very many posts, a slow one waits to be asked for. */
function furtherPanels(call, signal) {
  const [element, made] = [h(".further"), new Map()];

  function panel({ name, heading, is_slow: isSlow }) {
    const start = button("", "Work them out", () => ((start.hidden = true), made.get(name).load()), { hidden: !isSlow || project.posts <= MOST_POSTS_UNASKED });
    const prompt = "With this many posts, these figures take a moment.";
    return figurePanel(name, heading, call, signal, { asked: () => start.hidden && {}, controls: start, prompt });
  }

  function load(wanted) {
    for (const each of wanted) if (!made.has(each.name)) made.set(each.name, panel(each));
    const panels = wanted.map(({ name }) => made.get(name));
    fill(element, panels.map((each) => each.element));
    return Promise.all(panels.map((each) => each.load()));
  }

  return { element, load };
}

function nothingYet(task) {
  const link = h("a.button.primary", { href: `#/teach/${task.id}` }, "Teach it");
  return empty("Nothing to report yet", `“${task.name}” has no labels. Teach it, then audit it for figures with error bars.`, link);
}

function notice(task, { notices, state, left }) {
  const label = state === "none" ? "Start an audit" : left ? "Go on with the audit" : "Top up the audit";
  return h(".notice.row.wrap", h("span.grow", notices.join(" ")), h("a.button.compact", { href: `#/audit/${task.id}` }, label));
}

function methodsPanel(paragraphs) {
  const copy = async () => (await navigator.clipboard.writeText(paragraphs.join("\n\n")), toast("Copied."));
  const head = h(".row", h("h2.grow", "Methods"), navigator.clipboard && button(".quiet.compact", "Copy", copy));
  return h("section.panel.stack.methods", head, paragraphs.map((text) => h("p", text)));
}

function downloadDialog(task, call, names, { period, group, compare, model, isAudited }) {
  const titleKey = `hubbub:${project.id}:title`;
  const box = (checked) => h("input", { type: "checkbox", checked });
  const line = (input, label, hint) => h("label.row.option", input, h("span", label, hint && h("span.muted.small", hint)));
  const columns = columnOptions(names).map(([value, name]) => ({ value, name, input: box(String(group) === value) }));
  const [anonymous, everyTask, compared, regressed] = [box(false), box(false), box(true), box(true)];
  const unlisted = group && !columns.some(({ input }) => input.checked) && group; // Crossed, or of the times.
  const hasOthers = project.tasks.some((each) => !lineage(task).includes(each) && !lineage(each).includes(task));
  const title = h("input", { value: localStorage.getItem(titleKey) ?? project.name, maxlength: 200, dir: "auto" });
  title.addEventListener("input", () => localStorage.setItem(titleKey, title.value));
  const contents = () => ({
    title: title.value,
    by: [period, unlisted, ...columns.filter(({ input }) => input.checked).map(({ value }) => value)].filter(Boolean),
    compare: compared.checked ? compare : null,
    regress: model && regressed.checked ? [model] : [],
    anonymous: anonymous.checked,
    every_task: everyTask.checked,
  });
  return ask({
    title: "Download the report",
    body: h(
      ".stack",
      h("p.muted", "One web page that opens offline. Each chart in it can be saved as SVG, and its figures as CSV."),
      field("Title", title),
      columns.length > 0 && h("fieldset", h("legend", "Break shares down by"), h(".options", columns.map(({ input, name }) => line(input, h("bdi", name))))),
      compare ? line(compared, "Include the comparison") : h("p.muted", "To include a comparison, choose one under Compare first."),
      model && line(regressed, "Include the regression"),
      hasOthers && line(everyTask, "Include every task", "Otherwise this one, with those above and below it."),
      line(anonymous, "Leave out post text and authors", "For sharing. Breakdowns that could identify people go too."),
    ),
    confirm: "Download",
    others: isAudited ? [{ label: "Replication folder instead", run: () => runJob("Writing the folder", call("/replication", contents())) }] : [],
    submit: () => runJob("Writing the report", call("/file", contents())),
  });
}
