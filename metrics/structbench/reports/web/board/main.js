// Connects the leaderboard's controls to its address.
const SIDES = ["left", "right"];
// The page starts on the top two, or if they always agree, on the first and the next that differs from it.
const rival = data.models.findIndex((_, model) => data.wins[0][model] || data.wins[model][0]);
const usualPair = [0, Math.max(rival, 1)];

function draw() {
  if (data.models.length < 2) return;
  const asked = view();
  const pair = SIDES.map((side, n) => data.models.indexOf(choose(side, asked.get(side) ?? data.models[usualPair[n]])));
  const listed = disagreements(...pair);
  const [named] = rowNamed(data.rows);
  const row = named ?? listed[0];
  const absent = `${asked.get("row")} is not on this page, which holds only rows on which models disagree, as many as fit.`;
  Object.assign(byId("absent"), { hidden: !asked.get("row") || Boolean(named), textContent: absent });
  part("pair", pair, () => drawPair(listed, pair));
  part("answers", [pair, row?.id], () => drawAnswers(row, listed, pair));
}

for (const side of data.models.length < 2 ? [] : SIDES) {
  byId(side).append(...data.models.map((name) => new Option(name, name)));
  // The address names both models, so that a link keeps its meaning when the ranks change.
  byId(side).oninput = () => go({ left: byId("left").value, right: byId("right").value, row: "" });
}

// A link to a pair or a row opens at the answers.
function followAddress() {
  draw();
  if (view().has("row")) byId(rowNamed(data.rows).length ? "chosen" : "answers")?.scrollIntoView({ block: "nearest" });
  else if (SIDES.some((side) => view().has(side))) byId("answers")?.scrollIntoView();
}

if (data.plot) new ResizeObserver(() => part("plot", byId("plot").clientWidth, drawPlot)).observe(byId("plot"));
addEventListener("popstate", followAddress);
followAddress();
