import { $, call, element, showProblems } from "./page.js";

const ASPECTS = {
  fluency: "Is it grammatical, and easy to read?",
  relevance: "Is it about these photos?",
  coherence: "Do its sentences belong together?",
  informativeness: "Is it rich and varied?",
};

let rater = localStorage.getItem("rater");
let task = null;
let waiting = false;

function scale([aspect, question]) {
  const name = element("b", { textContent: `${aspect[0].toUpperCase()}${aspect.slice(1)}. ` });
  const marks = [1, 2, 3, 4, 5].map((value) =>
    element("label", {}, element("input", { type: "radio", name: aspect, value, required: true }), `${value}`),
  );
  return element("fieldset", {}, element("legend", {}, name, question), ...marks);
}

function show(view) {
  task = view?.task ?? null;
  $("#enter").hidden = Boolean(view);
  $("#leave").hidden = !view;
  $("#answer").hidden = task === null;
  $("#thanks").hidden = !view || task !== null;
  $("#status").textContent = view ? `${view.done} of ${view.total} done` : "";
  $("progress").value = view ? view.done / view.total : 0;
  if (task === null) return;
  const pairwise = view.kind === "pairwise";
  $("#question").textContent = pairwise
    ? "Which story tells these photos better?"
    : "Rate this story, from 1 (poor) to 5 (excellent).";
  $("#photos").replaceChildren(...view.photos.map((src, n) => element("img", { src, alt: `Photo ${n + 1}` })));
  $("#stories").replaceChildren(
    ...view.stories.map((textContent, n) => {
      const label = element("div", { className: "soft", textContent: pairwise ? `Story ${"AB"[n]}` : "" });
      return element("article", {}, label, element("p", { textContent }));
    }),
  );
  $("#choices").hidden = !pairwise;
  $("#next").hidden = pairwise;
  $("#marks").replaceChildren(...(pairwise ? [] : Object.entries(ASPECTS).map(scale)));
  $("#question").focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function ask(method, path, body) {
  if (waiting) return;
  waiting = true;
  const who = `?rater=${encodeURIComponent(rater)}`;
  try {
    show(await call(method, `/api/${path}${who}`, body));
    showProblems([]);
  } catch (error) {
    showProblems([error.message]);
    const current = await call("GET", `/api/task${who}`).catch(() => null);
    if (current && current.task !== task) show(current);
  }
  waiting = false;
}

$("#enter").onsubmit = (event) => {
  event.preventDefault();
  localStorage.setItem("rater", (rater = $("#rater").value));
  ask("GET", "task");
};
$("#leave").onclick = () => (localStorage.removeItem("rater"), show(null));
// The second click of a double-click would answer the next task unread.
$("#choices").addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
$("#answer").onsubmit = (event) => {
  event.preventDefault();
  const marks = [...new FormData(event.target)].map(([aspect, value]) => [aspect, Number(value)]);
  ask("PUT", `answers/${task}`, marks.length ? Object.fromEntries(marks) : { choice: event.submitter.value });
};

if (rater) ask("GET", "task");
else show(null);
