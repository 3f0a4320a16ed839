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

// treemap draws a section's parts in frame, and their parts where there is room.
function treemap(frame, root, choose) {
  const hues = [220, 160, 40, 275, 190, 95, 320, 20];
  const heading = 22;

  function draw(section, box, level, hue) {
    const parts = [...(section.parts ?? [])];
    const rest = section.pages - parts.reduce((sum, p) => sum + p.pages, 0);
    if (rest > 0) parts.push(parts.length ? { pages: rest } : section);
    squarify(parts, box).forEach(([x, y, w, h], i) => {
      const part = parts[i];
      const named = part.prefix !== undefined;
      if (!named && level > 0) return; // the tile below shows through
      const nested = part.parts && w > 90 && h > 70;
      const name = !named ? "other pages"
        : (part === section ? part.prefix : part.prefix.slice(section.prefix.length)).replace(/[^/]$/, "$&*") || "all pages";
      const tile = el(named ? "button.tile" : "div.tile.rest");
      tile.classList.toggle("top", level === 0);
      tile.classList.toggle("leaf", !nested);
      tile.title = `${part.prefix || name}\n${count(part.pages, "page")}${part.broken ? `, ${number(part.broken)} broken` : ""}`;
      if (w > 44 && h > 24) tile.append(el("span.clip", name));
      if (nested ? w > name.length * 8 + 50 : w > 44 && h > 42) tile.append(el("small", number(part.pages)));
      if (!tile.firstChild) tile.style.padding = 0;
      Object.assign(tile.style, { left: `${x}px`, top: `${y}px`, width: `${w}px`, height: `${h}px` });
      const color = hue ?? hues[i % hues.length];
      tile.style.setProperty("--hue", color);
      tile.style.setProperty("--strength", `${20 + 13 * level}%`);
      if (named) tile.onclick = () => choose(part.prefix);
      frame.append(tile);
      if (nested) draw(part, [x + 3, y + heading, w - 6, h - heading - 3], level + 1, color);
    });
  }

  frame.classList.toggle("simple", !root.parts);
  new ResizeObserver(() => {
    frame.replaceChildren();
    if (frame.clientWidth) draw(root, [0, 0, frame.clientWidth, frame.clientHeight], 0);
  }).observe(frame);
}

