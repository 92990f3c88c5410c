// Keeps a page in step with the server, which alone owns the clock and the state of a task.
// The pages work without this script, but then only an answer that is sent is saved.
"use strict";

const SAVE_AFTER_MS = 700;
const RETRY_MS = 700;
const LOOK_EVERY_MS = 4000;
const GIVE_UP_MS = 8000;

const settings = document.currentScript.dataset;
const storageKey = `mteval-draft-${settings.draftKey}`;
const form = document.getElementById("task");
const position = form?.elements.position.value;

// The server's last word: the test's `stage`, and the open task's `deadline` and `edits`.
let server = settings.state && JSON.parse(settings.state);
// Edits that the server has not acknowledged: `edits` has a {value, version} by field.
let outbox = { position, edits: {} };
// The fields of the button that was pressed, until the server has acted on them.
let action = null;
let offline = false;
let superseded = false;
let edited = false;
let leaving = false;

// The server's clock

const sinceLoad = performance.now() - (performance.getEntriesByType("navigation")[0]?.responseStart ?? 0);
let clockOffset = server?.now + sinceLoad - Date.now();
const serverNow = () => Math.floor(Date.now() + clockOffset);
const timeIsUp = () => server.deadline !== null && serverNow() >= server.deadline;
const unsent = () => Object.keys(outbox.edits).length > 0;

// The server read its clock between our request and its reply. Within those bounds, the offset stays.
function setClock(now, askedAt) {
  clockOffset = Math.min(Math.max(clockOffset, now - Date.now()), now - askedAt);
}

// The browser's copy of unsent edits, which outlasts a reload or a closed tab

// Storage throws where it is disabled or full. The outbox then lasts as long as the page.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

const stored = () => withStorage((storage) => JSON.parse(storage.getItem(storageKey)));

// Other tabs share the copy, so change only our own fields in it.
function changeStored(change) {
  const kept = stored();
  if (Number(kept?.position) > Number(outbox.position)) return;
  const edits = (kept?.position === outbox.position && kept.edits) || {};
  change(edits);
  withStorage((storage) => {
    if (Object.keys(edits).length === 0) storage.removeItem(storageKey);
    else storage.setItem(storageKey, JSON.stringify({ position: outbox.position, edits }));
  });
}

function forget(sent) {
  const drop = (edits) => {
    for (const [field, edit] of Object.entries(sent)) if (edits[field]?.version <= edit.version) delete edits[field];
  };
  drop(outbox.edits);
  changeStored(drop);
}

// Talking to the server: one request at a time, repeated until it is answered

let timer = null;
let dueAt = Infinity;
let busy = false;

function syncWithin(milliseconds) {
  if (performance.now() + milliseconds >= dueAt) return;
  clearTimeout(timer);
  dueAt = performance.now() + milliseconds;
  timer = setTimeout(sync, milliseconds);
}

function bodyOf(edits, fields) {
  const body = new URLSearchParams({ position: outbox.position, ...fields });
  for (const [field, { value, version }] of Object.entries(edits)) {
    body.set(field, value);
    body.set(`${field}.version`, version);
  }
  return body;
}

async function ask(body) {
  const reply = await fetch(location.pathname, {
    method: body ? "POST" : "GET",
    body,
    headers: { Accept: "application/json" },
    signal: AbortSignal.timeout?.(GIVE_UP_MS),
  });
  // An erased person's page gives way to the one that says so. A proxy's error page is no JSON, and throws.
  return reply.status === 404 ? { stage: "gone" } : reply.json();
}

async function sync() {
  clearTimeout(timer);
  dueAt = Infinity;
  if (busy || leaving) return;
  const acting = action;
  // An answer names all that the page shows, so that the server can tell whether the page is out of date.
  const sent = acting ? shownEdits() : { ...outbox.edits };
  const askedAt = Date.now();
  busy = true;
  const reply = await ask(acting || unsent() ? bodyOf(sent, acting ?? { draft: "yes" }) : null).catch(() => null);
  busy = false;
  offline = !reply?.stage;
  if (offline) {
    // Its sender may be gone by the time that it gets through, so it must not start the next clock.
    if (acting && server.deadline !== null) action = { ...acting, pause: "break" };
  } else {
    receive(reply, sent, acting, askedAt);
  }
  show();
  if (offline) syncWithin(RETRY_MS);
  else if (action || (unsent() && timeIsUp())) syncWithin(0);
  else if (timeIsUp()) syncWithin(RETRY_MS);
  else if (unsent()) syncWithin(SAVE_AFTER_MS);
  else if (!document.hidden) syncWithin(LOOK_EVERY_MS);
}

function receive(reply, sent, acting, askedAt) {
  if (reply.receipt) forget(sent);
  const refused = reply.receipt && reply.receipt !== "saved" && !(form && reply.receipt === "superseded");
  if (refused || (acting && reply.receipt === "saved")) return leave(reply.address);
  if (reply.stage !== server.stage) {
    // What was entered while this request was under way gets its own receipt first.
    if (reply.stage !== "gone" && (unsent() || action !== acting)) return;
    return leave(form ? "?pause" : location.search);
  }
  if (acting) action = null;
  superseded ||= reply.receipt === "superseded";
  server = reply;
  setClock(reply.now, askedAt);
  if (form) fill();
}

function leave(query) {
  leaving = true;
  location.replace(location.pathname + query);
}

// The task's form

function shownEdits() {
  const answerable = ([field, edit]) => edit.value !== "" || form.elements[field].tagName === "TEXTAREA";
  return Object.fromEntries(Object.entries({ ...server.edits, ...outbox.edits }).filter(answerable));
}

