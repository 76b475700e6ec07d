import { outcome } from "./outcome.js";

export const kv = {
  async "a value reads back in each type, with its metadata"({ KV }) {
    await KV.put("typed/ж", '{"n":1}', { metadata: { owner: "a" } });
    const { value, metadata } = await KV.getWithMetadata("typed/ж", "json");
    const bytes = await KV.get("typed/ж", "arrayBuffer");
    return [value, metadata, bytes.byteLength, await KV.get("typed/none"), [...(await KV.get(["typed/ж", "no"]))]];
  },
  async "a list comes in pages"({ KV }) {
    for (const key of ["page/c", "page/a", "page/b", "pages"]) await KV.put(key, "");
    const first = await KV.list({ prefix: "page/", limit: 2 });
    const rest = await KV.list({ prefix: "page/", cursor: first.cursor });
    return [first, rest].map(({ keys, list_complete }) => [keys, list_complete]);
  },
  "its limits are refused": ({ KV }) =>
    Promise.all([
      outcome(() => KV.put("k".repeat(513), "")),
      outcome(() => KV.put("short", "", { expirationTtl: 59 })),
      outcome(() => KV.put("heavy", "", { metadata: "m".repeat(1025) })),
      outcome(() => KV.list({ limit: 1001 })),
    ]),
};

export const r2 = {
  async "an object keeps its metadata, and is read by range"({ FILES }) {
    await FILES.put("ж/a", "abcdef", { httpMetadata: { contentType: "text/x" }, customMetadata: { by: "ж" } });
    const { size, etag, httpMetadata, customMetadata } = await FILES.head("ж/a");
    const part = await FILES.get("ж/a", { range: { offset: 2, length: 3 } });
    return [size, etag, httpMetadata, customMetadata, await part.text(), await FILES.get("none")];
  },
  async "a conditional write that does not hold changes nothing"({ FILES }) {
    await FILES.put("once", "first");
    const second = await FILES.put("once", "second", { onlyIf: { etagDoesNotMatch: "*" } });
    return [second, await (await FILES.get("once")).text()];
  },
  async "a list is cut at its delimiter and its limit"({ FILES }) {
    for (const key of ["tree/a", "tree/b/1", "tree/b/2", "tree/c"]) await FILES.put(key, "");
    const lists = [{ delimiter: "/" }, { limit: 3 }].map((options) => FILES.list({ prefix: "tree/", ...options }));
    return (await Promise.all(lists)).map((list) => [
      list.objects.map(({ key }) => key),
      list.delimitedPrefixes,
      list.truncated,
    ]);
  },
  async "an upload in parts is whole, and small parts are refused"({ FILES }) {
    const upload = async (key, parts) => {
      const started = await FILES.createMultipartUpload(key);
      const sent = await Promise.all(parts.map((part, index) => started.uploadPart(index + 1, part)));
      return (await started.complete(sent)).size;
    };
    return [await upload("one-part", ["abc"]), await outcome(() => upload("two-parts", ["a", "b"]))];
  },
  "a wrong checksum is refused": ({ FILES }) => outcome(() => FILES.put("summed", "a", { md5: "0".repeat(32) })),
};
