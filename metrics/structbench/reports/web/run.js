// Only one page of rows exists at a time. A part is drawn again only if it changes, which keeps focus and scroll.
const PAGE = 50;
const { texts } = data;
const rows = data.rows.map(([id, sample, subset, found, prompt, reply, diff, fields, finish, picture]) => {
  const verdicts = Object.fromEntries(found.map(([value, reason, detail], n) => [data.rules[n], { value, reason, detail }]));
  return { label: sample ? `${id} #${sample + 1}` : id, subset, verdicts, prompt, reply, diff, fields, finish, picture };
});
const subsets = Object.keys(data.counts[data.rules.at(-1)]);
const drawn = {};
let lowered;
let typing = false;

function part(name, inputs, paint) {
  if (drawn[name] === JSON.stringify(inputs)) return;
  drawn[name] = JSON.stringify(inputs);
  const focused = document.activeElement?.dataset.key;
  paint();
  if (focused && document.activeElement === document.body) {
    [...document.querySelectorAll("[data-key]")].find((node) => node.dataset.key === focused)?.focus({ preventScroll: true });
  }
}

function button(content, key, onclick, properties = {}) {
  const node = element("button", content, { onclick, ...properties });
  node.dataset.key = key;
  return node;
}

function showRows(changes) {
  go({ search: "", reason: "", field: "", page: "", row: "", ...changes });
  byId("rows").scrollIntoView();
  byId("list").tBodies[0].rows[0]?.focus({ preventScroll: true });
}

function reasonCounts(rules, subset) {
  const counts = new Map();
  for (const [name, reasons] of Object.entries(data.counts[rules])) {
    for (const [reason, count] of !subset || name === subset ? Object.entries(reasons) : []) counts.set(reason, (counts.get(reason) ?? 0) + count);
  }
  return counts;
}

function drawReasons(subset) {
  const counts = data.rules.map((rules) => reasonCounts(rules, subset));
  const last = counts.at(-1);
  const sum = (reasons) => reasons.reduce((total, reason) => total + (last.get(reason) ?? 0), 0);
  const failures = [...new Set(counts.flatMap((found) => [...found.keys()]))].filter((reason) => reason !== "ok" && !data.unscored.includes(reason));
  const longest = Math.max(1, ...counts.flatMap((found) => failures.map((reason) => found.get(reason) ?? 0)));
  const lines = failures.sort((a, b) => sum([b]) - sum([a])).map((reason) => {
    const bars = data.rules.map((rules, n) => {
      const count = counts[n].get(reason) ?? 0;
      const length = element("i");
      length.style.width = `${(70 * count) / longest}%`;
      const bar = button([length, `${counted(count)} ${rules}`], `${rules} ${reason}`, () => showRows({ reason, rules }), { className: `bar ${rules}`, disabled: !count });
      Object.assign(bar.dataset, { reason, rules });
      return bar;
    });
    return element("div", [element("div", [element("strong", reason), element("p", meaning(reason), { className: "muted" })]), element("div", bars)], { className: "reason" });
  });
  byId("bars").replaceChildren(...(lines.length ? lines : [element("p", "No row failed.", { className: "muted" })]));
  byId("totals").textContent = `${counted(sum([...last.keys()]))} rows: ${counted(sum(["ok"]))} right, ${counted(sum(failures))} failed, ${counted(sum(data.unscored))} unscored`;
}

function drawFields(subset, sort) {
  const columns = ["field", ...(subset || subsets.length < 2 ? [] : ["subset"]), "f1", "n", "right", "wrong", "missing", "unexpected", "precision", "recall"];
  const [down, by] = [sort.startsWith("-"), columns.includes(sort.replace("-", "")) ? sort.replace("-", "") : "f1"];
  const order = (a, b) => (a[by] < b[by] ? -1 : a[by] > b[by] ? 1 : 0) * (down ? -1 : 1);
  // A key that gold never has is no weak field of gold's.
  const fields = data.fields.filter((line) => !subset || line.subset === subset).sort((a, b) => (by === "f1" && !a.n - !b.n) || order(a, b));
  const headers = columns.map((name) => button(name + (name === by ? (down ? " ↓" : " ↑") : ""), `sort ${name}`, () => go({ sort: name === by && !down ? `-${name}` : name }), { className: "link" }));
  const cell = (line, name) =>
    name === "field"
      ? button(line.field, `${line.subset} ${line.field}`, () => showRows({ subset: line.subset, field: line.field, rules: "" }), { className: "link" })
      : ["f1", "precision", "recall"].includes(name) ? figure(line[name]) : String(line[name]);
  const lines = fields.slice(0, 100).map((line) => columns.map((name) => cell(line, name)));
  const note = !fields.length ? "These rows have no gold to count fields against." : fields.length > 100 ? `The first 100 of ${counted(fields.length)} fields.` : "";
  byId("field-table").replaceChildren(...(fields.length ? [table(headers, lines)] : []), element("p", note, { className: "muted" }));
}

