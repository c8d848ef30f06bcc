// Calls to the REST API, and what their failures mean to a person.

export const UNREACHABLE = "The server cannot be reached.";
const BY_STATUS = {
  401: "You are signed out. Reload the page and sign in.",
  404: "This has been deleted, or you are no longer a member of its project.",
  502: UNREACHABLE,
  503: UNREACHABLE,
};

/** From the cookie, which stays current when the user signs in again in another tab. */
export const csrfToken = () => document.cookie.match(/(?:^|; )seedscope_csrf=([^;]*)/)?.[1] ?? "";

/** Call the API as the signed-in user. Errors carry a sentence, and the status if there is one. */
export async function call(method, url, body, options = {}) {
  const headers = { "X-CSRFToken": csrfToken() };
  let response;
  try {
    response = await fetch(url, { method, headers, body: body && JSON.stringify(body), ...options });
  } catch {
    throw new Error(method === "GET" ? UNREACHABLE : `${UNREACHABLE} This was not saved.`);
  }
  const text = await response.text();
  if (!response.ok) throw refusal(response.status, text);
  return JSON.parse(text);
}

export function refusal(status, text) {
  let message = `The server answered with error ${status}.`;
  if (status === 403) message = "This page has expired, or your role does not allow this. Reload it.";
  if (status === 413) message = "The file is larger than the server or its proxy allows.";
  if (text.startsWith("{")) {
    const { detail } = JSON.parse(text);
    message = typeof detail === "string" ? detail : detail.map((fault) => fault.msg).join(" ");
  }
  return Object.assign(new Error(BY_STATUS[status] ?? message), { status });
}
