function answer(found) {
  if (!found) return [element("p", "This model has no reply to this row.", { className: "muted" })];
  const [value, reason, detail, reply, diff] = found;
  const verdict = element("p", [element("strong", `${figure(value)} ${reason}`), ` ${meaning(reason)}.`]);
  return [verdict, diff.length ? element("div", diffTable(diff), { className: "scroll tall" }) : element("p", detail), block(reply)];
}

function draw() {
  const asked = view();
  const id = choose("task", asked.get("task"));
  const row = data.rows.find((other) => other.id === id);
  for (const [side, usual] of [["left", 0], ["right", Math.min(1, data.models.length - 1)]]) {
    const model = choose(side, asked.get(side) ?? data.models[usual]);
    byId(`${side}-answer`).replaceChildren(...answer(row?.answers[data.models.indexOf(model)]));
  }
  byId("prompt").textContent = row?.prompt || "Stored results hold no prompts.";
}

for (const [id, values] of [["task", data.rows.map((row) => row.id)], ["left", data.models], ["right", data.models]]) {
  byId(id).append(...values.map((value) => new Option(value, value)));
  byId(id).oninput = () => go({ [id]: byId(id).value });
}
draw();
