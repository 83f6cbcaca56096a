// Calls to the REST API.

export const ROOT = new URL("..", import.meta.url).pathname.slice(0, -1); // a proxy's path prefix, if any
export const API = `${ROOT}/api/v1`;
const TIMEOUT_MS = 20000;

/** The server understood and said no: asking again will not help. */
export class Refused extends Error {
  constructor(status, detail) {
    super(sentence(detail));
    Object.assign(this, { status, detail });
  }
}

export function sentence(text) {
  return /^[a-z]+ /.test(text) ? `${text[0].toUpperCase()}${text.slice(1)}.` : text;
}

/** The reply's JSON. A login page or a proxy's error in its place counts as a network failure. */
export function interpret(status, text) {
  if (status === 204) return null;
  const body = JSON.parse(text);
  if (status < 300) return body;
  if (status < 500 && ![408, 429].includes(status)) throw new Refused(status, body.detail);
  throw Object.assign(new Error(body.detail), { status });
}

/** With `keepalive` it outlives the page. */
export async function call(method, url, body, { headers = {}, keepalive = false } = {}) {
  const request = new AbortController(); // Safari 15 has no timeout signal
  const timer = setTimeout(() => request.abort(), TIMEOUT_MS);
  try {
    const response = await fetch(url, {
      method,
      headers: body ? { "content-type": "application/json", ...headers } : headers,
      body: body && JSON.stringify(body),
      signal: request.signal,
      keepalive,
    });
    return interpret(response.status, await response.text());
  } finally {
    clearTimeout(timer);
  }
}
