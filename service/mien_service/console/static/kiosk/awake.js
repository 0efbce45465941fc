// Keeping the tablet's screen on.

/** Safari grants its first lock only after a tap. Until then the page has the class `may-sleep`. */
export function keepAwake() {
  let lock;
  async function request() {
    if (document.hidden || !navigator.wakeLock || lock?.released === false) return;
    lock = await navigator.wakeLock.request("screen").catch(() => null);
    document.body.classList.toggle("may-sleep", !lock);
  }
  request();
  // A browser drops the lock whenever the page is hidden.
  document.addEventListener("visibilitychange", request);
  document.addEventListener("click", request, { capture: true });
}
