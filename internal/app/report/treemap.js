// squarify shares a box among parts by their pages, in rows of tiles that are
// as near to square as they can be. It returns a box for each part.
function squarify(parts, [x, y, w, h]) {
  const scale = (w * h) / parts.reduce((sum, p) => sum + p.pages, 0);
  const areas = parts.map((p) => p.pages * scale);
  const total = (row) => row.reduce((a, b) => a + b);
  const boxes = [];
  while (areas.length) {
    const side = Math.min(w, h);
    const worst = (row) => {
      const square = (total(row) / side) ** 2;
      return Math.max(...row.map((area) => Math.max(square / area, area / square)));
    };
    const row = [areas.shift()];
    while (areas.length && worst([...row, areas[0]]) <= worst(row)) row.push(areas.shift());
    const thick = total(row) / side;
    let at = 0;
    for (const length of row.map((area) => area / thick)) {
      boxes.push(w >= h ? [x, y + at, thick, length] : [x + at, y, length, thick]);
      at += length;
    }
    [x, y, w, h] = w >= h ? [x + thick, y, w - thick, h] : [x, y + thick, w, h - thick];
  }
  return boxes;
}

// sectionName marks a prefix that ends within a file's name.
const sectionName = (prefix) => readable(prefix).replace(/[^/]$/, "$&*") || "all pages";

// treemap draws a section's parts in frame, and their parts where there is room.
// A part with no room for its name is left among the other pages.
function treemap(frame, root, choose) {
  const hues = [220, 160, 40, 275, 190, 95, 320, 20];
  const [heading, line, padding, widest] = [22, 17, 12, 130];
  const ruler = el("canvas").getContext("2d");
  ruler.font = `600 12px ${getComputedStyle(frame).fontFamily}`;
  const width = (text) => ruler.measureText(text).width;

  // lines returns how many lines a name takes.
  function lines(name, w) {
    let n = 1, used = 0;
    for (const piece of pieces(name).map(width)) {
      if (piece > w - padding) return Infinity;
      [n, used] = used + piece > w - padding ? [n + 1, piece] : [n, used + piece];
    }
    return n;
  }
  const whole = (name, [, , w, h], more = 0) => (lines(name, w) + more) * line + 5 <= h;
  const fits = (name, box) => whole(name, box) || (box[2] > widest && box[3] >= line + 5); // then it is cut short

  // layout returns the tiles of a section, after leaving out the smallest that cannot be named.
  function layout(section, box) {
    const parts = (section.parts ?? []).map((part) => ({ ...part, name: sectionName(part.prefix.slice(section.prefix.length)) }));
    for (;;) {
      const rest = section.pages - parts.reduce((sum, p) => sum + p.pages, 0);
      const all = rest ? [...parts, { name: "other", pages: rest }].sort((a, b) => b.pages - a.pages) : parts;
      const tiles = squarify(all, box).map((box, i) => ({ ...all[i], box }));
      const unnamed = tiles.findLastIndex((tile) => tile.prefix && !fits(tile.name, tile.box));
      if (unnamed < 0) return tiles;
      parts.splice(parts.findIndex((part) => part.prefix === tiles[unnamed].prefix), 1);
    }
  }

  function draw(part, level, hue) {
    const [x, y, w, h] = part.box;
    const named = part.prefix !== undefined;
    if (!named && !fits(part.name, part.box)) return; // what is below shows through
    const label = width(`${part.name}  ${number(part.pages)}`) + padding;
    const inner = part.parts && w > Math.min(label, 2 * widest) && h > 70 ? layout(part, [x + 3, y + heading, w - 6, h - heading - 3]) : [];
    const nested = inner.some((tile) => tile.prefix);
    const oneLine = nested || !whole(part.name, part.box);
    const tile = el(named ? "button.tile" : "div.tile.rest", el("span.name", oneLine ? part.name : breakable(part.name)));
    if (nested || whole(oneLine ? "" : part.name, part.box, 1)) tile.append(el("small", number(part.pages)));
    tile.classList.toggle("top", level === 0);
    tile.classList.toggle("leaf", !nested);
    tile.classList.toggle("one-line", oneLine);
    tile.title = `${readable(part.prefix || part.name)}\n${count(part.pages, "page")}${part.broken ? `, ${number(part.broken)} broken` : ""}`;
    Object.assign(tile.style, { left: `${x}px`, top: `${y}px`, width: `${w}px`, height: `${h}px` });
    tile.style.setProperty("--hue", hue);
    tile.style.setProperty("--strength", `${20 + 13 * level}%`);
    if (named) Object.assign(tile, { tabIndex: -1, onclick: () => choose(part.prefix) });
    frame.append(tile);
    if (nested) for (const child of inner) draw(child, level + 1, hue);
  }

  arrowKeys(frame, "button");
  const sections = (section) => (section.parts ?? []).reduce((sum, part) => sum + sections(part), 1);
  frame.style.height = `${Math.min(420, 30 + 40 * sections(root))}px`;
  new ResizeObserver(() => {
    frame.replaceChildren();
    const box = [0, 0, frame.clientWidth, frame.clientHeight];
    if (!box[2] || !root.pages) return;
    const tiles = layout(root, box);
    if (!tiles.some((tile) => tile.prefix)) return draw({ ...root, name: sectionName(root.prefix), box }, 0, hues[0]);
    tiles.forEach((tile, i) => draw(tile, 0, hues[i % hues.length]));
  }).observe(frame);
}

