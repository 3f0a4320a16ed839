"use strict";

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);

// el makes an element from "tag.class.class". Strings become text, never markup.
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.flat().filter(Boolean));
  return node;
}

// readable undoes the escapes of letters beyond ASCII, as an address bar does.
// What is invisible, or is not UTF-8, stays escaped.
const readable = (url) => url.replace(/(%[89a-f][\da-f])+/gi, (escapes) => {
  try {
    return decodeURIComponent(escapes).replace(/[\p{C}\p{Z}]/gu, encodeURIComponent);
  } catch {
    return escapes;
  }
});

// breakable returns text in pieces, so that a line ends after a slash or a dot rather than in a word.
const pieces = (text) => text.split(/(?<=[/._?&=-])(?![/*]|\w{1,4}$)/);
const breakable = (text) => pieces(text).flatMap((piece, i) => (i ? [el("wbr"), piece] : [piece]));

// link is plain text unless the URL is http or https.
function link(url, text = url) {
  const label = breakable(readable(text));
  if (!/^https?:\/\//.test(url)) return el("span.url", label);
  return Object.assign(el("a.url", label), { href: url, title: url, target: "_blank", rel: "noreferrer" });
}

const button = (name, label, onclick) => Object.assign(el(name, label), { type: "button", onclick });

// arrowKeys moves the focus among the items in a container, which is then one
// stop for the Tab key. The items need a tabIndex of -1.
function arrowKeys(container, selector) {
  container.tabIndex = 0;
  container.onkeydown = (event) => {
    const items = [...container.querySelectorAll(selector)];
    const at = items.indexOf(document.activeElement);
    const to = { ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1, Home: 0, End: items.length - 1 }[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    items[to]?.focus();
  };
}

const number = new Intl.NumberFormat("en", { maximumFractionDigits: 1 }).format;
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

// An outcome is a status, the kind of an error, or "" for a URL that was not read.
function tone(outcome) {
  if (/^(|0|1\d\d)$/.test(outcome)) return "none";
  return /^2\d\d$/.test(outcome) ? "good" : /^3\d\d$/.test(outcome) ? "moved" : "bad";
}

const badge = (outcome) => el(`span.badge.${tone(outcome)}`, outcome || "not read");

