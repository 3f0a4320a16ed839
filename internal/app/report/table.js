// pageTable shows a few rows at a time of a table that is stored by column, and
// sorted by URL. filters are [name, test of a row]. It returns a function that
// lists the pages of a section.
function pageTable(table, columns, filters) {
  const pageSize = 25;
  const byURL = Array.from(table.title.keys());
  const fold = (text) => readable(text).normalize().toLowerCase();
  let order = byURL, matches = byURL, first = 0, sorted = columns[0];
  let haystack; // made for the first search

  function cell(column, row) {
    const td = el(`td.${column.kind}.${column.key}`, column.cell(table[column.key][row]));
    td.dataset.name = column.name;
    td.classList.toggle("sorted", column === sorted);
    return td;
  }

  function render() {
    const shown = matches.slice(first, first + pageSize);
    $("rows").replaceChildren(...shown.map((row) => el("tr", columns.map((column) => cell(column, row)))));
    $("range").textContent = shown.length
      ? `${number(first + 1)}–${number(first + shown.length)} of ${number(matches.length)}` : "No page matches.";
    $("previous").disabled = first === 0;
    $("next").disabled = first + pageSize >= matches.length;
  }

  function filter() {
    const words = fold($("search").value).split(/\s+/).filter(Boolean);
    if (words.length) haystack ??= byURL.map((row) => fold(`${table.url[row]} ${table.title[row]} ${table.type[row]}`));
    const prefix = $("section").value;
    const wanted = filters[$("show").value]?.[1] ?? (() => true);
    matches = order.filter((row) => table.url[row].startsWith(prefix) && wanted(row) && words.every((word) => haystack[row].includes(word)));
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
    sorted = column;
    filter();
  }

  function turn(pages) {
    first += pages * pageSize;
    render();
    if ($("pages").getBoundingClientRect().top < 0) $("pages").scrollIntoView();
    if (document.activeElement.disabled) $(pages > 0 ? "previous" : "next").focus({ preventScroll: true });
  }

  function addSection(section) {
    if (section.prefix) $("section").append(new Option(`${sectionName(shortURL(section.prefix))} (${number(section.pages)})`, section.prefix));
    [...(section.parts ?? [])].sort((a, b) => (a.prefix < b.prefix ? -1 : 1)).forEach(addSection);
  }

  for (const column of columns) {
    const th = el(`th.${column.kind}.${column.key}`, el("button", column.name));
    th.onclick = () => sort(column, th);
    if (column === sorted) th.ariaSort = "ascending";
    $("head").append(th);
  }
  addSection(data.sections);
  $("show").append(...filters.map(([name], i) => new Option(name, i)));
  $("search").oninput = $("section").onchange = $("show").onchange = filter;
  $("previous").onclick = () => turn(-1);
  $("next").onclick = () => turn(1);
  render();

  return (prefix) => {
    [$("search").value, $("section").value, $("show").value] = ["", prefix, ""];
    filter();
    goTo($("section"));
  };
}

// goTo moves both the view and the focus to one of the table's controls.
function goTo(control) {
  control.focus({ preventScroll: true });
  $("pages").scrollIntoView();
}