function matching(search, subset, reason, rules, field) {
  const needle = search.trim().toLowerCase();
  const hits = needle && (lowered ??= texts.map((text) => text.toLowerCase())).map((text) => text.includes(needle));
  const special = new Map([
    ["", (verdict) => verdict.value !== null || needle],
    ["!failed", (verdict) => verdict.value !== null && verdict.value < 1],
    ["!unscored", (verdict) => verdict.value === null],
    ["!differ", (verdict, row) => Object.values(row.verdicts).some((other) => other.value !== verdict.value)],
  ]);
  const hasReason = special.get(reason) ?? ((verdict) => verdict.reason === reason);
  const found = (row) => row.label.toLowerCase().includes(needle) || [row.prompt, row.reply, row.verdicts[rules].detail].some((n) => hits[n]);
  const fieldNumber = field && texts.indexOf(field);
  return rows.filter((row) => (!subset || row.subset === subset) && hasReason(row.verdicts[rules], row) && (!field || row.fields.includes(fieldNumber)) && (!needle || found(row)));
}

function drawList(filters, asked) {
  const [shown, rules] = [matching(...filters), filters[3]];
  const page = Math.max(0, Math.min(asked, Math.ceil(shown.length / PAGE) - 1));
  const lines = shown.slice(page * PAGE, (page + 1) * PAGE).map((row) => {
    const { reason, detail } = row.verdicts[rules];
    const values = data.rules.map((name) => element("td", figure(row.verdicts[name].value), { className: `figure ${name}` }));
    const line = element("tr", [element("td", row.label), ...values, element("td", reason, { title: meaning(reason) }), element("td", texts[detail])], { tabIndex: 0 });
    line.dataset.key = row.label;
    line.onclick = () => go({ row: row.label });
    line.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      line.click();
    };
    return line;
  });
  byId("list").tBodies[0].replaceChildren(...lines);
  byId("count").textContent = lines.length ? `${page * PAGE + 1} to ${page * PAGE + lines.length} of ${counted(shown.length)}` : "No row matches";
  for (const [id, next] of [["previous", page - 1], ["next", page + 1]]) {
    const exists = next >= 0 && next * PAGE < shown.length;
    // Not `disabled`, which would drop the keyboard's focus.
    byId(id).ariaDisabled = !exists;
    byId(id).onclick = () => exists && go({ page: next });
  }
}

function drawRow(label) {
  const row = label && rows.find((other) => other.label === label);
  if (!row) return byId("row").close();
  const verdicts = Object.entries(row.verdicts).map(([rules, { value, reason, detail }]) =>
    element("p", [element("span", `${rules} ${figure(value)} ${reason}`, { className: `key ${rules}`, title: meaning(rules) }), ` ${meaning(reason)}. ${texts[detail]}`]),
  );
  const parts = [element("h2", row.label), ...verdicts];
  if (row.diff.length) parts.push(element("h3", `Fields that differ (${counted(row.diff.length)})`), diffTable(row.diff));
  if (row.picture) parts.push(element("h3", "Picture"), element("img", [], { src: row.picture, alt: "The rendered reply" }));
  parts.push(element("h3", row.finish ? `Reply (finish reason: ${row.finish})` : "Reply"), block(texts[row.reply]));
  parts.push(element("h3", "Prompt"), block(texts[row.prompt] || "These results hold no prompt."));
  byId("row-body").replaceChildren(...parts);
  if (!byId("row").open) byId("row").showModal();
}

function draw() {
  const asked = view();
  const [subset, reason, rules] = ["subset", "reason", "rules"].map((id) => choose(id, asked.get(id)));
  const [search, field, sort, row] = ["search", "field", "sort", "row"].map((key) => asked.get(key) ?? "");
  if (byId("search").value !== search) byId("search").value = search;
  Object.assign(byId("field"), { hidden: !field, textContent: `Field ${field} ✕` });
  const [filters, page] = [[search, subset, reason, rules, field], parseInt(asked.get("page")) || 0];
  part("reasons", subset, () => drawReasons(subset));
  part("fields", [subset, sort], () => drawFields(subset, sort));
  part("list", [filters, page], () => drawList(filters, page));
  part("row", row, () => drawRow(row));
}

const reasons = new Set(data.rules.flatMap((rules) => [...reasonCounts(rules, "").keys()]));
for (const [id, values] of [["subset", subsets], ["reason", [...reasons].sort()]]) byId(id).append(...values.map((value) => new Option(value, value)));
for (const id of ["subset", "reason", "rules"]) byId(id).oninput = () => go({ [id]: byId(id).value, page: "", ...(id === "subset" && { field: "" }) });
// What is typed at one go is one step.
byId("search").oninput = () => ((typing = go({ search: byId("search").value, page: "" }, typing) ?? true));
byId("search").onblur = () => (typing = false);
addEventListener("popstate", () => (typing = false));
byId("field").onclick = () => go({ field: "", page: "" });
byId("clear").onclick = () => go(Object.fromEntries([...view().keys()].map((key) => [key, ""])));
byId("close").onclick = () => go({ row: "" });
byId("row").oncancel = (event) => (event.preventDefault(), go({ row: "" }));
draw();
