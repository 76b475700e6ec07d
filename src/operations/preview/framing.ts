type Headers = NodeJS.Dict<string[]>;

/**
 * An answer's headers, changed so that these origins may show it in a frame. An app that ships lets no other origin do
 * that, and the dashboard is another origin.
 */
export function framedBy(origins: readonly string[], headers: Headers): Headers {
  const { "x-frame-options": _, "content-security-policy": policies = [], ...others } = headers;
  const own = policies.map((policy) => policy.replace(/(^|[;,])\s*frame-ancestors\b[^;,]*/gi, "$1"));
  return { ...others, "content-security-policy": [...own, `frame-ancestors 'self' ${origins.join(" ")}`] };
}
