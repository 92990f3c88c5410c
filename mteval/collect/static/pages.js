// Comforts on top of plain forms. The pages work without this script, and the server enforces every rule.
"use strict";

const DRAFT_INTERVAL_MS = 1000;
const draftKey = `mteval-draft-${document.currentScript.dataset.draftKey}`;
const form = document.getElementById("task");

// Safari ends a composition before the Enter that ended it arrives, and marks that key only by code 229.
const composing = (event) => event.isComposing || event.keyCode === 229;

// Storage throws where it is disabled or full. The server's copy of the draft then has to do.
function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    return null;
  }
}

// A draft goes to the server every second, where it reaches another device and becomes the answer if time
// runs out. Until it is there, the browser keeps each keystroke, which outlasts a lost connection.
function keepDrafts() {
  const fields = () => Object.fromEntries(new FormData(form));
  let timer = null;

  async function send() {
    if (timer === null) return;
    clearTimeout(timer);
    timer = null;
    const sent = fields();
    const body = new URLSearchParams({ ...sent, draft: "yes" });
    const reply = await fetch(location.pathname, { method: "POST", body, keepalive: true }).catch(() => null);
    // A copy left here would later replace what was typed since on another device.
    withStorage((storage) => {
      if (reply?.status === 204 && storage.getItem(draftKey) === JSON.stringify(sent)) storage.removeItem(draftKey);
    });
  }

  form.addEventListener("input", () => {
    withStorage((storage) => storage.setItem(draftKey, JSON.stringify(fields())));
    timer ??= setTimeout(send, DRAFT_INTERVAL_MS);
  });
  addEventListener("pagehide", send);
  document.addEventListener("visibilitychange", send);
  form.addEventListener("submit", () => {
    clearTimeout(timer);
    timer = null;
  });

  const kept = withStorage((storage) => JSON.parse(storage.getItem(draftKey)));
  if (kept?.position === form.elements.position.value) {
    for (const [name, value] of Object.entries(kept)) form.elements[name].value = value;
    form.dispatchEvent(new Event("input"));
  } else {
    withStorage((storage) => storage.removeItem(draftKey));
  }
}

function countDown(clock) {
  const deadline = Date.now() + clock.dataset.seconds * 1000;
  let sent = false;
  form.addEventListener("submit", () => (sent = true));

  function tick() {
    const left = Math.max(0, Math.ceil((deadline - Date.now()) / 1000));
    clock.querySelector("b").textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
    clock.classList.toggle("short", left <= 10);
    if (left > 0) return setTimeout(tick, 200);
    if (sent) return;
    // Pausing keeps an unattended tab from running through the rest of the test.
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "pause", value: "late" }));
    form.submit();
  }
  tick();
}

function sendOnEnter(box) {
  const offerSkip = () => (document.getElementById("skip").disabled = box.value !== "");
  box.addEventListener("input", offerSkip);
  offerSkip();
  box.focus(); // `autofocus` waits for the first paint, and a fast typist does not.
  box.setSelectionRange(box.value.length, box.value.length);
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || composing(event)) return;
    event.preventDefault();
    if (!event.repeat) form.requestSubmit();
  });
}

function judgeByKeys() {
  addEventListener("keydown", (event) => {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    // The key's place, not its character, so that it also works while an input method is on.
    const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1];
    form.querySelector(`[aria-keyshortcuts="${digit}"]`)?.click();
  });
}

document.documentElement.classList.add("with-script");

// A page that comes back from the browser's history may be for a task that is long answered.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// The second half of a double click lands on the next page, and would answer it unread.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button, .button")) event.preventDefault();
});

// In a one-line field, the browser itself would send the form.
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.keyCode === 229 && !event.isComposing) event.preventDefault();
});

if (document.getElementById("finished")) withStorage((storage) => storage.removeItem(draftKey));
if (form) {
  if (form.elements.better) judgeByKeys();
  else keepDrafts();
  if (form.elements.translation) sendOnEnter(form.elements.translation);
  if (document.getElementById("clock")) countDown(document.getElementById("clock"));
}
