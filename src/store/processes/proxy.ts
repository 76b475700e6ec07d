import http from "node:http";

const PROXY_VARIABLES = ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"];
const LOOPBACK = ["127.0.0.1", "localhost", "[::1]"];

/**
 * Exempts loopback from the user's proxy, for this process and the programs that it starts. A proxy's loopback is not
 * this machine's, so the sandbox and a local model could not be reached through it.
 */
export function reachLoopbackDirectly(): void {
  const { env } = process;
  if (!PROXY_VARIABLES.some((name) => env[name])) return;
  const exempt = (env.no_proxy || env.NO_PROXY || "").split(/[,\s]+/).filter(Boolean);
  if (exempt.includes("*") || LOOPBACK.every((host) => exempt.includes(host))) return;
  env.NO_PROXY = [...new Set([...exempt, ...LOOPBACK])].join(",");
  env.no_proxy = env.NO_PROXY;
  // `fetch` reads the list for each request. The agent of `node:http` read it once, when Node started.
  const { options } = http.globalAgent as { options?: http.AgentOptions & { proxyEnv?: NodeJS.ProcessEnv } };
  if (options?.proxyEnv) http.globalAgent = new http.Agent(Object.assign({}, options, { proxyEnv: env }));
}

/** Words for a hint about a host that could not be reached. The address is left out, as it may hold a password. */
export function networkInWords(): string {
  const name = PROXY_VARIABLES.find((each) => process.env[each]);
  if (!name) return "the network";
  return process.env.NODE_USE_ENV_PROXY === "1"
    ? `the network and the proxy in ${name}`
    : `the network (the proxy in ${name} is used only with NODE_USE_ENV_PROXY=1)`;
}
