// A clip is fetched whole, so that it never stalls and a slow network cannot colour a rating.

const LOAD_TIMEOUT_MS = 120000;
const loaded = new Map(); // URL to the promise of {blob, blobUrl}

export function load(url) {
  if (!loaded.has(url)) {
    const loading = fetch(url, { signal: AbortSignal.timeout(LOAD_TIMEOUT_MS) }).then(async (response) => {
      if (!response.ok) throw new Error(response.statusText);
      const blob = await response.blob();
      return { blob, blobUrl: URL.createObjectURL(blob) };
    });
    loading.catch(() => loaded.delete(url));
    loaded.set(url, loading);
  }
  return loaded.get(url);
}

export function unload(url) {
  loaded.get(url)?.then(({ blobUrl }) => URL.revokeObjectURL(blobUrl), () => {});
  loaded.delete(url);
}

/** Loads `now`, then `next`, and frees everything else. */
export async function keepLoaded(now, next) {
  for (const url of [...loaded.keys()]) if (!now.includes(url) && !next.includes(url)) unload(url);
  await Promise.allSettled(now.map(load));
  await Promise.allSettled(next.map(load));
}
