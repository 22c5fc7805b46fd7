// Labels on their way to the server. They wait in the browser's storage until it has saved them,
// and each has its own id, so sending one twice records it once.

import { newId, pause, post, RETRY_MILLISECONDS, who } from "./api.js";
import { toast } from "./dialogs.js";

// This tab sees each one through, even if another tab gets to it first.
const unsent = new Map();
let prefix;
let lastStamp = 0;
let sending = false;
let trouble = null;
let refused = false; // Some answer was, since the last was given.

/** Fires "change" with {waiting, trouble, refused}, and "sent" when nothing is left to send. */
export const outbox = new EventTarget();

/** Also sends whatever an earlier visit left behind. */
export function openOutbox(projectId) {
  prefix = `hubbub:${projectId}:unsent:`;
  drain();
}

/** Queue a POST, with a `request` id added if it has none. Resolves to the reply, or to null if it is refused. */
export function postUntilSaved(path, body) {
  const request = body.request ?? newId();
  refused = false;
  lastStamp = Math.max(lastStamp + 1, Date.now());
  const key = `${prefix}${lastStamp}:${request}`;
  const item = { path, body: { ...body, request }, as: who() };
  localStorage.setItem(key, JSON.stringify(item));
  const reply = new Promise((resolve) => unsent.set(key, { ...item, resolve }));
  drain();
  return reply;
}

export const isSaving = () => unsent.size > 0;

/** The reply to `request()`, asked for again until it takes in every answer given so far. */
export async function afterSaving(request) {
  for (;;) {
    while (isSaving()) await new Promise((sent) => outbox.addEventListener("sent", sent, { once: true }));
    const stamp = lastStamp;
    const reply = await request();
    if (stamp === lastStamp) return reply;
  }
}

function announce() {
  outbox.dispatchEvent(new CustomEvent("change", { detail: { waiting: unsent.size, trouble, refused } }));
}

async function drain() {
  for (const [key, stored] of Object.entries(localStorage)) {
    if (key.startsWith(prefix) && !unsent.has(key)) unsent.set(key, JSON.parse(stored));
  }
  announce();
  if (sending) return;
  sending = true;
  while (isSaving()) {
    if (trouble) await pause(RETRY_MILLISECONDS);
    await deliver([...unsent.keys()].sort()[0]);
    announce();
  }
  sending = false;
  outbox.dispatchEvent(new Event("sent"));
}

async function deliver(key) {
  const { path, body, as, resolve } = unsent.get(key);
  let reply = null;
  try {
    reply = await post(path, body, { as });
  } catch (error) {
    // Only 400 means that it never will be accepted.
    if (error.status !== 400) return (trouble = error.message);
    refused = true;
    toast(`Not saved: ${error.message}`);
  }
  trouble = null;
  localStorage.removeItem(key);
  unsent.delete(key);
  resolve?.(reply);
}
