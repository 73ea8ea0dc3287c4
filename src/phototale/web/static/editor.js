// What the user does, turned into calls on the API.

import { $, call, element, showProblems } from "./page.js";
import { draw } from "./view.js";

const TOLD_WHOLE = 12;
const SELECTION = 10;
const NOT_PHOTOS = /^\.|\.(mov|mp4|m4v|avi|aae|xmp|json|txt|db|ini|thm)$/i;

let story;
let pending = 0;
let errors = [];
let uploading = null;
let saving = Promise.resolve();

function show(next = story) {
  if (next) draw((story = next));
  showProblems([...errors, ...(story?.problems ?? [])]);
  const work = uploading ?? story?.working;
  const busy = pending > 0 || Boolean(work);
  const unsaved = $("[data-typed]") !== null;
  const count = work?.total ? ` ${work.done} of ${work.total}` : "";
  $("#status").textContent = busy ? `${work?.stage ?? "Working"}${count}…` : unsaved ? "Not saved yet" : "Saved";
  Object.assign($("progress"), { hidden: !busy, value: work?.total ? work.done / work.total : 0 });
  document.body.dataset.busy = busy;
}

// Quick calls go one at a time, in the order made, so that no answer can overtake a later one.
function send(method, path, body) {
  const sent = saving.then(() => call(method, `/api/${path}`, body));
  saving = sent.catch(() => {});
  return sent.then((answer) => (show(answer), answer));
}

const refresh = () => send("GET", "story");

async function attempt(action) {
  errors = [];
  pending += 1;
  show();
  try {
    await action();
  } catch (error) {
    errors.push(error.message);
    await refresh().catch(() => {});
  }
  pending -= 1;
  show();
}

// Slow calls go beside the quick ones, so that typing is saved while the model writes.
async function slowly(method, path, body) {
  await saving;
  const answer = await call(method, `/api/${path}`, body);
  await refresh();
  return answer;
}

const retell = () => slowly("POST", "retell");

async function watch() {
  if (pending || story?.working !== null) await refresh().catch(() => {});
  setTimeout(watch, 400);
}

async function saveField(field, save) {
  const typed = field.value;
  await save(typed);
  if (field.value === typed) delete field.dataset.typed;
}

// Moments

const idOf = (node) => node.closest("li").dataset.id;
const itemOf = (id) => $(`#moments [data-id="${CSS.escape(id)}"]`);

async function move(id, place) {
  const ids = story.moments.map((moment) => moment.id).filter((other) => other !== id);
  if (place < 0 || place > ids.length) return;
  ids.splice(place, 0, id);
  await send("PUT", "order", { ids });
  await retell();
}

const placeOf = (id) => story.moments.findIndex((moment) => moment.id === id);

const actions = {
  up: (id) => move(id, placeOf(id) - 1),
  down: (id) => move(id, placeOf(id) + 1),
  hide: (id) => send("PATCH", `moments/${id}`, { hidden: !story.moments[placeOf(id)].imagined }).then(retell),
  imagine: (id) => send("POST", "moments", { after: id }).then(retell),
  async release(id) {
    $(".sentence", itemOf(id)).focus();
    await send("PATCH", `moments/${id}`, { text: null }).then(retell);
  },
  async note(id) {
    const added = await send("POST", "moments", { after: id });
    $(".note", itemOf(added.id)).focus();
    await retell();
  },
  async remove(id) {
    const neighbour = itemOf(id).nextElementSibling ?? itemOf(id).previousElementSibling;
    await send("DELETE", `moments/${id}`);
    if (neighbour) $(".sentence", neighbour).focus();
    await retell();
  },
  async reword(id) {
    const box = $(".wordings", itemOf(id));
    const { wordings } = await slowly("POST", `moments/${id}/wordings`);
    const close = () => ((box.hidden = true), $(".sentence", itemOf(id)).focus());
    const take = (text) => () => (close(), attempt(() => send("PATCH", `moments/${id}`, { text })));
    box.replaceChildren(
      ...wordings.map((text) => element("button", { textContent: text, onclick: take(text) })),
      element("button", { className: "quiet", textContent: "Keep it as it is", onclick: close }),
    );
    box.onkeydown = (event) => {
      if (event.key === "Escape") close();
    };
    box.hidden = false;
    box.firstChild.focus();
  },
};

$("#moments").addEventListener("click", ({ target }) => {
  if (target.dataset.do) attempt(() => actions[target.dataset.do](idOf(target)));
});

