// Conveniences only: every page works without this file.

const PAUSE_MS = 150;
const POLL_MS = 1000;
const FEWEST_CHARACTERS = 3;
const MOST_CHARACTERS = 2000;
const MOST_CHARACTERS_RESTORED = 500_000;
const MOST_BYTES_SENT_AGAIN = 4 * 2 ** 20;

const byId = (id) => document.getElementById(id);
const element = (name, properties) => Object.assign(document.createElement(name), properties);
const bytesOf = (files) => [...files].reduce((sum, file) => sum + file.size, 0);

// What the server rendered and escaped.
const parsed = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

// An upload is the files that the page still holds, and the extract of those from before it was loaded.
function attach(body, { files, extract }) {
  body.set("errors", extract);
  body.delete("files");
  for (const file of files) body.append("files", file);
}

function suggestWhileTyping(input, panel) {
  let timer;
  let pending;

  // Whoever has walked into the list stays on the same bug, or else returns to the field.
  function show(...content) {
    const focused = panel.contains(document.activeElement) && document.activeElement.href;
    panel.replaceChildren(...content);
    if (focused) ([...panel.querySelectorAll("a")].find((link) => link.href === focused) ?? input).focus();
  }

  function dismiss() {
    clearTimeout(timer);
    pending?.abort();
    show();
  }

  async function refresh() {
    const typed = input.value.trimStart().slice(0, MOST_CHARACTERS);
    if (typed.trim().length < FEWEST_CHARACTERS && !/\d/.test(typed)) return show();
    pending = new AbortController();
    try {
      const body = new URLSearchParams({ [input.name]: typed });
      const response = await fetch(input.dataset.candidates, { method: "POST", body, signal: pending.signal });
      if (!response.ok) throw new Error(`the server answered ${response.status}`);
      show(...(await parsed(response)).body.children);
    } catch (error) {
      if (error.name === "AbortError") return;
      show(element("p", { className: "note", textContent: `Cannot fetch candidates: ${error.message}.` }));
    }
  }

  function move(event) {
    if (event.key === "Escape") dismiss();
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    const stops = [input, ...panel.querySelectorAll("a")];
    stops[stops.indexOf(document.activeElement) + step]?.focus();
    event.preventDefault();
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    pending?.abort();
    timer = setTimeout(refresh, PAUSE_MS);
  });
  input.addEventListener("keydown", move);
  panel.addEventListener("keydown", move);
  input.form.addEventListener("submit", dismiss);
}

function acceptDrops(form, picker) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  const most = Number(picker.dataset.mostBytes);

  function checkSize() {
    const advice = `Over the limit of ${most / 2 ** 20} MB. Compress the logs, or choose only those of what failed.`;
    picker.setCustomValidity(bytesOf(picker.files) > most ? advice : "");
  }

  picker.addEventListener("change", checkSize);
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    form.classList.add("dragging");
  });
  document.addEventListener("dragleave", () => form.classList.remove("dragging"));
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    form.classList.remove("dragging");
    picker.files = event.dataTransfer.files;
    checkSize();
    form.requestSubmit();
  });
}

function offerCopies() {
  for (const button of navigator.clipboard ? document.querySelectorAll("[data-copy]") : []) {
    button.hidden = false;
    button.onclick = async () => {
      const sources = [...document.querySelectorAll(button.dataset.copy)];
      await navigator.clipboard.writeText(sources.map((source) => source.href ?? source.value).join("\n\n"));
      button.textContent = "Copied";
    };
  }
}

// The link to the tracker's form follows what is typed into the draft.
function followEdits({ target }) {
  if (!target.matches("#draft-title, #draft-text")) return;
  document.querySelector("#draft [data-copy]").textContent = "Copy the draft";
  const link = byId("draft-link");
  if (!link) return;
  const address = new URL(link.href);
  const whole = byId("draft-text").value;
  // The last line identifies the failure, so it outlasts what stands before it.
  const ending = whole.match(/\n.{1,200}$/)?.[0] ?? "";
  let text = whole.slice(0, whole.length - ending.length);
  address.searchParams.set(link.dataset.titleField, byId("draft-title").value);
  address.searchParams.set(link.dataset.textField, whole);
  while (text && address.href.length > Number(link.dataset.longest)) {
    text = text.slice(0, text.length * 0.95);
    address.searchParams.set(link.dataset.textField, text + ending);
  }
  link.href = address;
  byId("draft-cut").hidden = text + ending === whole;
}

