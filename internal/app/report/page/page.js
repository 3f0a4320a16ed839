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

// link is plain text unless the URL is http or https.
function link(url, text = url) {
  if (!/^https?:\/\//.test(url)) return el("span.url", text);
  return Object.assign(el("a.url", text), { href: url, title: url, target: "_blank", rel: "noreferrer" });
}

const number = new Intl.NumberFormat("en", { maximumFractionDigits: 1 }).format;
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

// An outcome is a status, the kind of an error, or "" for a URL that was not requested.
function tone(outcome) {
  if (/^(|0|1\d\d)$/.test(outcome)) return "none";
  return /^2\d\d$/.test(outcome) ? "good" : /^3\d\d$/.test(outcome) ? "moved" : "bad";
}

const badge = (outcome) => el(`span.badge.${tone(outcome)}`, outcome || "not crawled");

