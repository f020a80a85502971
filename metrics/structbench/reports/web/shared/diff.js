// Expected and actual values, with the characters that differ marked.
const BLANKS = { " ": "space", "\t": "tab", "\n": "line-end" };
// Control characters would reorder or hide the text around them, so they are always spelt out.
const CONTROLS = /([\t\n]|[\p{Cc}\p{Bidi_Control}\p{Surrogate}])/u;
// In what differs, so is all else that leaves no ink, but for a single space beside a word.
const INKLESS = /(^ $|(?<=\s) | (?=\s)|[^\S ]|[\p{C}\p{Default_Ignorable_Code_Point}\u2800])/u;

function madeVisible(char) {
  if (char in BLANKS) return element("span", char, { className: BLANKS[char] });
  const code = char.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
  return element("span", `U+${code}`, { className: "code" });
}

function piece(content) {
  if (typeof content === "number") return element("span", `… ${some(content, "character")} …`, { className: "left-out" });
  const differs = Array.isArray(content);
  // An accent that stands alone gets a dotted circle to sit on.
  const parts = differs ? content[0].replace(/^(?!\p{DI})\p{M}/u, "◌$&").split(INKLESS) : content.split(CONTROLS);
  return element(differs ? "mark" : "span", parts.map((text, n) => (n % 2 ? madeVisible(text) : text)));
}

function side({ pieces, note }) {
  return [pieces.length ? element("code", pieces.map(piece)) : null, note ? element("span", note, { className: "note" }) : null];
}

function expectedSide(alternatives) {
  if (alternatives.length === 1) return side(alternatives[0]);
  const lines = alternatives.map((one, n) => element("div", [n ? muted("or ", "span") : null, ...side(one)]));
  return [muted("any of", "div"), ...lines];
}

// A long name breaks after its dots.
const fieldName = (name) => name.split(/(?<=\.)/).flatMap((step) => [step, element("wbr")]);

// `label` gives the first cell of each line.
function diffTable(lines, heading = "field", label = (line) => fieldName(line.field)) {
  const body = lines.map((line) =>
    element("tr", [
      element("td", label(line)),
      element("td", expectedSide(line.expected), { className: "expected" }),
      element("td", side(line.actual), { className: "actual" }),
    ]),
  );
  const head = element("tr", [heading, "expected", "actual"].map((name) => element("th", name)));
  return element("table", [element("thead", head), element("tbody", body)], { className: "diff" });
}

function fieldsThatDiffer({ lines, count }) {
  if (!count) return [];
  const rest = count > lines.length ? [muted(`The page holds ${counted(lines.length)} of these ${counted(count)}.`)] : [];
  return [element("h3", `Fields that differ (${counted(count)})`), ...(lines.length ? [diffTable(lines)] : []), ...rest];
}
