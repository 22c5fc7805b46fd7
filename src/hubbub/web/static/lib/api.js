// Talking to the server.

export const RETRY_MILLISECONDS = 1000;
const LONGEST_PRESS_MILLISECONDS = 2000;

class ApiError extends Error {
  /** `status` is 0 when the server could not be reached. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const who = () => localStorage.getItem("hubbub:who") ?? "";
export const setWho = (name) => localStorage.setItem("hubbub:who", name);

export function newId() {
  return [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("");
}

/** Tells the server which posts this tab holds. It outlasts a reload. */
export const pageId = (sessionStorage["hubbub:page"] ??= newId());

/**
 * For requests that replace one another: each call of the result aborts the one before, and gives
 * the options for the next. So a late reply can never overwrite a newer one.
 */
export function latest(leaving) {
  let current;
  return () => {
    current?.abort();
    current = new AbortController();
    return { signal: leaving ? AbortSignal.any([leaving, current.signal]) : current.signal };
  };
}

export const isAbort = (error) => error?.name === "AbortError";

/** For `catch`: a fault becomes {error}, to be shown in place. An abort still ends the caller. */
export function asReply(error) {
  if (isAbort(error)) throw error;
  return { error };
}

// Replies wait while the pointer is down, or their redraw would take away what is being clicked.
let press;
addEventListener("pointerdown", ({ button, target }) => {
  if (button || target.closest("select, input")) return; // A native menu swallows the release.
  press = new Promise((released) => {
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => setTimeout(released), { once: true });
    setTimeout(released, LONGEST_PRESS_MILLISECONDS);
  });
});

export const AWAY = "Hubbub isn't answering. Is `hubbub open` still running?";

/** Fires "change" after every request. `isAway` is whether a patient one is being tried again; `isSilent`, whether the last went unanswered. */
export const server = Object.assign(new EventTarget(), { isAway: false, isSilent: false });

/** With `patient`, it tries again for as long as the server is away, or the posts change under it. */
export async function call(method, path, body, options = {}) {
  const { signal, as = who(), patient = false } = options;
  const headers = { "X-Hubbub-Who": encodeURIComponent(as) };
  if (body !== undefined) headers["Content-Type"] = "application/json";
  let response, text;
  try {
    response = await fetch(`api/${path}`, { method, headers, signal, body: JSON.stringify(body) });
    text = await response.text();
  } catch {
    response = null;
  }
  await press;
  signal?.throwIfAborted();
  const isAway = !response || response.status === 502; // That is a proxy's word for it.
  server.isAway = isAway && (patient || server.isAway);
  server.isSilent = isAway;
  server.dispatchEvent(new Event("change"));
  const isOvertaken = response?.status === 409; // By an import or an erasure.
  if ((isAway || isOvertaken) && patient) return pause(RETRY_MILLISECONDS).then(() => call(method, path, body, options));
  if (isAway) throw new ApiError(AWAY, 0);
  const isJson = response.headers.get("Content-Type") === "application/json";
  if (response.ok && isJson) return JSON.parse(text);
  const fault = `Hubbub couldn't do that (error ${response.status}). Its terminal may say why.`;
  throw new ApiError((isJson && JSON.parse(text).error) || fault, response.status);
}

export const get = (path, query, options) =>
  call("GET", query ? `${path}?${new URLSearchParams(query)}` : path, undefined, options);

export const post = (path, body = {}, options) => call("POST", path, body, options);

/** Those of `after`'s values that differ. A form sends no others, since its copies may be out of date. */
export function changed(before, after) {
  return Object.fromEntries(Object.entries(after).filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(before[key])));
}

/** Send a file. `fetch` can't report an upload's progress. */
export function upload(file, onProgress = () => {}, signal, files = 1) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("PUT", `api/uploads?${new URLSearchParams({ name: file.name, files })}`);
    request.responseType = "json";
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onabort = () => reject(signal.reason);
    request.onloadend = async () => {
      if (request.status === 200) return resolve(request.response);
      // A folder and a stopped server fail alike, but only a file can be read.
      const isFile = await file.slice(0, 1).arrayBuffer().then(() => true, () => false);
      const unsent = isFile ? AWAY : `${file.name} could not be read. If it is a folder, zip it first.`;
      reject(new ApiError(request.response?.error ?? unsent, request.status));
    };
    signal?.addEventListener("abort", () => request.abort());
    request.send(file);
  });
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
