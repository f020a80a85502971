// Text reaches a page only as text nodes. All that is shown follows from the address, so links and Back work.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const counted = (count) => count.toLocaleString("en");
const some = (count, noun) => `${counted(count)} ${noun}${count === 1 ? "" : "s"}`;
const meaning = (name) => (Object.hasOwn(data.meanings, name) ? data.meanings[name] : "");
const view = () => new URLSearchParams(location.hash.slice(1));

// A score that is short of 1 is never rounded up to it.
const figure = (value) => (value === null ? "-" : (value < 1 ? Math.min(value, 0.999) : value).toFixed(3));

function element(tag, content = [], properties = {}) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...[content].flat().filter((child) => child !== null));
  return node;
}

const muted = (content, tag = "p") => element(tag, content, { className: "muted" });
const block = (text) => element("pre", text, { tabIndex: 0 });

// A score with its reason, coloured by whether it is right, partly right or wrong.
function verdict(value, reason) {
  const kind = value === null ? "unscored" : value === 1 ? "right" : value > 0 ? "partly" : "wrong";
  return element("span", [element("strong", figure(value)), ` ${reason}`], { className: `verdict ${kind}`, title: meaning(reason) });
}

// One step in the browser's history, or with `amend` a change to the last.
function go(changes, amend = false) {
  const next = view();
  for (const [key, value] of Object.entries(changes)) value ? next.set(key, value) : next.delete(key);
  if (`${next}` !== `${view()}`) history[amend ? "replaceState" : "pushState"](null, "", `#${next}`);
  draw();
}

function choose(id, value) {
  const select = byId(id);
  select.value = value ?? "";
  if (select.selectedIndex < 0) select.selectedIndex = 0;
  return select.value;
}

// Not `disabled`, which would drop the keyboard's focus.
function offer(id, exists, action) {
  byId(id).ariaDisabled = !exists;
  byId(id).onclick = () => exists && action();
}

// The row that the address names. In an address that was typed by hand, the id may hold a bare "+", "&" or "%".
function rowNamed(rows) {
  const typed = location.hash.match(/[#&]row=(.*)/)?.[1] ?? "";
  const decoded = new URLSearchParams(`id=${typed.replace(/[+&]/g, encodeURIComponent)}`).get("id");
  for (const id of [view().get("row"), decoded]) {
    const found = rows.filter((row) => row.id === id);
    if (found.length) return found;
  }
  return [];
}

// A table's row that opens something. Tab stops at one row of a table, and the arrow keys move among them.
function openingLine(cells, open) {
  const line = element("tr", cells, { tabIndex: -1, onclick: open });
  line.onfocus = () => {
    for (const other of line.parentElement.rows) other.tabIndex = other === line ? 0 : -1;
  };
  line.onkeydown = (event) => {
    const action = {
      ArrowDown: () => line.nextElementSibling?.focus(),
      ArrowUp: () => line.previousElementSibling?.focus(),
      Enter: open,
      " ": open,
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  };
  return line;
}

const painted = new Map();

// Draws a part again only if its inputs changed, which keeps its focus and scroll.
function part(name, inputs, paint) {
  if (painted.get(name) === JSON.stringify(inputs)) return;
  painted.set(name, JSON.stringify(inputs));
  const focused = document.activeElement?.dataset.key;
  paint();
  if (focused && document.activeElement === document.body) {
    [...document.querySelectorAll("[data-key]")].find((node) => node.dataset.key === focused)?.focus({ preventScroll: true });
  }
}

// A browser puts back what was in the controls after it has run the script.
addEventListener("pageshow", () => setTimeout(() => draw()));
