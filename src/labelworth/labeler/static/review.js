// One finding at a time, from the most suspect down. The page moves on once a decision is on disk.

import { $, annotator, complain, once, post, save, welcome } from "./session.js";
import { Viewer } from "./viewer.js";

const viewer = new Viewer($("stage"));
const done = [];
let current = null;

async function render(view) {
  await viewer.show(view.findings.map((finding) => finding.id));
  current = view.findings[0] ?? null;
  const { kind, score, image, old, new: wanted } = current ?? {};
  complain(current && !viewer.picture ? "This image cannot be shown. It may have moved since the audit." : "");
  const boxes = Object.entries({ old, new: wanted }).filter(([, label]) => label?.length > 1);
  if (viewer.picture) viewer.mark(Object.fromEntries(boxes.map(([name, label]) => [name, label.slice(1)])));
  $("empty").hidden = Boolean(current);
  $("kind").textContent = kind ?? "";
  $("old").textContent = current ? `Now: ${old?.[0] ?? "no label"}` : "";
  $("new").textContent = current ? `If accepted: ${wanted?.[0] ?? "no label"}` : "";
  $("name").textContent = current ? `${image}, score ${score.toFixed(2)}` : "";
  $("progress").textContent = `${view.accepted} accepted, ${view.rejected} rejected.`;
  return view;
}

function decide(action) {
  const said = action === "undo" ? done.at(-1) : viewer.picture && { finding: current.id, annotator };
  save(action, said, done, (view) => {
    $("last").textContent = { accept: "Accepted", reject: "Rejected", undo: "Undone" }[action];
    return render(view);
  });
}

const KEYS = { y: "accept", n: "reject", Backspace: "undo", "+": "in", "=": "in", "-": "out" };
for (const action of ["accept", "reject", "undo"]) $(action).onclick = once(() => decide(action));
$("in").onclick = () => viewer.zoom(1.5);
$("out").onclick = () => viewer.zoom(1 / 1.5);
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.repeat) event.preventDefault();
  const action = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  if (!action || $("ask").open || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (!event.repeat) $(action).click();
});

await welcome((await post("visit").then(render, (error) => complain(error.message)))?.annotator);
