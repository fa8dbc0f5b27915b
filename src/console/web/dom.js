// Every element is made here. A string only ever becomes a text node, with its hidden characters spelt out.

const HIDDEN = /((?!\t)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])/u;

/** @param {string} character */
function spelt(character) {
  const mark = document.createElement('mark');
  const code = character.codePointAt(0) ?? 0;
  mark.textContent = { 10: '\\n', 13: '\\r' }[code] ?? `\\u${code.toString(16).padStart(4, '0')}`;
  mark.title = 'A hidden character';
  return mark;
}

/**
 * @param {Element} parent
 * @param {Child} child
 */
function append(parent, child) {
  if (Array.isArray(child)) child.forEach((one) => append(parent, one));
  else if (child instanceof Node) parent.append(child);
  else if (child || child === 0) String(child).split(HIDDEN).forEach((part, at) => parent.append(at % 2 ? spelt(part) : part));
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  append(element, children);
  return element;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 */
function dress(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? '' : String(value));
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export const h = (tag, attributes = {}, ...children) => fill(dress(document.createElement(tag), attributes), children);

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export const svg = (tag, attributes, ...children) =>
  fill(dress(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes), children);

/**
 * Returns a function that shows a list in `parent`. An item that has not changed keeps its element, and so its focus.
 * @template Item
 * @param {Element} parent
 * @param {(item: Item) => Element} make
 * @param {(item: Item) => unknown} [essence] the part of an item that counts as a change
 */
export function liveList(parent, make, essence = (item) => item) {
  /** @type {Map<string, Element>} */
  let shown = new Map();
  return (/** @type {Item[]} */ items) => {
    const next = new Map(items.map((item) => {
      const key = JSON.stringify(essence(item));
      return [key, shown.get(key) ?? make(item)];
    }));
    for (const [key, element] of shown) if (!next.has(key)) element.remove();
    [...next.values()].forEach((element, at) => parent.children[at] === element || parent.insertBefore(element, parent.children[at]));
    shown = next;
  };
}
