const token = new URLSearchParams(location.search).get("token");
const address = (path, query) => `${path}?${new URLSearchParams({ token, ...query })}`;

// Each tab has a crawl of its own, whose ID is in its address. A new tab takes the latest.
let crawl = location.hash.slice(1);
let shown = { id: "", found: 0 }; // the state that the page shows
let refusal = ""; // why the server turned down the last command
let frame; // the report
let timer;
let turn = Promise.resolve();

function complain(message) {
  if ($("error").textContent !== message) $("error").textContent = message;
  $("error").hidden = !message;
}

// ask returns the text of the server's answer.
async function ask(path, query, options) {
  let response, text;
  try {
    response = await fetch(address(path, query), { signal: AbortSignal.timeout(10_000), ...options });
    text = await response.text();
  } catch {
    throw new Error("pipecrawl ui is not running, or cannot be reached. If it has ended, start it again and open the URL that it prints.");
  }
  if (!response.ok) throw new Error(text);
  return text;
}

const post = (path, query, body) => ask(path, query, { method: "POST", body, referrerPolicy: "same-origin", signal: null });

// sync runs a command, if any, and then shows the state. Calls take turns, so
// that no row is shown twice.
function sync(command) {
  turn = turn.then(async () => {
    clearTimeout(timer);
    if (command) $("go").disabled = true; // a browser for "run scripts" takes a while to start
    if (command) refusal = await command().then(() => "", (e) => e.message);
    if (crawl || !refusal) show(JSON.parse(await ask("/state", { crawl, rows: crawl === shown.id ? shown.found : 0 })));
    complain(refusal || shown.error);
    if (shown.running) timer = setTimeout(sync, 200);
  }).catch((e) => {
    complain(e.message);
    timer = setTimeout(sync, 1000);
  }).finally(() => ($("go").disabled = Boolean(shown.running)));
}

function tick(choices) {
  for (const [name, on] of Object.entries(choices)) $("form").elements[name].checked = on;
}

function show(state) {
  if (state.id !== shown.id) {
    $("found").replaceChildren();
    frame?.remove();
    frame = null;
    if (state.id) adopt(state);
  }
  shown = state;
  $("stop").disabled = !state.running;
  $("crawl").hidden = !state.status;
  $("status").textContent = state.status;
  $("note").textContent = state.note;
  $("note").hidden = !state.note;
  $("downloads").hidden = !state.hasReport;
  showRows(state);
  if (state.hasReport && !frame) showReport();
}

// adopt makes a crawl this tab's.
function adopt(state) {
  crawl = state.id;
  history.replaceState(null, "", `#${crawl}`);
  $("url").value ||= readable(state.url);
  $("crawled").textContent = readable(state.url);
  tick(state.choices);
  $("ndjson").href = address("/crawl.ndjson", { crawl });
  $("html").href = address("/report.html", { crawl });
}

function showRows(state) {
  const list = $("found");
  const { recursive } = state.choices;
  const following = recursive && list.scrollHeight - list.scrollTop - list.clientHeight < 20;
  list.classList.toggle("brief", recursive && state.hasReport);
  list.append(...(state.rows ?? []).map((row) => {
    const url = link(row.url);
    if (url.href) url.tabIndex = -1;
    return el("li", row.outcome && badge(row.outcome), url, row.note && el("bdi.clip.muted", row.note));
  }));
  for (let extra = list.children.length - data.maxRows; extra > 0; extra--) list.firstChild.remove();
  if (following) list.scrollTop = list.scrollHeight;
  $("more").hidden = state.found <= data.maxRows;
  $("more").textContent = `The ${recursive ? "latest" : "first"} ${number(data.maxRows)} of ${number(state.found)}. The NDJSON has them all.`;
}

// showReport puts the report below, in a frame that is as tall as its content.
function showReport() {
  const own = (frame = Object.assign(el("iframe"), { title: "Crawl report", src: $("html").href }));
  own.onload = () => {
    const body = own.contentDocument?.body;
    if (body) new own.contentWindow.ResizeObserver(() => (own.style.height = `${body.offsetHeight + 1}px`)).observe(body);
  };
  document.body.append(own);
}

tick(data.choices);
arrowKeys($("found"), "a");
$("stop").onclick = () => sync(() => post("/stop", { crawl }));
$("form").onsubmit = (event) => {
  event.preventDefault();
  const form = new URLSearchParams(new FormData($("form")));
  sync(async () => (crawl = await post("/go", {}, form)));
};
document.onvisibilitychange = () => crawl && !document.hidden && sync(); // the server may have let go of the crawl
sync();
