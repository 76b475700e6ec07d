/** What the sandbox has told this process about its world. */
export const current = { offset: 0, frozen: false, dropWrites: undefined };

export const currentDatabase = (env) => env.SQL.getByName("d1");

export const toBase64 = (buffer) => new Uint8Array(buffer).toBase64();
