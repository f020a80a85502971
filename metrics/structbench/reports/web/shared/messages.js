// What the model was given. Messages hold the numbers of their texts and attachments, which rows share.
function attachment(number) {
  const { name, picture, note } = data.attachments[number];
  const image = picture ? element("img", [], { src: picture, alt: `A preview of ${name}` }) : null;
  // A click switches between the small and the full preview.
  const shown = image && element("button", image, { className: "zoom", onclick: () => shown.classList.toggle("large") });
  return element("figure", [shown, element("figcaption", [element("strong", name), note ? ` ${note}` : null])]);
}

function conversation(messages) {
  if (!messages?.length) return [muted("These results hold no prompt.")];
  return messages.map(({ role, parts }) => {
    const shown = parts.map((one) => ("text" in one ? block(data.texts[one.text]) : attachment(one.attachment)));
    return element("div", [element("div", role, { className: "role" }), ...shown], { className: "message" });
  });
}
