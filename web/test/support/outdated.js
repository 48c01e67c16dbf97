/** For `page.addInitScript`: until it is reloaded, the page claims an earlier version of the simulation. */
export function outdatedUntilReload() {
  if (performance.getEntriesByType("navigation")[0]?.type === "reload") return;
  window.WebSocket = class extends WebSocket {
    constructor(url) {
      super(url.replace(/simulation=\d+/, "simulation=1"));
    }
  };
}
