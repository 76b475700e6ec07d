const TEXT_BYTES = 64 * 1024;

export async function dumpKv(namespace) {
  const entries = [];
  let cursor;
  do {
    const page = await namespace.list({ cursor });
    for (const { name } of page.keys) entries.push([name, await namespace.get(name)]);
    cursor = page.cursor;
  } while (cursor);
  return Object.fromEntries(entries.filter(([, value]) => value !== null));
}

function leadingText(bytes) {
  try {
    // As a stream, so that a character cut in two at the end is no error.
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes.slice(0, TEXT_BYTES), { stream: true });
  } catch {
    return "";
  }
}

export async function dumpR2(bucket) {
  const entries = [];
  let cursor;
  do {
    const page = await bucket.list({ cursor });
    for (const { key, size } of page.objects) {
      const bytes = await (await bucket.get(key))?.arrayBuffer();
      if (!bytes) continue;
      const sha256 = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)).toHex();
      entries.push([key, { size, sha256, text: leadingText(bytes) }]);
    }
    cursor = page.truncated ? page.cursor : undefined;
  } while (cursor);
  return Object.fromEntries(entries);
}
