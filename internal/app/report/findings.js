// prose keeps each flag in a sentence on one line.
const prose = (text) => text.split(/(?<= )(--with \w+|--[a-z-]+)/).map((part, i) => (i % 2 ? el("code", part) : part));

// entries lists the first few items, with buttons for the rest.
function entries(items, entry, first = 10) {
  const step = 100;
  const list = el("ul");
  const more = button("button.button.more", `Show ${step} more`, () => grow(step));
  const all = button("button.button.all", `Show all ${number(items.length)}`, () => grow(items.length));
  const buttons = el("p.controls", more, all);

  function add(n) {
    const from = list.children.length;
    for (const item of items.slice(from, from + n)) list.append(el("li", entry(item)));
    const left = items.length - list.children.length;
    [buttons.hidden, more.hidden] = [!left, left <= step];
    return list.children[from];
  }
  const grow = (n) => add(n).querySelector("a, summary")?.focus();

  add(first);
  return el("div.entries", list, buttons);
}

// folded makes its content when it is first opened.
function folded(name, summary, content, open = false) {
  const details = Object.assign(el(name, el("summary", summary)), { open });
  const fill = () => details.children.length === 1 && details.append(...content().filter(Boolean));
  details.ontoggle = fill;
  if (open) fill();
  return details;
}

const rowLink = (row) => pageLink(data.table.url[row]);
const rowLine = (row) => [badge(data.table.outcome[row]), rowLink(row)];

// sources names the pages that link to a URL or to a redirect to it, and the sitemap that lists it.
function sources(row) {
  const { links = [], sitemap, referrer } = data.sources[row];
  const found = links.flatMap(({ to, steps }) => {
    let from = 0;
    return steps.map((step) => ({ from: (from += step), to }));
  });
  const source = ({ from, to }) => [rowLink(from), ...(to === row ? [] : [" via ", rowLink(to)])];
  const pages = new Set(found.map((link) => link.from)).size;
  return el("div.sources",
    found.length > 2 ? folded("details", `from ${count(pages, "page")}`, () => [entries(found, source)])
      : found.map((link) => el("p", "from ", source(link))),
    referrer && el("p", "from ", pageLink(referrer)),
    sitemap && el("p", "listed in ", pageLink(sitemap)));
}

function finding({ rows, detail, related = [] }, issue) {
  if (rows.length > 1) {
    const shared = issue === "duplicate_content" ? readable(shortURL(data.table.url[rows[0]])) : detail;
    return folded("details.group", [el("bdi", shared), " ", el("span.muted", `× ${number(rows.length)}`)],
      () => [entries(rows, (row) => [el("p", rowLink(row)), sources(row)])]);
  }
  return [
    el("p.line.chain", el("span.line", rowLine(rows[0])), detail && el("bdi.muted.detail", detail),
      related.map((row) => el("span.line", el("span.muted", "→"), rowLine(row)))),
    sources(rows[0]),
  ];
}

const rowsOf = (check) => new Set(check.findings.flatMap((f) => f.rows));

// showFindings gives each check with findings a fold, and sums up the others.
function showFindings(checks, complete) {
  const quiet = new Map(); // the titles of the checks with no findings, by what is to be said of them
  for (const check of checks) {
    if (!check.findings.length) {
      const key = JSON.stringify(check.lacks ? ["Not checked", check.lacks] : ["None found", check.caveat]);
      quiet.set(key, [...(quiet.get(key) ?? []), check.title]);
      continue;
    }
    const tone = { broken: "bad", unread: "none" }[check.issue] ?? "moved";
    const summary = [el(`span.badge.${tone}`, number(rowsOf(check).size)), el("h3", check.title), el("span.muted", check.about)];
    const content = () => [check.caveat && el("p.muted", prose(check.caveat)), entries(check.findings, (f) => finding(f, check.issue), 5)];
    $("findings").append(Object.assign(folded("details.check", summary, content, check.issue === "broken"), { id: check.issue }));
  }
  for (const [key, titles] of [...quiet].sort()) {
    const [verdict, why] = JSON.parse(key);
    const clean = verdict === "None found" && !why;
    const note = clean && !complete ? `Among the ${count(data.pages, "page")} read.` : why;
    $("no-findings").append(el("div",
      el("dt", el(`span.badge.${clean && complete ? "good" : "none"}`, verdict)),
      el("dd", `${titles.join(", ").toLowerCase().replace(/^./, (c) => c.toUpperCase())}. `, note && el("span.muted", prose(note)))));
  }
}

