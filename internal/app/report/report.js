const origins = data.origins;
const home = origins.total === 1 ? origins.items[0] : null;
const pageLink = (url) => link(url, home && url.startsWith(home + "/") ? url.slice(home.length) : url);

const time = (ms) => (ms < 1 ? "< 1 ms" : ms < 1000 ? `${ms} ms` : `${number(ms / 1000)} s`);

function size(bytes) {
  const unit = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${number(bytes / 1000 ** unit)} ${["B", "kB", "MB", "GB", "TB"][unit]}`;
}

function total(name, figure, note, tone = "plain") {
  $("totals").append(el(`div.card.${tone}`, el("dt", name), el("dd.figure", figure), el("dd.muted", note)));
}

function bars(id, items, toneOf = () => "plain") {
  const most = Math.max(...items.map((bar) => bar.count));
  $(id).append(...items.map((bar) => {
    const fill = el(`div.fill.${toneOf(bar.label)}`);
    fill.style.width = bar.count ? `max(3px, ${(100 * bar.count) / most}%)` : 0;
    return el("li", el("span.clip", bar.label), el("div.track", fill), el("span", number(bar.count)));
  }));
}

// entries lists a list's items, and says how many were left out.
function entries(list, entry) {
  const rest = list.total - list.items.length;
  return el("ul", list.items.map((item) => el("li", entry(item))), rest > 0 && el("li.muted", `and ${number(rest)} more`));
}

function findings(id, name, list, entry) {
  const header = el("header", el("h2", name), list.total ? el("p.muted", number(list.total)) : el("p.badge.good", "none"));
  const card = Object.assign(el("section.card", header, list.total && entries(list, entry)), { id });
  $(list.total ? "findings" : "no-findings").append(card);
}

function referrers(list) {
  if (list.total > 1) return el("details", el("summary", `from ${count(list.total, "page")}`), entries(list, pageLink));
  return list.items.map((url) => el("p", "from ", pageLink(url)));
}

function ranks(id, items, format) {
  $(id).append(...items.map((s) => el("li", el("span.clip", pageLink(s.url)), el("span.muted", format(s.value)))));
  if (!items.length) $(id).append(el("li.muted", "none"));
}

const hosts = [...new Set(origins.items.map((origin) => origin.replace(/^https?:\/\//, "")))];
$("site").textContent = origins.total > 3 ? count(origins.total, "site") : hosts.join(", ") || "No page was crawled";
document.title += `: ${$("site").textContent}`;
$("bad-lines").hidden = !data.badLines;
$("bad-lines").textContent = `This report leaves out ${count(data.badLines, "line")} of the crawl that could not be read.`;

total("Pages", number(data.pages), `${number(data.uncrawled)} not crawled`);
total("Broken", number(data.broken.total), "4xx, 5xx or an error", data.broken.total ? "bad" : "good");
total("Redirects", number(data.redirects), `in ${count(data.chains.total, "chain")}`);
total("Internal links", number(data.links), count(data.external, "external URL"));
total("Size", size(data.bytes), `${size(Math.round(data.bytes / (data.pages || 1)))} a page`);
total("Response time", time(data.medianMS), "median");

bars("statuses", data.statuses, tone);
bars("depths", data.depths);
bars("times", data.times);

findings("broken", "Broken pages", data.broken, (b) => [
  el("p.line", badge(b.outcome), pageLink(b.url)),
  el("div.more", b.message && el("p", b.message), referrers(b.referrers)),
]);
findings("chains", "Redirect chains", data.chains, (chain) =>
  el("p.line.chain", chain.map((hop, i) => el("span.line", i > 0 && el("span.muted", "→"), badge(hop.outcome), pageLink(hop.url)))));
findings("untitled", "Missing titles", data.untitled, pageLink);
findings("duplicates", "Duplicate titles", data.duplicates, (d) =>
  el("details", el("summary", el("bdi", d.title), " ", el("span.muted", `× ${number(d.urls.total)}`)), el("div.more", entries(d.urls, pageLink))));

ranks("slowest", data.slowest, time);
ranks("largest", data.largest, size);
ranks("most-linked", data.mostLinked, number);

const tipped = (text) => Object.assign(el("bdi", text), { title: text });

treemap($("sections"), data.sections, pageTable(data.table, [
  { key: "url", name: "URL", kind: "address", cell: pageLink },
  { key: "outcome", name: "Status", kind: "word", cell: badge },
  { key: "title", name: "Title", kind: "text", cell: tipped },
  { key: "type", name: "Type", kind: "word", cell: tipped },
  { key: "depth", name: "Depth", kind: "numeric", cell: number },
  { key: "links", name: "Links in", kind: "numeric", cell: number },
  { key: "ms", name: "Time", kind: "numeric", cell: time },
  { key: "bytes", name: "Size", kind: "numeric", cell: size },
]));
