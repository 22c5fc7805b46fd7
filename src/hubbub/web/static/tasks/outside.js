// In a task's settings: taking its predictions from a column that another model filled.

import { asReply, call, get, latest, post } from "../lib/api.js";
import { field, fill, h, select } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { project } from "../lib/project.js";

const PROBABILITIES = "probabilities";

/** Folded away unless it is in use. `save()` stores the choice, if it was changed. */
export async function outsideChooser(task) {
  const path = `tasks/${task.id}/outside`;
  const now = await get(path);
  const spellings = { ...now.spellings };
  const byClass = now.columns instanceof Object ? now.columns : {};
  const options = [["", "None: Hubbub's own model"], ...project.columns.map((name) => [`column:${name}`, name]), [PROBABILITIES, "A column of probabilities for each class…"]];
  const source = select(options, { value: !now.columns ? "" : now.columns instanceof Object ? PROBABILITIES : `column:${now.columns}`, onchange: chosen });
  const menus = task.classes.map(({ name }) => [name, select([["", "None"], ...project.columns], { value: byClass[name] ?? "", onchange: preview })]);
  const name = h("input", { value: now.name, maxlength: 200, dir: "auto", placeholder: "e.g. the model, its version and the prompt's" });
  const [details, found, strays] = [h(".stack"), h("p.muted.small", { role: "status" }), h(".stack.tight")];
  const newest = latest();
  const listed = new Set();

  function columns() {
    if (source.value !== PROBABILITIES) return source.value.slice("column:".length) || null;
    return Object.fromEntries(menus.filter(([, menu]) => menu.value).map(([of, menu]) => [of, menu.value]));
  }

  const choice = () => ({ columns: columns(), name: name.value.trim() || null, spellings });

  function chosen() {
    listed.clear();
    fill(strays);
    const perClass = source.value === PROBABILITIES && menus.map(([of, menu]) => field(of, menu));
    fill(details, source.value && [perClass, found, strays, field("Its name in the methods", name)]);
    if (source.value) preview();
  }

  async function preview() {
    const report = await post(`${path}/preview`, choice(), newest()).catch(asReply);
    if (report.error) return fill(found, report.error.message);
    const gaps = [report.empty && counted(report.empty, "empty cell"), report.unread && `${count(report.unread)} that can't be read`].filter(Boolean);
    const rest = gaps.length ? `, with ${gaps.join(" and ")}. Hubbub learns from the others, and predicts those itself` : "";
    const unused = report.predicted && report.unused.length ? ` It gives no post the class ${report.unused.join(" or ")}.` : "";
    fill(found, `It predicts ${count(report.predicted)} of ${counted(report.posts, "post")}${rest}.${unused}`);
    if (source.value !== PROBABILITIES) strays.append(...report.strays.filter(({ value }) => !listed.has(value)).map(strayLine));
  }

  function strayLine({ value, posts }) {
    listed.add(value);
    const onchange = () => (menu.value ? (spellings[value] = menu.value) : delete spellings[value], preview());
    const menu = select([["", "Leave as a gap"], ...task.classes.map((entry) => entry.name)], { onchange, "aria-label": `Class for ${value.slice(0, 80)}` });
    return h(".row", h("bdi.grow.clipped", `“${value.slice(0, 80)}”`), h("span.muted.small", counted(posts, "post")), menu);
  }

  chosen();
  const before = JSON.stringify(choice());
  const hint = "Such as an LLM's classes. An audit corrects them, and measures them beside Hubbub's own.";
  return {
    element: h("details", { open: Boolean(now.columns) }, h("summary", "Use another model's predictions"), h(".stack", field("Predictions from", source, hint), details)),
    save: () => JSON.stringify(choice()) !== before && call("PUT", path, choice()),
  };
}
