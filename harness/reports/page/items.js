const thumbnails = byId("thumbnails").textContent.split(" ");

// Users' text enters the page only as text nodes and properties, never as markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const note = (text) => element("span", { className: "note" }, text);

function enlarge(source, original, name) {
  const image = byId("large").querySelector("img");
  Object.assign(image, { src: source, alt: name });
  // The file itself, if the page is still beside it.
  if (original) {
    const full = Object.assign(new Image(), { src: original });
    full.onload = () => { if (image.src === source) image.src = original; };
  }
  byId("large").querySelector("bdi").textContent = name;
  byId("large").showModal();
}

function picture(number, name, original, whyNot) {
  if (!thumbnails[number]) return element("div", { className: "absent", title: whyNot }, element("bdi", {}, name));
  const src = `data:image/jpeg;base64,${thumbnails[number]}`;
  const onclick = () => enlarge(src, original, name);
  return element("button", { className: "picture", title: `Enlarge ${name}`, onclick }, element("img", { src, alt: name }));
}

function candidate({ set, item }, position, place, score) {
  const name = item.candidates[position];
  const gold = name === item.gold;
  const original = set.folder && `${set.folder}/${name}`.split("/").map(encodeURIComponent).join("/");
  return element("figure", { className: gold ? "gold" : "", title: name },
    picture(item.thumbnails[position], name, original, set.noPictures ?? "this picture cannot be read"),
    element("figcaption", {}, `${place + 1}${gold ? " gold" : ""}${score === undefined ? "" : ` · ${score}`}`));
}

function reading([text, language, weight, flags, sense], _, all) {
  return element("span", { className: "reading" },
    element("bdi", { lang: language, dir: "auto" }, text || "(empty)"),
    note(`${all.length > 1 ? ` ${weight.toFixed(2)}` : ""}${sense ? ` ${sense}` : ""}`),
    ...flags.map((flag) => element("span", { className: "flag" }, flag)));
}

function evidence(found) {
  const fetched = found.filter(([, number]) => number !== null).map(([text, number, copy]) =>
    element("figure", {},
      picture(number, text, null, "this picture is no longer in the cache"),
      element("figcaption", {}, element("bdi", {}, text), copy ? element("span", { className: "flag" }, "copy") : "")));
  return [
    ...found.filter(([, number]) => number === null).map(([text]) => element("p", { className: "note", dir: "auto" }, text)),
    ...(fetched.length ? [note("Pictures that the method went by"), element("div", { className: "fetched" }, ...fetched)] : []),
  ];
}

// A reply speaks of the pictures by their place in the request, so each is named here by its rank in this row.
function replies(found, ranked) {
  if (!found.length) return "";
  const rank = (name) => `rank ${ranked.indexOf(name) + 1}`;
  const shown = (names) => names.length === 1 ? ` on the picture at ${rank(names[0])}`
    : names.map((name, n) => `${n ? "," : ", shown"} ${n + 1} = ${ranked.includes(name) ? rank(name) : name}`).join("");
  return element("details", { className: "replies", open: found.length === 1 },
    element("summary", {}, `Replies (${found.length})`),
    ...found.flatMap(([model, text, readable, names]) => [
      element("p", { className: "note" }, `${model}${shown(names)}`,
        readable ? "" : element("span", { className: "flag" }, "unreadable")),
      element("pre", { dir: "auto" }, text || "(empty)"),
    ]));
}

function answer(entry, cell) {
  const row = entry.set.rows[cell];
  const heading = element("bdi", { className: "row" }, data.cells[cell].label);
  if (!row) return element("section", {}, heading, " ", note(`has no scores in ${entry.language}`));
  const [rank, native] = [rankOf(entry, cell), rankOf(entry, data.cells[cell].native)];
  const place = rank === Infinity ? "gold not chosen" : `gold at rank ${rank}`;
  return element("section", {}, heading, " ",
    element("span", { className: rank > 1 ? "wrong" : "right" },
      rank === null ? "no gold" : `${place}${native ? ` (native: ${native})` : ""}`),
    element("p", {}, ...(readingsOf(entry, cell) ?? []).map(reading)),
    element("div", { className: "ranked" },
      ...row.rankings[entry.index].map((position, n) => candidate(entry, position, n, row.scores[entry.index]?.[n]))),
    row.tied.includes(entry.index) ? note("The model's judgements tied, so something else chose the first picture.") : "",
    replies(row.replies[entry.index] ?? [], row.rankings[entry.index].map((position) => entry.item.candidates[position])),
    ...evidence(row.evidence[entry.index] ?? []));
}

function article(entry, cells, href) {
  const { language, set, item, index } = entry;
  return element("article", {},
    element("header", {},
      element("bdi", { className: "phrase", lang: language, dir: "auto" }, item.phrase),
      element("a", { href, id: `link-${entry.id}`, title: "This item alone" }, `${language} ${index + 1}`),
      item.target ? element("span", { className: "note" }, "target ", element("bdi", { lang: language }, item.target)) : "",
      set.noPictures ? note(`No pictures: ${set.noPictures}.`) : ""),
    element("div", { className: "answers" }, ...cells.map((cell) => answer(entry, cell))));
}
