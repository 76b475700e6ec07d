import { call } from "./api.js";

/** The models that are set, and the folder that apps are built in. Neither changes while the server runs. */
export const setup = await call("default_models").catch(() => ({ models: [], out: "" }));

/** How an address and an operation name an app: by its name, or by its folder if it lies elsewhere. */
export function appKey({ appDir }) {
  const name = appDir.split(/[\\/]/).at(-1);
  return appDir.slice(0, -name.length - 1) === setup.out ? name : appDir;
}
