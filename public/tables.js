// Offers fetchTables to the page's program, which calls it once, when it first needs the EPSG registry.
{
  // scripts/pack fills in the build's name.
  const ADDRESS = "tables-@build@.bin.gzipped";
  let copy;

  // A worker that has read a file with coordinates sends its copy ahead of its reply, so the page seldom has to wait.
  self.takeTablesFrom = (worker) =>
    worker.addEventListener("message", (event) => {
      if (!event.data?.tables) return;
      copy = event.data.tables;
      event.stopImmediatePropagation();
    });

  // Chromium takes a page's synchronous request past the service worker, so a stored copy is read ahead for offline use.
  self.takeStoredTables = async () => {
    try {
      const stored = await caches.match(ADDRESS);
      if (stored) copy = new Uint8Array(await stored.arrayBuffer());
    } catch {
      // A browser that refuses storage has no copy.
    }
  };

  // The program cannot await, so the request is synchronous. In a page, such a request can only return text.
  function download() {
    const request = new XMLHttpRequest();
    request.open("GET", ADDRESS, false);
    request.overrideMimeType("text/plain; charset=x-user-defined");
    request.send();
    const isGzip = request.responseText.startsWith("\x1f");
    if (request.status !== 200 || !isGzip) throw new Error("the EPSG registry could not be downloaded");
    return Uint8Array.from(request.responseText, (letter) => letter.charCodeAt(0));
  }

  self.fetchTables = () => {
    for (;;) {
      try {
        return copy ?? download();
      } catch (error) {
        const question = "Octant could not download the EPSG registry. Check the connection and press OK to try again, or cancel and reload the page.";
        if (!confirm(question)) throw error;
      }
    }
  };
}
