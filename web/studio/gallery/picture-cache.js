// Effects' pictures, kept between visits. IndexedDB has room for them and, unlike the Cache API, works on plain http.

const STORE = "pictures";

/** @typedef {{version: string, picture: Blob}} Cached */

/** @type {Promise<IDBDatabase> | undefined} */
let opened;

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function answerTo(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/**
 * Without the database, pictures are only drawn more often.
 * @param {IDBTransactionMode} mode @param {(store: IDBObjectStore) => IDBRequest} use
 */
async function withStore(mode, use) {
  try {
    if (!opened) {
      const request = indexedDB.open("sparkcast", 1);
      request.onupgradeneeded = () => request.result.createObjectStore(STORE);
      opened = answerTo(request);
    }
    return await answerTo(use((await opened).transaction(STORE, mode).objectStore(STORE)));
  } catch {
    return undefined;
  }
}

/** @param {string} name @returns {Promise<Cached | undefined>} */
export function cachedPicture(name) {
  return withStore("readonly", (store) => store.get(name));
}

/** @param {string} name @param {Cached} cached */
export function cachePicture(name, cached) {
  return withStore("readwrite", (store) => store.put(cached, name));
}
