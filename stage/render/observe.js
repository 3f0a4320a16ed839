// Runs before the page's scripts, in a world of its own,
// which shares the DOM with them and nothing else.
(selector, maxLength) => {
  if (window !== top || Object.hasOwn(globalThis, 'look')) return;

  // An earlier page in this tab may have left these.
  window.name = '';
  try { sessionStorage.clear(); } catch { /* a sandboxed page has none */ }

  // A navigation stops the parser even if it is then refused, so it waits for
  // the end of the markup. One that takes no request could not be refused.
  globalThis.navigation?.addEventListener('navigate', e => {
    const {url, sameDocument} = e.destination;
    if (sameDocument) return;
    if (!url.startsWith('http') || e.formData || e.navigationType === 'reload') {
      e.preventDefault();
    } else if (document.readyState === 'loading') {
      e.preventDefault();
      document.addEventListener('readystatechange', () => location.assign(url), {once: true});
    }
  });

  let changed = performance.now();
  new MutationObserver(() => { changed = performance.now(); })
    .observe(document, {childList: true, characterData: true, subtree: true});

  globalThis.look = () => ({
    left: !location.protocol.startsWith('http'),
    parsed: document.readyState !== 'loading',
    stillMS: performance.now() - changed,
    matched: !selector || document.querySelector(selector) !== null,
  });

  // The children that are shown: a shadow root's, with its slots filled.
  const shown = node => {
    const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    return assigned.length ? assigned : (node.shadowRoot ?? node).childNodes;
  };

  globalThis.serialize = () => {
    const copy = document.cloneNode(false); // in which nothing runs or loads
    const pending = [[document, copy]];
    while (pending.length) {
      const [from, to] = pending.pop();
      for (const child of shown(from)) {
        if (child.localName !== 'noscript') {
          pending.push([child, to.appendChild(copy.importNode(child, child.localName === 'template'))]);
        }
      }
    }
    // A router such as Docsify's writes an anchor of its page as #/route?id=anchor.
    const [route] = (location.hash || '#/').split('?');
    for (const a of copy.querySelectorAll('a[href^="#"][href*="?id="]')) {
      const href = a.getAttribute('href'), id = href.slice(route.length + '?id='.length);
      if (href.startsWith(route + '?id=') && copy.getElementById(new URLSearchParams('id=' + id).get('id'))?.matches('h1,h2,h3,h4,h5,h6')) {
        a.setAttribute('href', '#' + id);
      }
    }
    // history.pushState moves what relative links mean.
    const [loaded] = performance.getEntriesByType('navigation');
    const base = document.baseURI.split('#')[0];
    if (base !== loaded.name.split('#')[0] && !copy.querySelector('base[href]')) {
      copy.head?.prepend(Object.assign(copy.createElement('base'), {href: base}));
    }
    const doctype = copy.doctype ? new XMLSerializer().serializeToString(copy.doctype) : '';
    return (doctype + (copy.documentElement?.outerHTML ?? '')).slice(0, maxLength + 1).toWellFormed();
  };
}
