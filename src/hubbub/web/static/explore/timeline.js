// Volume over time. Periods with no posts are shaded as gaps, and a click on a bar opens it.

import { clockAxis, drawChart } from "../lib/chart.js";
import { PERIODS, zoneSelect } from "../lib/choices.js";
import { button, fill, h, select } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";

const HEIGHT = 170;

export function timelinePanel(change, chosenPeriod, signal) {
  const chart = h(".timeline");
  const note = h("span.muted.small.grow");
  const busiest = h("span");
  const period = select([["", "Fit the period"], ...PERIODS.map((name) => [name, `By ${name}`])], { value: PERIODS.includes(chosenPeriod) ? chosenPeriod : "", onchange: () => change(), "aria-label": "Period" });
  let drawing, unit;

  function open(bar) {
    const whole = PERIODS.indexOf(unit) >= PERIODS.indexOf("day");
    const [since, until] = [bar.start, bar.end].map((moment) => (whole ? moment.slice(0, 10) : moment));
    period.value = "";
    change({ ...(!bar.startsEarly && { since }), ...(!bar.endsLate && { until }) }); // A bar counts only what the dates let in.
  }

  async function start() {
    const view = await drawChart(chart, spec());
    view.addEventListener("click", (_, item) => item?.datum?.posts && open(item.datum));
    signal.addEventListener("abort", () => view.finalize());
    return view;
  }

  async function load(ask) {
    drawing ??= start();
    const found = await ask("timeline", { period: period.value || null });
    const isBefore = (first, second) => Date.parse(first) < Date.parse(second);
    const bars = found.bars.map((bar) => ({ ...bar, startsEarly: isBefore(bar.start, found.since), endsLate: isBefore(found.until, bar.end) }));
    unit = found.period;
    const gaps = bars.filter((bar) => !bar.posts).length;
    const timed = bars.reduce((sum, bar) => sum + bar.posts, 0);
    const gapNote = gaps ? ` Shaded: ${counted(gaps, unit)} with none.` : "";
    note.textContent = timed ? `${count(timed)} with a time, by ${unit}. Click a bar to read it.${gapNote}` : "None of these posts has a time.";
    const top = bars.reduce((best, bar) => (bar.posts > best.posts ? bar : best), bars[0]);
    fill(busiest, bars.length > 1 && button(".quiet", `Busiest ${unit}`, () => open(top)));
    const rows = joinGaps(bars).map((bar) => ({ ...bar, when: label(bar, unit) + (bar.startsEarly || bar.endsLate ? ", within your dates" : "") }));
    const view = await drawing;
    if (chart.clientWidth) view.width(chart.clientWidth); // It may have been hidden when it was first drawn.
    document.querySelector("#vg-tooltip-element")?.classList.remove("visible"); // Its bar is about to go.
    await view.data("bars", rows).resize().runAsync();
  }

  return { element: h("section.panel.stack", h(".row.wrap", h("h2", "Over time"), note, busiest, period, zoneSelect(change)), chart), load, period: () => period.value };
}

/** One shape for each run of empty periods. */
function joinGaps(bars) {
  const joined = [];
  for (const bar of bars) {
    if (!bar.posts && joined.at(-1)?.posts === 0) joined.at(-1).end_clock = bar.end_clock;
    else joined.push({ ...bar });
  }
  return joined;
}

function label(bar, unit) {
  const clock = ["minute", "hour"].includes(unit) && { timeStyle: "short" };
  const text = new Date(bar.start_clock).toLocaleString("en-GB", { dateStyle: "medium", ...clock, timeZone: "UTC" });
  return clock || unit === "day" ? text : `The ${unit} from ${text}`;
}

function spec() {
  const y = { field: "posts", type: "quantitative", axis: { title: null, tickCount: 4, tickMinStep: 1, domain: false, ticks: false } };
  const tooltip = [{ field: "when", title: "When" }, { field: "posts", title: "Posts", format: "," }];
  const some = [{ filter: "datum.posts > 0" }];
  return {
    width: "container",
    height: HEIGHT,
    autosize: { type: "fit", contains: "padding" },
    description: "Posts over time",
    data: { name: "bars" },
    encoding: { x: clockAxis, x2: { field: "end_clock" } },
    layer: [
      { transform: [{ filter: "datum.posts == 0" }], mark: { type: "rect", color: "var(--sunken)", aria: false } },
      {
        transform: some,
        mark: { type: "rect", color: "var(--accent)", stroke: "var(--accent)", strokeWidth: 0.5, fillOpacity: 0.7, aria: false },
        encoding: { y, y2: { datum: 0 } },
      },
      // As tall as the chart, so that a low bar is as easy to click as a spike.
      {
        transform: some,
        params: [{ name: "over", select: { type: "point", on: "pointerover", clear: "pointerout" } }],
        mark: { type: "rect", color: "var(--accent)", cursor: "pointer", aria: false },
        encoding: { tooltip, opacity: { condition: { param: "over", empty: false, value: 0.15 }, value: 0 } },
      },
    ],
  };
}
