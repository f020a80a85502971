// Runs before any script of the page. It tracks timers, so that the picture is taken as soon as the page is idle.
(() => {
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) delete window[name];
  // Without this, Vue waits three seconds for its developer tools.
  window.__VUE_DEVTOOLS_GLOBAL_HOOK__ = { emit() {} };

  const now = performance.now.bind(performance);
  const [NativePromise, later] = [Promise, window.setTimeout.bind(window)];
  const sleep = (ms) => new NativePromise((done) => later(done, ms));
  // When each callback that has not yet run is due.
  const due = new Map();

  function track(start, stop, kind) {
    const [schedule, cancel] = [window[start], window[stop]];
    window[start] = function (callback, delay, ...rest) {
      if (typeof callback !== "function") return schedule.call(window, callback, delay, ...rest);
      const id = schedule.call(window, function (...args) {
        due.delete(kind + id);
        return callback.apply(this, args);
      }, delay, ...rest);
      due.set(kind + id, now() + (Number(delay) || 0));
      return id;
    };
    window[stop] = (id) => {
      due.delete(kind + id);
      cancel.call(window, id);
    };
  }
  track("setTimeout", "clearTimeout", "timer");
  track("setInterval", "clearInterval", "timer");
  track("requestAnimationFrame", "cancelAnimationFrame", "frame");

  // Text on a canvas is no part of the document.
  const drawn = new Set();
  for (const name of ["fillText", "strokeText"]) {
    const draw = CanvasRenderingContext2D.prototype[name];
    CanvasRenderingContext2D.prototype[name] = function (text, x, y, ...rest) {
      if (drawn.size < 5000) drawn.add(`${x} ${y}\n${text}`);
      return draw.call(this, text, x, y, ...rest);
    };
  }

  // The document, and the shadow trees and frames within it.
  function* trees(root) {
    yield root;
    for (const { shadowRoot, contentDocument } of root.querySelectorAll("*")) {
      if (shadowRoot ?? contentDocument) yield* trees(shadowRoot ?? contentDocument);
    }
  }

  // An animation is shown as it ends, and an endless one not at all.
  function freeze(animation) {
    const ends = animation.playbackRate && Number.isFinite(animation.effect?.getComputedTiming().endTime);
    animation[ends ? "finish" : "cancel"]();
  }

  const isShown = (element) => element.getClientRects().length > 0;

  // What a tree shows, with what `innerText` leaves out: the text of fields, and text that a style adds.
  function* texts(tree) {
    for (const child of tree.body ? [tree.body] : tree.children) {
      if (child === tree.body || isShown(child)) yield child.innerText ?? child.textContent;
    }
    for (const element of [...tree.querySelectorAll("*")].slice(0, 5000).filter(isShown)) {
      if (element.matches("input, textarea")) yield element.value || element.placeholder;
      for (const side of ["::before", "::after"]) yield /^"(.*)"$/.exec(getComputedStyle(element, side).content)?.[1];
    }
  }

  const structbench = {
    ready: undefined,
    async settle(seconds) {
      await structbench.ready;
      const end = now() + 1000 * seconds;
      // Two quiet turns in a row, since a framework may start a timer only after its own first turn.
      for (let quiet = 0; quiet < 2 && now() < end; ) {
        await sleep(8);
        quiet = [...due.values()].some((time) => time < end) ? 0 : quiet + 1;
      }
      await document.fonts.ready;
      const all = [...trees(document)];
      all.flatMap((tree) => tree.getAnimations()).forEach(freeze);
      const root = document.documentElement;
      const text = document.body?.innerText ?? "";
      const shown = (element) => !["root", "app"].includes(element.id) && isShown(element);
      const written = [...all.flatMap((tree) => [...texts(tree)]), ...[...drawn].map((entry) => entry.replace(/.*/, ""))];
      return {
        width: Math.max(root?.scrollWidth ?? 0, innerWidth),
        height: Math.max(root?.scrollHeight ?? 0, innerHeight),
        bottom: Math.ceil(document.getElementById("root")?.getBoundingClientRect().bottom ?? innerHeight),
        mounted: text.trim() !== "" || [...document.querySelectorAll("body *")].some(shown),
        text: written.filter(Boolean).join("\n").slice(0, 50000),
        error_texts: ["Cannot GET /", "Error:", "Failed to compile"].filter((phrase) => text.includes(phrase)),
      };
    },
  };
  Object.defineProperty(window, "structbench", { value: structbench });
})();
