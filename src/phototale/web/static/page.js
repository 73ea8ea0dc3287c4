// What both pages need. Text only ever enters the page through textContent, value or alt.

export const $ = (selector, within = document) => within.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export async function call(method, path, body) {
  const json = body !== undefined && !(body instanceof Blob);
  let response;
  try {
    response = await fetch(path, {
      method,
      body: json ? JSON.stringify(body) : body,
      headers: json ? { "Content-Type": "application/json" } : {},
      keepalive: json && method === "PATCH", // an edit still arrives if the tab is closing
    });
  } catch {
    throw new Error("The server cannot be reached, so that was not saved.");
  }
  if (response.ok) return response.headers.has("Content-Disposition") ? response.blob() : response.json();
  const answer = await response.json().catch(() => ({}));
  throw new Error(answer.error ?? `The server answered ${response.status}.`);
}

export function showProblems(problems) {
  $("#problems").textContent = problems.join("\n");
  $("#problems").hidden = !problems.length;
}
