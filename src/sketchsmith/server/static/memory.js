// What a reload must not lose. It is kept in this tab alone, and goes when the tab is closed.

const keyOf = (name) => `${location.pathname} ${name}`;

export function remember(name, value) {
  try {
    sessionStorage.removeItem(keyOf(name));
    sessionStorage.setItem(keyOf(name), JSON.stringify(value));
  } catch {
    // The storage is full, or the browser forbids it in an embedded page.
  }
}

export function recall(name) {
  try {
    return JSON.parse(sessionStorage.getItem(keyOf(name)));
  } catch {
    return null;
  }
}
