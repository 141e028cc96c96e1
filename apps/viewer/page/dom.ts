// Names and messages come from users' files and from other machines, so they are only ever set as text.

export function byId<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** Leaves text that has not changed alone, so that it can be selected while the page updates. */
export function setText(target: Element | string, text: string): void {
  const found = typeof target === 'string' ? byId(target) : target;
  if (found.textContent !== text) found.textContent = text;
}
