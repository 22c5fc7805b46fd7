// Any figure that the server has: each exhibit's caption, chart, cautions, table and downloads.

import { asReply, latest } from "../lib/api.js";
import { drawChart } from "../lib/chart.js";
import { runJob } from "../lib/dialogs.js";
import { button, fill, h } from "../lib/dom.js";
import { figuresTable } from "../lib/table.js";

const RESIZE_MILLISECONDS = 250;

/** A figure under a heading and its `controls`. */
export function figurePanel(name, heading, call, signal, { controls, ...options }) {
  const element = h("section.panel.stack.tight", { "aria-label": heading }, h(".row.wrap", h("h2.grow", heading), controls));
  return { element, ...figureIn(element, name, call, signal, options) };
}

/** It goes at the end of `panel`. `asked()` gives the request's fields, or nothing, to show `prompt`.
 * `shown()` gives those of the figure that is on show, if one is. */
export function figureIn(panel, name, call, signal, { asked = () => ({}), prompt }) {
  const body = panel.appendChild(h(".stack.dims.exhibits"));
  const newest = latest(signal);
  let views = [];
  let shown, width, resizing;
  const finalize = (drawn) => drawn.forEach((view) => view?.finalize());

  async function load() {
    const [options, fields] = [newest(), asked()];
    width = panel.clientWidth;
    panel.ariaBusy = body.ariaBusy = "true";
    const room = Math.max(240, Math.min(width - 44, 1400));
    const found = fields ? await call(`/figures/${name}`, { ...fields, width: room }, options).catch(asReply) : [];
    const exhibits = found.error ? [] : found;
    const drawings = exhibits.map(() => h("div"));
    const drawn = await Promise.all(exhibits.map(({ chart }, place) => chart && drawChart(drawings[place], themed(chart))));
    if (options.signal.aborted) return finalize(drawn);
    finalize(views);
    [views, shown] = [drawn, exhibits.length ? fields : null];
    panel.ariaBusy = body.ariaBusy = null;
    const save = (title, format) => runJob("Writing the file", call(`/figures/${name}/file`, { ...fields, title, format }));
    if (found.error) fill(body, h("p.error", { role: "alert" }, found.error.message));
    else if (shown) fill(body, exhibits.map((each, place) => exhibit(each, drawings[place], save)));
    else fill(body, fields ? h("p.muted", "There are no posts here.") : prompt && h("p.muted", prompt));
  }

  function resized() {
    clearTimeout(resizing);
    resizing = setTimeout(() => views.some(Boolean) && panel.clientWidth !== width && load(), RESIZE_MILLISECONDS);
  }

  window.addEventListener("resize", resized, { signal });
  window.addEventListener("beforeprint", () => body.querySelectorAll("details").forEach((each) => each.dispatchEvent(new Event("toggle"))), { signal });
  signal.addEventListener("abort", () => (clearTimeout(resizing), finalize(views)));
  return { load, shown: () => shown };
}

function exhibit({ title, caption, warning, formats, chart, cautions, header, rows, is_folded: isFolded, methods }, drawing, save) {
  const download = (format) => button(".quiet.compact", format.toUpperCase(), () => save(title, format), { title: `Download as ${format.toUpperCase()}` });
  const table = () => figuresTable(header.map(cell), rows.map((row) => row.map(cell)));
  const small = (text) => h("p.muted.small", text);
  return [
    h(".row.caption", h("p.muted.grow", caption, warning && [" ", h("span.badge.warning", warning)]), h(".row.downloads", formats.map(download))),
    chart && h(".chart", { tabindex: 0 }, drawing),
    h(".stack.tight", cautions.map(small), rows.length > 0 && (isFolded ? folded(table) : table()), methods && small(methods)),
  ];
}

function cell(given) {
  if (typeof given === "string") return h("bdi", given);
  const { text, note, warning, is_strong: isStrong } = given;
  return [isStrong ? h("b", text) : h("bdi", text), warning && [" ", h("span.badge.warning", warning)], note && h("span.note", note)];
}

/** Built when it is opened or printed: a table by the hour can be long. */
function folded(table) {
  const element = h("details.small", h("summary", "The figures"));
  element.addEventListener("toggle", () => element.append(table()), { once: true });
  return element;
}

function themed(spec) {
  const color = "var(--ink)";
  return { ...spec, config: { text: { color }, rule: { color }, title: { color } } };
}
