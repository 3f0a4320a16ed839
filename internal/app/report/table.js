// pageTable shows a few rows at a time of a table that is stored by column, and
// sorted by URL. It returns a function that searches it.
function pageTable(table, columns) {
  const pageSize = 25;
  const byURL = Array.from(table.url.keys());
  let order = byURL, matches = byURL, first = 0;
  let haystack; // made for the first search

  function render() {
    const shown = matches.slice(first, first + pageSize);
    $("rows").replaceChildren(...shown.map((row) =>
      el("tr", columns.map((c) => el(`td.clip.${c.kind}`, c.cell(table[c.key][row]))))));
    $("range").textContent = shown.length
      ? `${number(first + 1)}–${number(first + shown.length)} of ${number(matches.length)}` : "No page matches.";
    $("previous").disabled = first === 0;
    $("next").disabled = first + pageSize >= matches.length;
  }

  function filter() {
    const words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length) haystack ??= byURL.map((row) => `${table.url[row]} ${table.title[row]} ${table.type[row]}`.toLowerCase());
    const show = $("show").value;
    const wanted = new Set(data.statuses.map((s) => s.label).filter((o) => !show || o === show || tone(o) === show));
    const found = byURL.map((row) => wanted.has(table.outcome[row]) && words.every((word) => haystack[row].includes(word)));
    matches = order.filter((row) => found[row]);
    first = 0;
    render();
  }

  function sort(column, th) {
    const descending = th.ariaSort ? th.ariaSort === "ascending" : column.kind === "numeric";
    for (const other of $("head").children) other.ariaSort = null;
    th.ariaSort = descending ? "descending" : "ascending";
    const keys = column.key === "url" ? byURL
      : column.kind === "numeric" ? table[column.key] : table[column.key].map((text) => text.toLowerCase());
    const sign = descending ? -1 : 1;
    order = byURL.slice().sort((a, b) => (keys[a] === keys[b] ? 0 : keys[a] < keys[b] ? -sign : sign));
    filter();
  }

  for (const column of columns) {
    const th = el(`th.${column.kind}`, el("button", column.name));
    th.onclick = () => sort(column, th);
    if (column.key === "url") th.ariaSort = "ascending";
    $("head").append(th);
  }
  $("show").append(new Option("Broken", "bad"), ...data.statuses.map((s) => new Option(s.label)));
  $("search").oninput = $("show").onchange = filter;
  $("previous").onclick = () => { first -= pageSize; render(); };
  $("next").onclick = () => { first += pageSize; render(); };
  render();

  return (text) => {
    [$("search").value, $("show").value] = [text, ""];
    filter();
    $("pages").scrollIntoView();
  };
}