function commit(field) {
  if (field.dataset.typed === undefined) return;
  clearTimeout(field.timer);
  attempt(async () => {
    if (field.closest("#moments")) {
      const part = field.matches(".note") ? "note" : "text";
      await saveField(field, (value) => send("PATCH", `moments/${idOf(field)}`, { [part]: value }));
      if (part === "text" && field.value.trim()) return;
    } else {
      const parse = { length: Number, names: (text) => text.split(",").filter((name) => name.trim()) };
      await saveField(field, (value) => slowly("PATCH", "story", { [field.id]: (parse[field.id] ?? String)(value) }));
    }
    await retell();
  });
}

$("main").addEventListener("input", ({ target }) => {
  if (target.type === "file") return;
  target.dataset.typed = "";
  show();
  // A sentence is saved as it is typed. It stays marked, so no redraw moves the caret.
  clearTimeout(target.timer);
  if (!target.matches(".sentence") || !target.value.trim()) return;
  const save = () => send("PATCH", `moments/${idOf(target)}`, { text: target.value });
  target.timer = setTimeout(() => attempt(save), 700);
});
$("main").addEventListener("change", ({ target }) => target.matches("select, #length") && commit(target));
$("main").addEventListener("focusout", ({ target }) => target.matches("select, #length") || commit(target));
$("main").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !event.target.matches("textarea, input:not(#length)")) return;
  event.preventDefault();
  commit(event.target);
});
addEventListener("beforeunload", (event) => {
  const typed = [...document.querySelectorAll("[data-typed]")];
  if (typed.length) event.preventDefault();
  typed.forEach(commit);
});

$("#retell").onclick = () => attempt(() => send("PATCH", "story", { seed: (story.seed ?? 0) + 1 }).then(retell));
$("#aside").onclick = ({ target }) => {
  const id = target.closest("button")?.value;
  if (id) attempt(() => slowly("POST", `photos/${id}/restore`).then(retell));
};
for (const button of document.querySelectorAll("[data-export]")) {
  const form = button.dataset.export;
  button.onclick = () =>
    attempt(async () => {
      const href = URL.createObjectURL(await slowly("GET", `export/${form}`));
      element("a", { href, download: `story.${form}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    });
}

// Photos coming in, and moments being dragged

async function upload(given) {
  const files = given.filter((file) => !NOT_PHOTOS.test(file.name));
  if (!files.length) throw new Error("There are no photos among those files.");
  const fresh = !story.moments.length;
  let added = 0;
  for (const [done, file] of files.entries()) {
    uploading = { stage: "Looking", done, total: files.length };
    try {
      if (file.size > story.most_upload_bytes) throw new Error(`${file.name}: larger than the limit of ${story.most_upload_bytes / 1e6} MB`);
      await slowly("POST", `photos?name=${encodeURIComponent(file.name)}`, file);
      added += 1;
    } catch (error) {
      errors.push(error.message);
    }
  }
  uploading = null;
  if (fresh && story.moments.length > TOLD_WHOLE) await slowly("PATCH", "story", { length: SELECTION });
  if (added) await retell();
}

async function filesIn(entry) {
  if (entry.isFile) return [await new Promise((...settle) => entry.file(...settle))];
  const reader = entry.createReader();
  const files = [];
  for (let some; (some = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
    for (const inner of some) if (!/^[.@]/.test(inner.name)) files.push(...(await filesIn(inner)));
  }
  return files;
}

for (const button of document.querySelectorAll("[data-pick]")) {
  const input = $(`#${button.dataset.pick}`);
  button.onclick = () => input.click();
  input.onchange = () => {
    const files = [...input.files].filter((file) => !/\/[.@]/.test(file.webkitRelativePath));
    input.value = "";
    attempt(() => upload(files));
  };
}

let dragged = null;

function clearDrag() {
  document.body.classList.remove("dropping");
  $(".over")?.classList.remove("over");
}

addEventListener("dragstart", (event) => {
  if (!event.target.matches?.(".frame")) return;
  dragged = idOf(event.target);
  event.dataTransfer.setData("application/x-moment", dragged);
});
addEventListener("dragend", () => ((dragged = null), clearDrag()));
addEventListener("dragleave", clearDrag);
addEventListener("dragover", (event) => {
  if (dragged) event.target.closest?.("#moments li")?.classList.add("over");
  else if (event.dataTransfer.types.includes("Files")) document.body.classList.add("dropping");
  else return;
  event.preventDefault();
});
addEventListener("drop", (event) => {
  const [id, onto] = [dragged, event.target.closest?.("#moments li")];
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  if (!id && !items.length) return;
  event.preventDefault();
  clearDrag();
  if (id) return onto && attempt(() => move(id, placeOf(onto.dataset.id)));
  const sources = items.map((item) => item.webkitGetAsEntry() ?? item.getAsFile());
  attempt(async () => upload((await Promise.all(sources.map((one) => (one instanceof File ? [one] : filesIn(one))))).flat()));
});

attempt(refresh).then(watch);
