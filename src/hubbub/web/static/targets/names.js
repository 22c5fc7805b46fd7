// Names to look out for, and starting from spans marked elsewhere.

import { post, upload } from "../lib/api.js";
import { chooseFiles, toast } from "../lib/dialogs.js";
import { button, fill, h } from "../lib/dom.js";
import { counted } from "../lib/format.js";

export function namesPanel(task, changed) {
  const list = h(".taught");
  const box = h("textarea", { rows: 2, dir: "auto", placeholder: "United Airlines, @united\nthe app", "aria-label": "Names, one target a line" });

  async function add() {
    const typed = box.value;
    const lines = typed.split("\n").map((line) => line.split(/[,\t]/).map((name) => name.trim()).filter(Boolean));
    const names = Object.fromEntries(lines.filter((line) => line.length).map(([first, ...others]) => [first, others]));
    await post(`targets/${task.id}/names`, { names });
    box.value = box.value.replace(typed, "").trimStart(); // Whatever was typed meanwhile stays.
    changed();
  }

  async function importSpans() {
    const sent = await upload((await chooseFiles())[0]);
    const { added, kept, absent } = await post(`uploads/${sent.upload}/spans/${task.id}`);
    const notes = [kept && `Your own marks stay on ${counted(kept, "post")}.`, absent && `Not among the posts here, or drawn for an audit: ${counted(absent, "text")}.`];
    toast([`${counted(added, "post")} marked.`, ...notes.filter(Boolean)].join(" "));
    changed();
  }

  let drawn = "";
  function update(aliases) {
    if (drawn === (drawn = JSON.stringify(aliases))) return;
    const chip = ([target, pairs]) => {
      const others = pairs.map(([alias]) => alias).filter((alias) => alias !== target);
      const separate = async () => (await post(`targets/${task.id}/separated`, { target }), changed());
      const remove = button(".quiet.compact", "×", separate, { "aria-label": `Forget ${target}` });
      return h("span.chip", h("span.clipped", h("bdi", target), others.length > 0 && h("bdi.muted", ` = ${others.join(", ")}`)), remove);
    };
    fill(list, [...Map.groupBy(aliases, ([, target]) => target)].map(chip));
  }

  const about = "Posts that mention these come up sooner, ready marked. One target a line; other spellings after commas.";
  const buttons = h(".row", button("", "Add names", add), button(".quiet", "Import marked spans…", importSpans));
  return { element: h("section.panel.stack", h("div", h("h2", "Names"), h("p.muted.small", about)), list, box, buttons), update };
}
