// Connects the report's controls to its address.
const SELECTS = ["subset", "reason", "rules", "order"];
const CHIPS = ["field", "slice"];
const CLEARED = Object.fromEntries([...SELECTS, ...CHIPS, "search", "page", "row", "sample"].map((key) => [key, ""]));
let listed = [];
let isTyping = false;

function draw() {
  const asked = view();
  const filters = Object.fromEntries([
    ...SELECTS.map((id) => [id, choose(id, asked.get(id))]),
    ...[...CHIPS, "search"].map((key) => [key, asked.get(key) ?? ""]),
  ]);
  if (byId("search").value !== filters.search) byId("search").value = filters.search;
  for (const id of CHIPS) Object.assign(byId(id), { hidden: !filters[id], textContent: `${id === "field" ? "Field " : ""}${filters[id]} ✕` });
  const sort = asked.get("sort") ?? "";
  part("reasons", filters.subset, () => drawReasons(filters.subset));
  part("fields", [filters.subset, sort], () => drawFields(filters.subset, sort));
  part("field", [filters.subset, filters.field], () => drawChosenField(filters.subset, filters.field));
  part("matches", filters, () => (listed = matching(filters)));

  const replies = rowNamed(rows);
  const row = asked.has("sample") ? replies.find((one) => one.sample + 1 === Number(asked.get("sample"))) : replies[0];
  // The list turns to the page that holds the open row.
  const wanted = listed.includes(row) ? Math.floor(listed.indexOf(row) / PAGE) : parseInt(asked.get("page")) || 0;
  const page = Math.max(0, Math.min(wanted, Math.ceil(listed.length / PAGE) - 1));
  part("list", [filters, page], () => drawList(listed, filters.rules, page));
  part("row", [filters, row?.label, asked.get("row"), asked.get("sample")], () => drawRow(asked, row, listed));
  byId("close").onclick = () => closeRow(row, page);
}

function closeRow(row, page) {
  go({ row: "", sample: "", page });
  const key = row && JSON.stringify(addressOf(row));
  [...byId("list").tBodies[0].rows].find((line) => line.dataset.key === key)?.focus();
}

function goToList() {
  byId("rows").scrollIntoView();
  byId("list").tBodies[0].rows[0]?.focus({ preventScroll: true });
}

function followAddress() {
  isTyping = false;
  draw();
}

const reasons = new Set(data.rules.flatMap((rules) => [...reasonCounts(rules, "").keys()]));
byId("subset").append(...subsets.map((name) => new Option(name, name)));
byId("reason").append(...[...reasons].sort().map((name) => new Option(name, name)));
if (data.weakest.length) drawWeakest();

for (const id of SELECTS) byId(id).oninput = () => go({ [id]: byId(id).value, page: "", ...(id === "subset" && { field: "" }) });
for (const id of CHIPS) {
  byId(id).onclick = () => {
    go({ [id]: "", page: "" });
    byId("reason").focus();
  };
}
byId("clear").onclick = () => go(CLEARED);
byId("row").oncancel = (event) => {
  event.preventDefault();
  byId("close").click();
};

// What is typed at one go is one step in the history.
byId("search").oninput = () => {
  go({ search: byId("search").value, page: "" }, isTyping);
  isTyping = true;
  byId("rows").scrollIntoView();
};
byId("search").onblur = () => (isTyping = false);
byId("search").onkeydown = (event) => {
  if (event.key === "Enter" && !event.isComposing) goToList();
};

addEventListener("click", (event) => {
  const link = event.target.closest("a[data-rows]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go({ ...CLEARED, ...Object.fromEntries(new URLSearchParams(link.hash.slice(1))) });
  goToList();
});
addEventListener("popstate", followAddress);

draw();
// A link to some rows opens at them.
if (Object.keys(CLEARED).some((key) => view().has(key))) byId("rows").scrollIntoView();
