const token = new URLSearchParams(location.search).get("token");
const address = (path, query) => `${path}?${new URLSearchParams({ token, ...query })}`;

let shown = { id: "", found: 0 }; // the state that the page shows
let frame; // the report
let timer;
let turn = Promise.resolve();

function complain(message) {
  $("error").textContent = message;
  $("error").hidden = !message;
}

async function ask(path, query, options) {
  const response = await fetch(address(path, query), options).catch(() => {
    throw new Error("pipecrawl ui is not running. Start it again, and open the URL that it prints.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

// sync sends a command, if any, and then shows the state. Calls take turns, so
// that no row is shown twice.
function sync(command, body) {
  turn = turn.then(async () => {
    clearTimeout(timer);
    let refusal;
    if (command) await ask(command, {}, { method: "POST", body, referrerPolicy: "same-origin" }).catch((e) => (refusal = e));
    const state = await (await ask("/state", { crawl: shown.id, rows: shown.found })).json();
    show(state);
    if (state.running) timer = setTimeout(sync, 200);
    if (refusal) throw refusal;
  }).catch((e) => complain(e.message));
}

function show(state) {
  if (state.id !== shown.id) {
    $("found").replaceChildren();
    frame?.remove();
    frame = null;
    $("url").value ||= state.url;
    $("recursive").checked = state.recursive;
  }
  shown = state;
  complain(state.error);
  $("go").disabled = state.running;
  $("stop").disabled = !state.running;
  $("crawl").hidden = !state.status;
  $("status").textContent = state.status;
  $("downloads").hidden = !state.hasReport;
  showRows(state);
  if (state.hasReport && !frame) showReport();
}

function showRows(state) {
  const list = $("found");
  const following = state.recursive && list.scrollHeight - list.scrollTop - list.clientHeight < 20;
  list.classList.toggle("brief", state.recursive && state.hasReport);
  list.append(...(state.rows ?? []).map((row) =>
    el("li", row.outcome && badge(row.outcome), el("span.clip", link(row.url)), row.note && el("bdi.clip.muted", row.note))));
  for (let extra = list.children.length - data.maxRows; extra > 0; extra--) list.firstChild.remove();
  if (following) list.scrollTop = list.scrollHeight;
  $("more").hidden = state.found <= data.maxRows;
  $("more").textContent = `The ${state.recursive ? "latest" : "first"} ${number(data.maxRows)} of ${number(state.found)}. The NDJSON has them all.`;
}

// showReport puts the report below, in a frame that is as tall as its content.
function showReport() {
  const own = (frame = Object.assign(el("iframe"), { title: "Crawl report", src: address("/report.html") }));
  own.onload = () => {
    const body = own.contentDocument.body;
    new own.contentWindow.ResizeObserver(() => (own.style.height = `${body.offsetHeight + 1}px`)).observe(body);
  };
  document.body.append(own);
}

$("ndjson").href = address("/crawl.ndjson");
$("html").href = address("/report.html");
$("stop").onclick = () => sync("/stop");
$("form").onsubmit = (event) => {
  event.preventDefault();
  sync("/go", new URLSearchParams(new FormData($("form"))));
};
sync();