function fill() {
  if (form.elements.better) return;
  for (const [field, { value }] of Object.entries(shownEdits())) {
    if (form.elements[field].value !== value) form.elements[field].value = value;
  }
}

// An edit is newer than all that this page has seen, even if its clock is off.
function edit(field, value) {
  const seen = Math.max(server.edits[field].version, outbox.edits[field]?.version ?? 0);
  outbox.edits[field] = { value, version: Math.max(serverNow(), seen + 1) };
  superseded = false;
}

function takeEdits() {
  function take(field) {
    edit(field, form.elements[field].value);
    changeStored((edits) => (edits[field] = outbox.edits[field]));
    edited = true;
    show();
    syncWithin(SAVE_AFTER_MS);
  }
  // On a slow line, the person may have begun before this script came.
  for (const [field, { value }] of Object.entries(server.edits)) if (form.elements[field].value !== value) take(field);
  form.addEventListener("input", ({ target }) => take(target.name));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const { name, value } = event.submitter ?? {};
    if (action || leaving || timeIsUp()) return;
    if (name === "better") edit(name, value);
    action = name && name !== "better" ? { [name]: value } : {};
    show();
    sync();
  });
}

function say(element, phrase) {
  const text = element.dataset[phrase] ?? "";
  if (element.textContent !== text) element.textContent = text;
  element.dataset.shown = phrase;
}

function show() {
  const clock = document.getElementById("clock");
  if (clock && server.deadline !== null) {
    const left = Math.max(0, Math.ceil((server.deadline - serverNow()) / 1000));
    clock.querySelector("b").textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
    clock.classList.toggle("short", left <= 10);
  }
  if (!form || leaving) return;
  const waiting = unsent() || action !== null;
  const written = Object.values(server.edits).some(({ value }) => value !== "");
  const saved = document.getElementById("saved");
  say(saved, waiting ? (offline ? "unsaved" : "saving") : written ? "saved" : "");
  saved.classList.toggle("unsaved", waiting && offline);
  let notice = offline && waiting ? "offline" : superseded ? "superseded" : "";
  if (timeIsUp()) notice = offline ? "time_offline" : "time";
  say(document.getElementById("notice"), notice);
  const wasInert = form.inert;
  form.inert = action !== null || timeIsUp();
  if (wasInert && !form.inert) form.elements.translation?.focus();
  for (const skip of form.querySelectorAll("textarea ~ .aside button")) skip.disabled = form.elements.translation.value !== "";
}

// At 0:00 the page sends what it has, and waits for the server to close the task.
function countDown() {
  let wasUp = false;
  setInterval(() => {
    if (timeIsUp() && !wasUp) sync();
    wasUp = timeIsUp();
    show();
  }, 200);
}

// Keys

// Safari ends a composition before the Enter that ended it arrives, and marks that key only by code 229.
const composing = (event) => event.isComposing || event.keyCode === 229;
// While the style sheet keeps a second tap off the new page, a second key is kept off it too.
const unseen = () => !edited && form.getAnimations().length > 0;

function sendOnEnter(box) {
  box.focus(); // `autofocus` waits for the first paint, and a fast typist does not.
  box.setSelectionRange(box.value.length, box.value.length);
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || composing(event)) return;
    event.preventDefault();
    if (!event.repeat && !unseen()) form.requestSubmit();
  });
}

function judgeByKeys() {
  addEventListener("keydown", (event) => {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || unseen()) return;
    // The key's place, not its character, so that it also works while an input method is on.
    const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1];
    form.querySelector(`[aria-keyshortcuts="${digit}"]`)?.click();
  });
}

// The consent page

function guardConsent(consent) {
  // The server shows the page again in the other language, with what was typed.
  document.getElementById("language").addEventListener("click", (event) => {
    event.preventDefault();
    consent.append(Object.assign(document.createElement("input"), { type: "hidden", name: "lang", value: event.target.lang }));
    consent.submit();
  });
  consent.addEventListener("submit", (event) => {
    if (leaving) event.preventDefault();
    leaving = true;
    setTimeout(() => (leaving = false), GIVE_UP_MS);
  });
  // In a one-line field, the browser itself would send the form.
  consent.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.keyCode === 229 && !event.isComposing) event.preventDefault();
  });
}

function keepInStep() {
  // Between tasks, too, what an earlier page left unsent is sent, and its person is told if it is refused.
  const kept = stored();
  if (kept?.edits && (!form || kept.position === position)) outbox = kept;
  else withStorage((storage) => storage.removeItem(storageKey));
  if (form) {
    takeEdits();
    fill();
    if (form.elements.better) judgeByKeys();
    if (form.elements.translation) sendOnEnter(form.elements.translation);
  }
  if (server.deadline !== null) countDown();
  show();
  addEventListener("online", sync);
  addEventListener("focus", sync);
  document.addEventListener("visibilitychange", sync);
  addEventListener("pagehide", () => {
    if (unsent() && !leaving && !form?.elements.better) navigator.sendBeacon(location.pathname, bodyOf(outbox.edits, { draft: "yes" }));
  });
  if (unsent() || !document.getElementById("finished")) syncWithin(unsent() ? 0 : LOOK_EVERY_MS);
}

document.documentElement.classList.add("with-script");
// A page that comes back from the browser's history may be for a task that is long answered.
addEventListener("pageshow", (event) => event.persisted && location.reload());

if (!server) withStorage((storage) => storage.removeItem(storageKey));
else if (document.getElementById("consent")) guardConsent(document.getElementById("consent"));
else keepInStep();
