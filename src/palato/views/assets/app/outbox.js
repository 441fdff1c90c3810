// Pieces of a take on their way to the folder. Each waits in the browser's own storage until the server has written
// it, so that a take outlives the tab and the server alike.

import { addressOf, send } from "./api.js";

/**
 * @typedef {object} Piece
 * @property {Record<string, string | number | boolean>} about What app/recording.py's `Piece` holds.
 * @property {Float32Array<ArrayBuffer>[]} samples
 */

const PIECES = "pieces";

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function finished(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(new Error(`The browser cannot keep the recording: ${request.error?.message}`));
  });
}

export class Outbox {
  /** @param {string} folder Each folder has an outbox of its own, so that no take goes to another. */
  static async open(folder) {
    const request = indexedDB.open(`outbox for ${folder}`);
    request.onupgradeneeded = () => request.result.createObjectStore(PIECES, { autoIncrement: true });
    return new Outbox(await finished(request));
  }

  /** @param {IDBDatabase} database */
  constructor(database) {
    this.database = database;
  }

  #pieces() {
    return this.database.transaction(PIECES, "readwrite").objectStore(PIECES);
  }

  /** @param {Piece} piece */
  add(piece) {
    const pieces = this.#pieces();
    const added = finished(pieces.add(piece));
    // Without this, a tab that is closing would drop the piece.
    pieces.transaction.commit();
    return added;
  }

  /**
   * Sends all that waits, in order, and one tab at a time.
   * @returns {Promise<{client: string, date: string, path: string} | null>} The take that the last piece went to.
   */
  async deliver() {
    return await navigator.locks.request(this.database.name, async () => {
      let take = null;
      for (const key of await finished(this.#pieces().getAllKeys())) {
        /** @type {Piece} */
        const { about, samples } = await finished(this.#pieces().get(key));
        take = await (await send(addressOf("/record", about), { body: new Blob(samples) })).json();
        await finished(this.#pieces().delete(key));
      }
      return take;
    });
  }
}
