// The list of rows. Text reaches the page only as text nodes, and only one page of rows exists at a time.
const PAGE = 50;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const texts = data.texts;
const rows = data.rows.map(([id, sample, subset, published, strict, prompt, reply, diff, finish, picture]) => {
  const verdict = ([value, reason, detail]) => ({ value, reason, detail });
  const label = sample ? `${id} #${sample + 1}` : id;
  return { label, subset, published: verdict(published), strict: verdict(strict), prompt, reply, diff, finish, picture };
});
let shown = rows;
let page = 0;
let lowered;

function element(tag, content = [], className = "") {
  const node = document.createElement(tag);
  node.append(...[content].flat());
  node.className = className;
  return node;
}

const figure = (value) => (value === null ? "-" : value.toFixed(3));

function table(headers, lines) {
  const line = (tag) => (cells) => element("tr", cells.map((cell) => element(tag, cell)));
  return element("table", [line("th")(headers), ...lines.map(line("td"))]);
}

function open(row) {
  const verdicts = ["published", "strict"].map((rules) => [rules, figure(row[rules].value), row[rules].reason, texts[row[rules].detail]]);
  const parts = [element("h2", row.label), table(["rules", "value", "reason", "detail"], verdicts)];
  if (row.diff.length) {
    const lines = row.diff.map((line) => line.map((cell) => cell ?? "(absent)"));
    parts.push(element("h3", "Fields that differ"), table(["field", "expected", "actual"], lines));
  }
  if (row.picture) parts.push(element("h3", "Picture"), Object.assign(element("img"), { src: row.picture, alt: "The rendered reply" }));
  parts.push(element("h3", row.finish ? `Reply (finish reason: ${row.finish})` : "Reply"), element("pre", texts[row.reply]));
  parts.push(element("h3", "Prompt"), element("pre", texts[row.prompt]));
  byId("row-body").replaceChildren(...parts);
  byId("row").showModal();
}

function draw() {
  const rules = byId("rules").value;
  const lines = shown.slice(page * PAGE, (page + 1) * PAGE).map((row) => {
    const line = element("tr", [
      element("td", row.label),
      element("td", figure(row.published.value), "figure"),
      element("td", figure(row.strict.value), "figure"),
      element("td", row[rules].reason),
      element("td", texts[row[rules].detail]),
    ]);
    line.tabIndex = 0;
    line.onclick = () => open(row);
    line.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      open(row);
    };
    return line;
  });
  byId("list").tBodies[0].replaceChildren(...lines);
  const [first, total] = [page * PAGE, shown.length.toLocaleString("en")];
  byId("count").textContent = lines.length ? `${first + 1} to ${first + lines.length} of ${total}` : "No row matches";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + PAGE >= shown.length;
}

function filter() {
  const [query, subset, reason, rules] = ["search", "subset", "reason", "rules"].map((id) => byId(id).value);
  const needle = query.trim().toLowerCase();
  const hits = needle && (lowered ??= texts.map((text) => text.toLowerCase())).map((text) => text.includes(needle));
  const special = {
    "": () => true,
    "!failed": (row) => row[rules].value !== null && row[rules].value < 1,
    "!differ": (row) => row.published.value !== row.strict.value,
  };
  const hasReason = special[reason] ?? ((row) => row[rules].reason === reason);
  const found = (row) => row.label.toLowerCase().includes(needle) || [row.prompt, row.reply, row[rules].detail].some((i) => hits[i]);
  shown = rows.filter((row) => (!subset || row.subset === subset) && hasReason(row) && (!needle || found(row)));
  page = 0;
  draw();
}

function offer(id, values) {
  byId(id).append(...[...new Set(values)].sort().map((value) => new Option(value, value)));
}

offer("subset", rows.map((row) => row.subset));
offer("reason", rows.flatMap((row) => [row.published.reason, row.strict.reason]));
for (const id of ["search", "subset", "reason", "rules"]) byId(id).oninput = filter;
for (const [id, step] of [["previous", -1], ["next", 1]]) byId(id).onclick = () => ((page += step), draw());
for (const button of document.querySelectorAll(".reason")) {
  button.onclick = () => {
    const { reason } = button.dataset;
    byId("reason").value = reason;
    byId("rules").value = rows.some((row) => row.strict.reason === reason) ? "strict" : "published";
    filter();
    byId("rows").scrollIntoView();
  };
}
byId("close").onclick = () => byId("row").close();
filter();