// Small files are sent again in place of their extract, for the lines around their errors.
function offerDraft(upload) {
  const offer = document.querySelector("#draft form");
  if (!offer || offer.onsubmit) return;
  offer.onsubmit = async (event) => {
    event.preventDefault();
    if (offer.ariaBusy) return;
    const [section, status, body] = [offer.parentElement, offer.querySelector("[role=status]"), new FormData(offer)];
    body.delete("share");
    if (upload.files.length && bytesOf(upload.files) <= MOST_BYTES_SENT_AGAIN) attach(body, upload);
    [offer.ariaBusy, status.textContent] = ["true", "Drafting…"];
    try {
      const response = await fetch(offer.action, { method: "POST", body });
      const draft = (await parsed(response)).getElementById("draft");
      if (!draft) throw new Error(`the server answered ${response.status}`);
      const hadFocus = section.contains(document.activeElement);
      section.replaceChildren(...draft.children);
      if (hadFocus) section.querySelector("h2").focus();
      offerCopies();
    } catch (error) {
      [offer.ariaBusy, status.textContent] = [null, `Cannot draft it: ${error.message}.`];
    }
  };
  if ("atOnce" in offer.dataset) offer.requestSubmit();
}

const causeIn = (page) => page.querySelector("[role=alert]")?.textContent.replace(/\.$/, "");

// What stands in place of the last verdict when the server gives no page.
function failedResult(error) {
  const alert = element("p", { className: "alert", role: "alert", textContent: `Cannot look that up: ${error.message}.` });
  const heading = element("header", { className: "heading" });
  heading.append(element("h1", { tabIndex: -1, textContent: "Look up a failure" }), alert);
  const result = element("div", { id: "result" });
  result.append(heading);
  return result;
}

async function send(form, body, signal) {
  return fetch(form.action, { method: "POST", body, signal }).catch(() => {
    throw new Error("the server does not answer");
  });
}

// The form stays as it is, with its focus, while the result and the address change.
function lookUpInPlace(form) {
  const here = () => location.pathname + location.search;
  const typed = [...form.querySelectorAll("input[type=text], textarea")];
  const picker = form.elements.files;
  const visited = new Map();
  let kept = { files: [], extract: form.elements.errors?.value ?? "" };
  let shown;
  let pending;

  function remember() {
    const values = typed.map((field) => field.value);
    shown = here();
    visited.set(shown, { parts: [byId("result"), byId("kept")], title: document.title, values, kept });
    offerCopies();
    offerDraft(kept);
  }

  function show(parts, title) {
    const focused = document.activeElement;
    for (const part of parts) byId(part.id).replaceWith(part);
    document.title = title;
    const heading = byId("result").querySelector("h1");
    if (!focused.isConnected || heading.getBoundingClientRect().top < 0) heading.focus();
    if (document.activeElement === heading) scrollTo(0, 0);
  }

  // While "Keep" is ticked, the earlier files go with the new ones. A new file replaces its namesake.
  function nextUpload() {
    const chosen = [...picker.files];
    if (!form.elements.errors?.checked) return { files: chosen, extract: "" };
    const earlier = kept.files.filter((file) => !chosen.some(({ name }) => name === file.name));
    return { files: [...earlier, ...chosen], extract: kept.extract };
  }

  function showAnswer(page, upload) {
    const result = page.getElementById("result");
    // The address may hold only a part of a long text. A reload gets the rest from the browser's history.
    const text = page.getElementById("text").value;
    const hasUpload = upload.files.length > 0 || upload.extract !== "";
    const state = text.length <= MOST_CHARACTERS_RESTORED ? { text, hasUpload } : null;
    if (result.dataset.address === here()) history.replaceState(state, "");
    else history.pushState(state, "", result.dataset.address);
    kept = upload;
    picker.value = "";
    show([result, page.getElementById("kept")], page.title);
    remember();
    byId("progress").textContent = `${result.querySelector("h1").textContent}.`;
  }

  function showFailure(result) {
    shown = null;
    show([result], `No result · ${document.querySelector(".brand").textContent}`);
    byId("progress").textContent = "";
  }

  async function submit(event) {
    event.preventDefault();
    pending?.abort();
    const { signal } = (pending = new AbortController());
    const upload = nextUpload();
    const body = new FormData(form);
    body.delete("share");
    attach(body, upload);
    form.setAttribute("aria-busy", "true");
    byId("progress").textContent = "Looking it up…";
    try {
      const response = await send(form, body, signal);
      if (response.redirected) return location.assign(response.url);
      const page = await parsed(response);
      const result = page.getElementById("result");
      if (!result) throw new Error(causeIn(page) ?? `the server answered ${response.status}`);
      if (response.ok) showAnswer(page, upload);
      else showFailure(result);
    } catch (error) {
      if (!signal.aborted) showFailure(failedResult(error));
    } finally {
      if (!signal.aborted) form.removeAttribute("aria-busy");
    }
  }

  function settle() {
    pending?.abort();
    form.removeAttribute("aria-busy");
    byId("progress").textContent = "";
  }

  window.addEventListener("pageshow", (event) => event.persisted && settle());
  window.addEventListener("popstate", () => {
    if (here() === shown) return;
    const earlier = visited.get(here());
    if (!earlier) return location.reload();
    settle();
    typed.forEach((field, place) => (field.value = earlier.values[place]));
    kept = earlier.kept;
    picker.value = "";
    show(earlier.parts, earlier.title);
    remember();
  });
  form.addEventListener("submit", submit);
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  // The address bar then holds redacted text, whatever was typed into it.
  history.replaceState(history.state, "", byId("result").dataset.address);
  if (history.state?.text) {
    byId("text").value = history.state.text;
    if (!history.state.hasUpload) byId("kept").replaceChildren();
  }
  remember();
}

