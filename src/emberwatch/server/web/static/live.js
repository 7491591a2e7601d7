// Keeps the parts marked data-live up to date, and says so when it cannot.
(() => {
  const EVERY_MS = 3000;
  const parts = [...document.querySelectorAll("[data-live]")];
  const shown = new Map(parts.map((part) => [part, part.innerHTML]));

  // Nothing may move under a finger that is about to press it.
  let pressedAt = 0;
  addEventListener("pointerdown", () => (pressedAt = Date.now()));

  function replace(part, fresh) {
    const focused = part.contains(document.activeElement) && document.activeElement;
    shown.set(part, fresh.innerHTML);
    part.className = fresh.className;
    part.replaceChildren(...fresh.childNodes);
    if (focused) {
      const same = (other) => other.id === focused.id && other.href === focused.href;
      [...part.querySelectorAll("a, button")].find(same)?.focus({ preventScroll: true });
    }
    if ("movesMap" in part.dataset) dispatchEvent(new Event("news"));
  }

  async function refresh() {
    let stale = false;
    try {
      const answer = await fetch(location.href, { signal: AbortSignal.timeout(10000) });
      if (!answer.ok) throw new Error(answer.statusText);
      const page = new DOMParser().parseFromString(await answer.text(), "text/html");
      document.title = page.title;
      for (const part of Date.now() - pressedAt > 1000 ? parts : []) {
        const fresh = page.getElementById(part.id);
        if (fresh.innerHTML !== shown.get(part)) replace(part, fresh);
      }
    } catch {
      stale = true;
      document.title = "Out of date · Emberwatch";
    }
    document.getElementById("stale").hidden = !stale;
    document.body.classList.toggle("stale", stale);
    setTimeout(refresh, EVERY_MS);
  }

  if (parts.length > 1) setTimeout(refresh, EVERY_MS);
})();
