// The reasons and the fields of the chosen config. Each leads to its rows.
const MOST_FIELDS = 100;
const LEADING_FIELDS = 4;
const subsets = Object.keys(data.counts[data.rules.at(-1)]);

function rowsLink(content, filters, properties = {}) {
  const asked = new URLSearchParams(Object.entries(filters).filter(([, value]) => value));
  const link = element("a", content, { href: `#${asked}`, ...properties });
  Object.assign(link.dataset, { rows: "", key: `${asked}` });
  return link;
}

function reasonCounts(rules, subset) {
  const counts = new Map();
  for (const [name, reasons] of Object.entries(data.counts[rules])) {
    if (subset && name !== subset) continue;
    for (const [reason, count] of Object.entries(reasons)) counts.set(reason, (counts.get(reason) ?? 0) + count);
  }
  return counts;
}

function reasonBar(filters, count, longest) {
  const length = element("i");
  length.style.width = `calc((100% - 7.5em) * ${count / longest})`;
  const content = [length, data.rules.length > 1 ? `${counted(count)} ${filters.rules}` : counted(count)];
  const className = `bar ${filters.rules}`;
  const bar = count ? rowsLink(content, filters, { className }) : element("span", content, { className });
  Object.assign(bar.dataset, { reason: filters.reason, rules: filters.rules });
  return bar;
}

function drawReasons(subset) {
  const counts = data.rules.map((rules) => reasonCounts(rules, subset));
  const last = counts.at(-1);
  const sum = (reasons) => reasons.reduce((total, reason) => total + (last.get(reason) ?? 0), 0);
  const met = new Set(counts.flatMap((found) => [...found.keys()]));
  const failures = [...met].filter((reason) => reason !== "ok" && !data.unscored.includes(reason));
  const longest = Math.max(1, ...counts.flatMap((found) => failures.map((reason) => found.get(reason) ?? 0)));
  const lines = failures.sort((a, b) => sum([b]) - sum([a])).map((reason) => {
    const bars = data.rules.map((rules, n) => reasonBar({ subset, reason, rules }, counts[n].get(reason) ?? 0, longest));
    const name = element("div", [element("strong", reason), muted(meaning(reason))]);
    return element("div", [name, element("div", bars)], { className: "reason" });
  });
  byId("bars").replaceChildren(...(lines.length ? lines : [muted("No row failed.")]));
  const parts = [`${counted(sum(["ok"]))} right`, `${counted(sum(failures))} failed`, `${counted(sum(data.unscored))} unscored`];
  const total = sum([...last.keys()]);
  byId("totals").textContent = `${data.has_samples && total !== 1 ? `${counted(total)} replies` : some(total, "row")}: ${parts.join(", ")}`;
}

const fieldLink = (line) => rowsLink(fieldName(line.field), { subset: subsets.length > 1 && line.subset, field: line.field });

function fieldCell(line, column) {
  if (column === "field") return element("td", fieldLink(line));
  if (column === "subset") return element("td", line.subset);
  const isShare = ["f1", "precision", "recall"].includes(column);
  return element("td", isShare ? figure(line[column]) : counted(line[column]), { className: "figure" });
}

function drawFields(subset, sort) {
  const named = subset || subsets.length < 2 ? ["field"] : ["field", "subset"];
  const columns = [...named, "f1", "n", "right", "wrong", "missing", "unexpected", "precision", "recall"];
  const isDown = sort.startsWith("-");
  const by = columns.find((column) => column === sort.replace("-", "")) ?? "f1";
  const order = (a, b) => (a[by] < b[by] ? -1 : a[by] > b[by] ? 1 : 0) * (isDown ? -1 : 1);
  // A key that gold never has is no weak field of gold's.
  const fields = data.fields.filter((line) => !subset || line.subset === subset).sort((a, b) => (by === "f1" && !a.n - !b.n) || order(a, b));
  if (!fields.length) return byId("field-table").replaceChildren(muted("These rows have no gold to count fields against."));

  const headers = columns.map((name) => {
    const onclick = () => go({ sort: name === by && !isDown ? `-${name}` : name });
    const button = element("button", name + (name === by ? (isDown ? " ↓" : " ↑") : ""), { className: "link", onclick });
    button.dataset.key = `sort ${name}`;
    return element("th", button, { className: named.includes(name) ? "" : "figure" });
  });
  const lines = fields.slice(0, MOST_FIELDS).map((line) => element("tr", columns.map((column) => fieldCell(line, column))));
  const table = element("table", [element("thead", element("tr", headers)), element("tbody", lines)]);
  const note = fields.length > MOST_FIELDS ? [muted(`The first ${MOST_FIELDS} of ${counted(fields.length)} fields.`)] : [];
  byId("field-table").replaceChildren(table, ...note);
}

function weakField(line) {
  const faults = ["wrong", "missing", "unexpected"].filter((kind) => line[kind]).map((kind) => `${counted(line[kind])} ${kind}`);
  const counts = `${counted(line.right)} of ${counted(line.n)} right, ${faults.join(", ")}`;
  const where = subsets.length > 1 ? `, in ${line.subset}` : "";
  // The sentence has its flag between backticks, and the field's name within the flag may hold more.
  const [, words, flag] = line.suggestion?.match(/^([^`]*)`(.*)`$/s) ?? [];
  return element("article", [
    element("h3", [fieldLink(line), element("span", `F1 ${figure(line.f1)}`, { className: "figure" })]),
    muted(counts + where),
    flag ? element("p", [words, element("code", flag)], { className: "suggestion" }) : null,
    line.mismatches.length ? diffTable(line.mismatches, "times", (one) => `${counted(one.count)}×`) : null,
  ]);
}

function drawWeakest() {
  const cards = data.weakest.map(weakField);
  const [more, rest] = [byId("more-weak"), cards.slice(LEADING_FIELDS)];
  byId("weak-fields").append(...cards.slice(0, LEADING_FIELDS));
  more.hidden = !rest.length;
  more.firstElementChild.textContent = rest.length === 1 ? "The next weakest field" : `The next ${counted(rest.length)} weakest fields`;
  more.lastElementChild.append(...rest);
}

function drawChosenField(subset, field) {
  const line = data.weakest.find((one) => one.field === field && (one.subset === subset || subsets.length < 2));
  byId("chosen-field").replaceChildren(...(line ? [weakField(line)] : []));
}
