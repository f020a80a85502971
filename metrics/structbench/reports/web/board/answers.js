// The rows on which the two chosen models disagree, and both answers to one of them.

// The widest gaps come first.
function disagreements(first, second) {
  const gap = (row) => Math.abs(row.cells[first].value - row.cells[second].value);
  return data.rows.filter((row) => row.cells[first] && row.cells[second] && gap(row)).sort((a, b) => gap(b) - gap(a));
}

function pairSentence(first, second, shown) {
  if (first === second) return "Choose two different models.";
  const [ours, theirs] = [data.wins[first][second], data.wins[second][first]];
  const [left, right] = [data.models[first], data.models[second]];
  if (!ours && !theirs) return "They disagree on no row that both have a score for.";
  const held = shown < ours + theirs ? ` This page shows ${counted(shown)} of those ${counted(ours + theirs)}.` : "";
  return `They disagree on ${some(ours + theirs, "row")}: ${left} does better on ${counted(ours)}, and ${right} on ${counted(theirs)}.${held}`;
}

function drawPair(listed, pair) {
  byId("pair").textContent = pairSentence(...pair, listed.length);
  const head = element("tr", ["row", ...pair.map((model) => data.models[model])].map((name) => element("th", name, { title: name })));
  const lines = listed.map((row) => {
    const verdicts = pair.map((model) => element("td", verdict(row.cells[model].value, data.answers[row.cells[model].answer].reason)));
    return openingLine([element("td", row.id, { title: row.id }), ...verdicts], () => go({ row: row.id }));
  });
  byId("disagreements").replaceChildren(element("thead", head), element("tbody", lines));
  byId("disagreements").parentElement.hidden = !listed.length;
}

function answer(row, model) {
  const cell = row.cells[model];
  const name = element("h3", data.models[model], { className: "model" });
  if (!cell) return [name, muted("This page holds no scored answer of this model to this row.")];
  const { reason, detail, reply, diff, samples } = data.answers[cell.answer];
  return [
    name,
    element("p", [verdict(cell.value, reason), ` ${meaning(reason)}. ${diff.lines.length ? "" : detail}`]),
    ...(samples > 1 ? [muted(`The score is the mean of ${counted(samples)} replies, and this is the worst of them.`)] : []),
    ...fieldsThatDiffer(diff),
    element("h3", "Reply"),
    block(reply),
  ];
}

function drawAnswers(row, listed, pair) {
  const at = listed.indexOf(row);
  const box = byId("disagreements").parentElement;
  for (const [n, line] of [...byId("disagreements").tBodies[0].rows].entries()) {
    Object.assign(line, { ariaCurrent: n === at ? "true" : null, tabIndex: n === Math.max(at, 0) ? 0 : -1 });
    // Only the list scrolls, and the page stays where it is.
    const isOutside = n === at && (line.offsetTop < box.scrollTop + line.offsetHeight || line.offsetTop + line.offsetHeight > box.scrollTop + box.clientHeight);
    if (isOutside) box.scrollTop = line.offsetTop - box.clientHeight / 2;
  }
  byId("chosen").hidden = !row;
  if (!row) return;
  offer("previous", at > 0, () => go({ row: listed[at - 1].id }));
  offer("next", at + 1 < listed.length, () => go({ row: listed[at + 1].id }));
  byId("row-title").textContent = row.id;
  byId("left-answer").replaceChildren(...answer(row, pair[0]));
  byId("right-answer").replaceChildren(...answer(row, pair[1]));
  byId("prompt").replaceChildren(...conversation(data.prompts[row.prompt]));
}
