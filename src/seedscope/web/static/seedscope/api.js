/** Call the REST API as the signed-in user. Errors carry a sentence, and the status if any. */
export async function call(method, url, body) {
  const headers = { "X-CSRFToken": document.body.dataset.csrf };
  let response;
  try {
    response = await fetch(url, { method, headers, body: body && JSON.stringify(body) });
  } catch {
    throw new Error("The server cannot be reached, so this was not saved.");
  }
  const text = await response.text();
  if (!response.ok) throw refusal(response.status, text);
  return JSON.parse(text);
}

export function refusal(status, text) {
  let message = `The server answered with error ${status}.`;
  if (status === 413) message = "The file is larger than the server or its proxy allows.";
  if (status === 401) message = "You are signed out. Reload the page and sign in.";
  else if (text.startsWith("{")) {
    const { detail } = JSON.parse(text);
    message = typeof detail === "string" ? detail : detail.map((fault) => fault.msg).join(" ");
  }
  return Object.assign(new Error(message), { status });
}
