// Text reaches a page only as text nodes. All that is shown follows from the address, so links and Back work.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const figure = (value) => (value === null ? "-" : value.toFixed(3));
const counted = (count) => count.toLocaleString("en");
const meaning = (name) => (Object.hasOwn(data.meanings, name) ? data.meanings[name] : "");
const view = () => new URLSearchParams(location.hash.slice(1));

function element(tag, content = [], properties = {}) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...[content].flat());
  return node;
}

function table(headers, lines) {
  const line = (tag) => (cells) => element("tr", cells.map((cell) => element(tag, cell)));
  return element("table", [element("thead", line("th")(headers)), element("tbody", lines.map(line("td")))]);
}

const block = (text) => element("pre", text, { tabIndex: 0 });
const diffTable = (diff) => table(["field", "expected", "actual"], diff.map((line) => line.map((cell) => cell ?? "(absent)")));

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

addEventListener("popstate", () => draw());
// A browser puts back what was in the controls after it has run the script.
addEventListener("pageshow", () => setTimeout(() => draw()));
