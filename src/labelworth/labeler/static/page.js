// The page moves on only when the server has said that an answer is on disk.

import { drawCurve, percent } from "./curve.js";
import { $, annotator, ask, complain, inTurn, once, post, save, welcome } from "./session.js";
import { Viewer } from "./viewer.js";

const REFRESH_MS = 3000;

const viewer = new Viewer($("stage"));
const page = crypto.randomUUID();
const buttons = new Map();
let classes = [];
const done = JSON.parse(sessionStorage.getItem("done") ?? "[]"); // what Undo can take back
let current = null;

async function render(view) {
  await viewer.show(view.images.map((image) => image.digest));
  current = view.images[0] ?? null;
  complain(current && !viewer.picture ? "This image cannot be shown. Skip it, or wait for another try." : "");
  $("empty").hidden = Boolean(current);
  $("name").textContent = current?.name ?? "";
  $("suggestion").hidden = !current?.suggestion;
  $("suggestion").textContent = `The model says: ${current?.suggestion}`;
  const skipped = view.skipped ? `, ${view.skipped} skipped` : "";
  $("progress").textContent = `${view.labeled} of ${view.total} labeled${skipped}. Round ${view.round}.`;
  classes = view.classes;
  const wanted = classes.map(buttonOf);
  const present = [...$("classes").children];
  if (wanted.length !== present.length || wanted.some((button, place) => button !== present[place])) $("classes").replaceChildren(...wanted);
  const last = view.model.curve.at(-1);
  $("accuracy").textContent = last
    ? `Accuracy ${percent(last.accuracy)} (95% interval ${percent(last.low)} to ${percent(last.high)}) on ${last.tested} random test images.`
    : "";
  $("outlook").textContent = view.model.outlook;
  $("state").textContent = view.model.state;
  drawCurve($("curve"), view.model.curve);
}

function buttonOf({ name, key, count }) {
  if (!buttons.has(name)) {
    const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
    buttons.set(name, make("button", { onclick: once(() => answer("label", name)) }));
    buttons.get(name).append(make("kbd", { textContent: key }), make("span", { textContent: name }), make("span", { className: "count" }));
  }
  buttons.get(name).lastChild.textContent = count;
  return buttons.get(name);
}

// An answer is of the image that was on the page when it was given.
function answer(action, label = "", shown = current) {
  if (action === "label" && !viewer.picture) return;
  const said = action === "undo" ? done.at(-1) : shown && { image: shown.digest, label, annotator };
  save(action, said && { ...said, page }, done, (view) => {
    sessionStorage.setItem("done", JSON.stringify(done.slice(-200)));
    $("last").textContent = { label: `Saved: ${label}`, skip: "Skipped", undo: `Undone: ${said.label || "skip"}` }[action];
    return render(view);
  });
}

function refresh() {
  return inTurn(() => post("visit", { page }).then((view) => render(view).then(() => view), (error) => complain(error.message)));
}

async function addClass() {
  await inTurn(() => {});
  const shown = current;
  const name = await ask("The new class of this image");
  if (name) answer("label", name, shown);
}

const ACTIONS = { undo: () => inTurn(() => setTimeout(answer, 0, "undo")), skip: () => answer("skip"), add: addClass };
Object.assign(ACTIONS, { in: () => viewer.zoom(1.5), out: () => viewer.zoom(1 / 1.5) });
const SHORTCUTS = { Backspace: "undo", " ": "skip", "/": "add", "+": "in", "=": "in", "-": "out" };
for (const [id, action] of Object.entries(ACTIONS)) $(id).onclick = ["in", "out"].includes(id) ? action : once(action);

addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.repeat) event.preventDefault();
  if ($("ask").open || event.ctrlKey || event.metaKey || event.altKey) return;
  // Caps Lock must not turn one class into another.
  const key = /^[a-z]$/i.test(event.key) ? event.key[event.shiftKey ? "toUpperCase" : "toLowerCase"]() : event.key;
  const name = classes.find((own) => own.key === key)?.name;
  if (name === undefined && !SHORTCUTS[key]) return;
  event.preventDefault();
  if (event.repeat) return; // a key that is held down would label images unseen
  if (name === undefined) ACTIONS[SHORTCUTS[key]]();
  else answer("label", name);
});
addEventListener("pagehide", () => post("leave", { page }));

await welcome((await refresh())?.annotator);
setInterval(refresh, REFRESH_MS);
