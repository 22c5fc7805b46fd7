// The difference between two periods or groups, with its interval.

import { fill, h, select } from "../lib/dom.js";
import { zone } from "../lib/format.js";
import { columnOptions, valueSelect } from "../lib/choices.js";
import { figurePanel } from "./figure.js";

const PROMPT = "Did a share change after some event, or differ between two groups? Overlapping intervals don't settle that; this does.";

/** `middle` is a day that halves the posts, if they have times. `remember` is given `chosen` anew. */
export function comparePanel(call, signal, { middle, columns }, chosen, remember) {
  const kinds = [["", "Choose what to compare"], ...(middle ? [["date", "Before and after a date"]] : []), ...columnOptions(columns, "Two values of ")];
  const kind = select(kinds, { value: kinds.find(([key]) => key === chosen.kind)?.[0], onchange: () => (choose(), load()), "aria-label": "What to compare" });
  const day = h("input", { type: "date", value: chosen.day ?? middle, max: "9998-12-31", onchange: load, "aria-label": "First day of the later period" });
  const inputs = h(".row.wrap.sides");
  const panel = figurePanel("comparison", "Compare", call, signal, { asked: () => wanted() && { compare: wanted() }, controls: [kind, inputs], prompt: PROMPT });
  let menus = [];

  const column = () => kind.value.slice("column:".length);
  const values = () => menus.filter((menu) => menu.length).map(({ value }) => value);

  function wanted() {
    if (kind.value === "date") return day.value ? [{ until: day.value, zone: zone() }, { since: day.value, zone: zone() }] : null;
    return values().length === 2 ? values().map((value) => ({ columns: { [column()]: [value] } })) : null;
  }

  function choose(earlier = []) {
    const menu = (side, position) => valueSelect(column(), { value: earlier[position], position, onchange: load, "aria-label": `${side} value` });
    menus = kind.value.startsWith("column:") ? ["First", "Second"].map(menu) : [];
    fill(inputs, kind.value === "date" ? day : menus);
  }

  function load() {
    if (wanted() || !kind.value) remember(kind.value ? { kind: kind.value, day: day.value, values: values() } : {});
    return panel.load();
  }

  choose(chosen.values);
  return { element: panel.element, load, sides: () => panel.shown()?.compare };
}
