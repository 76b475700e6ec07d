const base64 = (buffer) => new Uint8Array(buffer).toBase64();
const dated = (http) => ({ ...http, ...(http.cacheExpiry && { cacheExpiry: new Date(http.cacheExpiry) }) });

/** What the stand-in's API does with a store. Bytes travel as base64. */
const operations = {
  batch: (db, statements) => db.batch(statements.map((sql) => db.prepare(sql))),
  async raw(db, sql) {
    const [columns, ...rows] = await db.prepare(sql).raw({ columnNames: true });
    return { columns, rows };
  },
  listKeys: (kv, options) => kv.list(options),
  readTexts: async (kv, keys) => Object.fromEntries(await kv.get(keys)),
  async readValue(kv, key) {
    const value = await kv.get(key, "arrayBuffer");
    return value && base64(value);
  },
  async putValues(kv, entries) {
    for (const { key, value, base64, ...options } of entries) {
      await kv.put(key, base64 ? Uint8Array.fromBase64(value) : value, options);
    }
  },
  async remove(store, keys) {
    for (const key of keys) await store.delete(key);
  },
  async listObjects(bucket, options) {
    const { objects, cursor } = await bucket.list({ ...options, include: ["httpMetadata", "customMetadata"] });
    const described = objects.map(({ key, size, etag, httpMetadata, customMetadata }) => ({
      key,
      size,
      etag,
      http_metadata: httpMetadata,
      custom_metadata: customMetadata,
    }));
    return { objects: described, cursor };
  },
  async readObject(bucket, key) {
    const object = await bucket.get(key);
    return object && base64(await object.arrayBuffer());
  },
  async putObject(bucket, { key, value, http = {}, custom }) {
    await bucket.put(key, Uint8Array.fromBase64(value), { httpMetadata: dated(http), customMetadata: custom });
  },
};

export default {
  async fetch(request, env) {
    const worker = request.headers.get("x-stand-in-worker");
    if (worker) return env[`worker:${worker}`].fetch(request);
    const { store, operation, input } = await request.json();
    try {
      return Response.json({ result: await operations[operation](env[store], input) });
    } catch (error) {
      return Response.json({ error: error.message });
    }
  },
};