// A key presses the control that declares it: in a list of pairs, that of the pair in focus.
function pressShortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target.matches("input, textarea, select") || !/^[a-z]$/.test(event.key)) return;
  const pairs = [...document.querySelectorAll(".pair")];
  const current = event.target.closest(".pair");
  const step = { j: 1, k: -1 }[event.key];
  if (pairs.length && step) return pairs[current ? pairs.indexOf(current) + step : 0]?.focus();
  const controls = [...document.querySelectorAll(`[aria-keyshortcuts="${event.key}"]`)];
  controls.find((control) => [null, current].includes(control.closest(".pair")))?.click();
}

// Shows how far the search for pairs is, and then its pairs.
async function followSearch(section) {
  try {
    const response = await fetch(section.dataset.follow);
    const running = (await parsed(response)).getElementById(section.id);
    if (!running) return location.reload();
    running.querySelector("noscript").remove();
    section.replaceChildren(...running.children);
  } catch {
    section.textContent = "The server does not answer. Still trying…";
  }
  setTimeout(followSearch, POLL_MS, section);
}

// A chart is one stop of the Tab key, and the arrows walk its columns.
function walkColumns(chart) {
  const links = [...chart.querySelectorAll("a")];
  for (const link of links.slice(0, -1)) link.setAttribute("tabindex", "-1");
  chart.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (step && !event.altKey) links[links.indexOf(event.target) + step]?.focus();
  });
}

// A choice with the mouse applies at once. The keyboard passes other values on its way, so it waits for Enter.
function applyChoices(filters) {
  let byKeyboard = false;
  filters.addEventListener("pointerdown", () => (byKeyboard = false));
  filters.addEventListener("keydown", (event) => {
    byKeyboard = true;
    if (event.key !== "Enter" || !event.target.matches("select")) return;
    event.preventDefault();
    filters.requestSubmit();
  });
  filters.addEventListener("change", (event) => {
    if (!byKeyboard && event.target.closest(".choices")) filters.requestSubmit();
  });
}

document.querySelectorAll("form#facets").forEach(applyChoices);

const typedInto = document.querySelector("[data-candidates]");
if (typedInto) suggestWhileTyping(typedInto, document.getElementById("candidates"));

const form = document.querySelector("form.lookup");
if (form) {
  acceptDrops(form, form.elements.files);
  lookUpInPlace(form);
}

document.addEventListener("input", followEdits);
offerCopies();
document.addEventListener("keydown", pressShortcut);
document.querySelectorAll("[data-follow]").forEach(followSearch);
document.querySelectorAll(".timeline").forEach(walkColumns);
if (location.hash.startsWith("#pair-")) {
  (document.getElementById(location.hash.slice(1)) ?? [...document.querySelectorAll(".pair")].at(-1))?.focus();
}
