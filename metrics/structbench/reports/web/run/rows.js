// The list of rows, of which one page exists at a time, and the dialog that shows one row.
const PAGE = 50;
const { texts } = data;
const rows = data.rows.map((row) => ({
  ...row,
  label: row.sample ? `${row.id} #${row.sample + 1}` : row.id,
  verdicts: Object.fromEntries(row.verdicts.map(([value, reason, detail], n) => [data.rules[n], { value, reason, detail }])),
}));
const sampleNote = `This page holds ${counted(rows.length)} of the ${counted(data.total)} replies. A page made with --all-rows holds them all.`;
const addressOf = (row) => ({ row: row.id, sample: row.sample && row.sample + 1 });
let lowered;

function searchFor(needle, rules) {
  lowered ??= texts.map((text) => text.toLowerCase());
  const inText = lowered.map((text) => text.includes(needle));
  const inPart = (part) => inText[part.text] || data.attachments[part.attachment]?.name.toLowerCase().includes(needle);
  const inPrompt = data.prompts.map((messages) => messages.some(({ parts }) => parts.some(inPart)));
  return (row) => row.label.toLowerCase().includes(needle) || inPrompt[row.prompt] || inText[row.reply] || inText[row.verdicts[rules].detail];
}

function matching({ search, subset, reason, rules, field, slice, order }) {
  const needle = search.trim().toLowerCase();
  const special = new Map([
    ["", (found) => found.value !== null || needle],
    ["!failed", (found) => found.value !== null && found.value < 1],
    ["!unscored", (found) => found.value === null],
    ["!differ", (found, row) => Object.values(row.verdicts).some((other) => other.value !== found.value)],
  ]);
  const hasReason = special.get(reason) ?? ((found) => found.reason === reason);
  const [fieldNumber, sliceNumber] = [texts.indexOf(field), texts.indexOf(slice)];
  const tests = [
    (row) => hasReason(row.verdicts[rules], row),
    subset && ((row) => row.subset === subset),
    field && ((row) => row.fields.includes(fieldNumber)),
    slice && ((row) => row.slices.includes(sliceNumber)),
    needle && searchFor(needle, rules),
  ].filter(Boolean);
  const found = rows.filter((row) => tests.every((test) => test(row)));
  return order ? found.sort((a, b) => (a.verdicts[rules].value ?? 2) - (b.verdicts[rules].value ?? 2)) : found;
}

function listLine(row, rules) {
  const { reason, detail } = row.verdicts[rules];
  const values = data.rules.map((name) => element("td", figure(row.verdicts[name].value), { className: `figure ${name}` }));
  const cells = [element("td", row.label, { title: row.label }), ...values, element("td", reason, { title: meaning(reason) }), element("td", texts[detail])];
  const line = openingLine(cells, () => go(addressOf(row)));
  line.dataset.key = JSON.stringify(addressOf(row));
  return line;
}

function drawList(shown, rules, page) {
  const lines = shown.slice(page * PAGE, (page + 1) * PAGE).map((row) => listLine(row, rules));
  if (lines.length) lines[0].tabIndex = 0;
  byId("list").tBodies[0].replaceChildren(...lines);
  const none = rows.length < data.total ? "No row of this page's sample matches" : "No row matches";
  const range = `${counted(page * PAGE + 1)} to ${counted(page * PAGE + lines.length)} of ${counted(shown.length)}`;
  byId("count").textContent = lines.length ? range : none;
  offer("previous", page > 0, () => go({ page: page - 1 }));
  offer("next", (page + 1) * PAGE < shown.length, () => go({ page: page + 1 }));
}

function answerOf(row) {
  const verdicts = Object.entries(row.verdicts).map(([rules, { value, reason, detail }]) => {
    // The table below says more than the detail does.
    const said = row.diff.count && rules === data.rules.at(-1) ? "" : texts[detail];
    const name = data.rules.length > 1 ? element("span", `${rules} `, { className: "muted", title: meaning(rules) }) : null;
    return element("p", [name, verdict(value, reason), ` ${meaning(reason)}. ${said}`]);
  });
  const picture = row.picture ? [element("h3", "The reply, rendered"), element("img", [], { src: row.picture, alt: "The rendered reply" })] : [];
  const reply = [element("h3", row.finish ? `Reply (finish reason: ${row.finish})` : "Reply"), block(texts[row.reply])];
  return [...verdicts, ...fieldsThatDiffer(row.diff), ...picture, ...reply];
}

function whyNotThere(asked) {
  const id = asked.get("row");
  if (rows.length < data.total) return `${id} is not on this page. ${sampleNote}`;
  if (rowNamed(rows).length) return `The row ${id} has no reply number ${asked.get("sample")}.`;
  return `These results have no row with the id ${id}. The link may be to another report.`;
}

// `shown` is the list behind the dialog, through which its buttons step.
function drawRow(asked, row, shown) {
  const dialog = byId("row");
  if (!asked.get("row")) return dialog.close();
  const at = shown.indexOf(row);
  offer("previous-row", at > 0, () => go(addressOf(shown[at - 1]), true));
  offer("next-row", at >= 0 && at + 1 < shown.length, () => go(addressOf(shown[at + 1]), true));
  byId("row-title").textContent = row ? row.label : "This row is not here";
  if (row) {
    const given = [element("h3", "What the model was given"), ...conversation(data.prompts[row.prompt])];
    byId("row-body").replaceChildren(element("div", answerOf(row)), element("div", given));
  } else {
    byId("row-body").replaceChildren(element("p", whyNotThere(asked), { className: "warning" }));
  }
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}
