// This tab's audit answers, so that undo and redo keep to them. It outlasts a redraw and a reload.

import { newId } from "../lib/api.js";
import { postUntilSaved } from "../lib/outbox.js";
import { lineage, project } from "../lib/project.js";

/** `lastLine` is how far the log has got. Each action resolves to the server's reply, or to null. */
export function answerHistory(task, lastLine) {
  const key = `hubbub:${project.id}:audit answers:${lineage(task)[0].id}:${project.who}`;
  const read = () => JSON.parse(sessionStorage.getItem(key)) ?? { opened: lastLine, given: [], undone: [] };
  const write = (history) => sessionStorage.setItem(key, JSON.stringify(history));

  /** `change(history, request)` edits the history, and may return more for the request's body. */
  function act(body, change, request = newId()) {
    const history = read();
    const more = change(history, request);
    write(history);
    return postUntilSaved(`tasks/${task.id}/audit/answers`, { ...body, ...more, request });
  }

  async function undo(second = false) {
    const request = newId();
    const reply = await act({ action: "undo", second }, ({ opened, given, undone }) => (undone.push(request), { of: given.pop(), opened }), request);
    const history = read();
    if (reply?.post == null) write({ ...history, undone: history.undone.filter((other) => other !== request) }); // Nothing was undone.
    return reply;
  }

  write(read());
  return {
    give: (body) => act(body, (history, request) => void Object.assign(history, { given: [...history.given, request], undone: [] })),
    undo,
    redo: () => act({ action: "redo" }, ({ given, undone }, request) => (given.push(request), { of: undone.pop() })),
    canRedo: () => read().undone.length > 0,
  };
}
