// Offers octantStore to the page: what this browser keeps, in the format that docs/sharing.md gives.
{
  const MOST_SCENES = 40;
  // Each page that is open has records of its own, one for each piece of work, so none overwrites another.
  const pageKey = crypto.getRandomValues(new Uint32Array(4)).join("-");

  const open = () =>
    new Promise((resolve, reject) => {
      const request = indexedDB.open("octant", 1);
      request.onupgradeneeded = () => {
        request.result.createObjectStore("files", { keyPath: "key" });
        request.result.createObjectStore("scenes", { keyPath: "key" });
      };
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });

  /** Gives the result of the request that `act` returns, once all that it did is stored. */
  async function within(name, mode, act) {
    let database;
    try {
      database = await open();
      const transaction = database.transaction(name, mode);
      const request = act(transaction.objectStore(name));
      await new Promise((resolve, reject) => {
        transaction.oncomplete = resolve;
        transaction.onabort = () => reject(transaction.error);
      });
      return request.result;
    } catch (error) {
      throw new Error(error?.name === "QuotaExceededError" ? "this browser's storage is full" : "this browser refuses storage");
    } finally {
      database?.close();
    }
  }

  const newestFirst = (records) => records.sort((one, other) => other.time - one.time);

  function putScene(scenes, work, name, link) {
    const ownKey = `${pageKey} ${work}`;
    const all = scenes.getAll();
    all.onsuccess = () => {
      const others = newestFirst(all.result).filter(({ key }) => key !== ownKey);
      const kept = others.filter((other) => other.link !== link).slice(0, MOST_SCENES - 1);
      for (const other of others) if (!kept.includes(other)) scenes.delete(other.key);
      scenes.put({ key: ownKey, name, link, time: Date.now() });
    };
    return all;
  }

  async function list(name) {
    const records = newestFirst(await within(name, "readonly", (store) => store.getAll()));
    const shown = ({ key, name, link = "", blob, time }) => ({ key, name, link, bytes: blob?.size ?? 0, when: new Date(time).toLocaleString() });
    return JSON.stringify(records.map(shown));
  }

  self.octantStore = Object.freeze({
    list,
    file: async (key) => (await within("files", "readonly", (files) => files.get(key)))?.blob,
    keepFile: (key, name, blob) => within("files", "readwrite", (files) => files.put({ key, name, blob, time: Date.now() })),
    keepScene: (work, name, link) => within("scenes", "readwrite", (scenes) => putScene(scenes, work, name, link)),
    remove: (name, key) => within(name, "readwrite", (store) => store.delete(key)),
  });
}
