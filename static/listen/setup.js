// What the server says about this test, and its messages in the listener's language.

export const setup = JSON.parse(document.querySelector("main").dataset.setup);
const messages = new Map(Object.entries(setup.messages));

/** `english` in the test's language, with its {placeholders} filled. */
export function say(english, values = {}) {
  return (messages.get(english) ?? english).replace(/{(\w+)}/g, (whole, name) => values[name] ?? whole);
}

export const fromTemplate = (id) => document.getElementById(id).content.cloneNode(true);
