// What both pages do: know who is there, and talk to the server.

export const $ = (id) => document.getElementById(id);
export let annotator = sessionStorage.getItem("annotator") ?? "";
let answering = false;
let turn = Promise.resolve();

// One request at a time, so that an older view never replaces a newer.
export function inTurn(work) {
  return (turn = turn.then(work, work));
}

export async function post(path, body = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, keepalive: true };
  const response = await fetch(`api/${path}`, { ...options, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server does not answer. Start it again, and go on here.");
  });
  const view = await response.json().catch(() => ({ detail: response.statusText }));
  if (!response.ok) throw new Error(view.detail);
  return view;
}

export function complain(text) {
  $("problem").textContent = text;
  $("problem").hidden = !text;
}

// Sends `said`, unless another answer is under way. `done` holds what Undo can take back, and
// `saved` gets the next view once the answer is on disk.
export async function save(action, said, done, saved) {
  if (answering || !annotator || !said) return;
  answering = true;
  await inTurn(async () => {
    try {
      const view = await post("answer", { ...said, action });
      if (action === "undo") done.pop();
      else done.push(said);
      await saved(view);
    } catch (error) {
      $("last").textContent = "Not saved";
      complain(`That answer is not saved. ${error.message}`);
    }
  });
  answering = false;
}

// A double click, or Enter on a button that kept the focus, would answer for an image unseen.
export function once(action) {
  return (event) => {
    if (event.detail) event.currentTarget.blur();
    if (event.detail < 2) action();
  };
}

export function ask(question, suggested = "") {
  $("question").textContent = question;
  $("ask").returnValue = "";
  $("ask").showModal();
  $("reply").value = suggested;
  $("reply").select();
  return new Promise((resolve) => {
    $("ask").onclose = () => resolve($("ask").returnValue && $("reply").value.trim());
  });
}

async function introduce(suggested) {
  do annotator = (await ask("Your name, which is kept with each answer", suggested)) || annotator;
  while (!annotator);
  sessionStorage.setItem("annotator", annotator);
  $("who").textContent = annotator;
}

export async function welcome(given) {
  annotator ||= given ?? "";
  $("who").onclick = once(() => introduce(annotator));
  if (annotator) $("who").textContent = annotator;
  else await introduce("");
}
