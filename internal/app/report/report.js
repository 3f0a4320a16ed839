const home = data.origins?.length === 1 ? data.origins[0] : null;
const shortURL = (url) => (home && url.startsWith(home + "/") ? url.slice(home.length) : url);
const pageLink = (url) => link(url, shortURL(url));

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

function ranks(id, items, format) {
  $(id).append(...items.map((s) => el("li", pageLink(s.url), el("span.muted", format(s.value)))));
  if (!items.length) $(id).append(el("li.muted", "none"));
}

const hosts = [...new Set((data.origins ?? []).map((origin) => origin.replace(/^https?:\/\//, "")))];
$("site").textContent = hosts.length > 3 ? count(hosts.length, "site") : hosts.join(", ") || "No page was crawled";
document.title += `: ${$("site").textContent}`;

const doubts = data.doubts ?? [];
if (data.badLines) doubts.push(`This report leaves out ${count(data.badLines, "line")} of the crawl that could not be read.`);
$("doubts").append(...doubts.map((text) => el("p", prose(text))));
$("doubts").hidden = !doubts.length;

// Only a crawl that has read all that the site links to can say that nothing is broken.
const complete = data.pages > 0 && !doubts.length && !data.unread.length;
const broken = data.checks.find((check) => check.issue === "broken").findings.length;

total("Pages", number(data.pages), `${number(data.unread.length)} not read`);
total("Broken", number(broken), complete ? "4xx, 5xx or an error" : "of the pages read", broken ? "bad" : complete ? "good" : "plain");
total("Redirects", number(data.redirects), "each hop counts");
total("Internal links", number(data.links), count(data.external, "external URL"));
total("Size", size(data.bytes), `${size(Math.round(data.bytes / (data.pages || 1)))} a page`);
total("Response time", time(data.medianMS), "median");

bars("statuses", data.statuses, tone);
bars("depths", data.depths);
bars("times", data.times);

const unread = { issue: "unread", title: "Not read", about: "URLs that the crawl has no answer for. They may work or not.", findings: data.unread };
const external = { title: "Links to other sites", lacks: "The command pipecrawl check tests those.", findings: [] };
showFindings([...data.checks, data.unread.length && unread, data.external && external].filter(Boolean), complete);

ranks("slowest", data.slowest, time);
ranks("largest", data.largest, size);
ranks("most-linked", data.mostLinked, number);

const tipped = (text) => text && Object.assign(el("bdi", text), { title: text });

const listSection = pageTable(data.table, [
  { key: "url", name: "URL", kind: "address", cell: pageLink },
  { key: "outcome", name: "Status", kind: "word", cell: badge },
  { key: "title", name: "Title", kind: "text", cell: tipped },
  { key: "type", name: "Type", kind: "word", cell: tipped },
  { key: "depth", name: "Depth", kind: "numeric", cell: number },
  { key: "links", name: "Links in", kind: "numeric", cell: number },
  { key: "ms", name: "Time", kind: "numeric", cell: time },
  { key: "bytes", name: "Size", kind: "numeric", cell: size },
], [
  ...data.statuses.map(({ label }) => [label, (row) => data.table.outcome[row] === label]),
  ...data.checks.filter((check) => check.findings.length).map((check) => {
    const rows = rowsOf(check);
    return [check.title, (row) => rows.has(row)];
  }),
]);
treemap($("sections"), data.sections, listSection);
$("to-search").onclick = () => goTo($("search"));
