export type Served = {
  status: number;
  headers: Record<string, string>;
  /** It was given only to a caller with a credential, or it sets a cookie. */
  isPrivate: boolean;
  /** It was made from stored data, or changed some. */
  usesStorage: boolean;
  /** The scenarios saw the same address answer otherwise. */
  seenToChange: boolean;
  /** What the blueprint says of the route. */
  intent: string;
};

const PERMANENT_REDIRECTS = [301, 308];
const CACHE_HEADERS = ["cloudflare-cdn-cache-control", "cdn-cache-control", "cache-control"];
const ASKS_FOR_CACHING =
  /\b(max-age|s-maxage)=0*[1-9]|\bimmutable\b|\b(may|can) be cached|\bcacheable\b|\bcached for\b/i;
/** A cookie has a Max-Age too, and "nothing may be cached" asks for the opposite. */
const MEANS_OTHERWISE = /cookie|httponly|samesite|\b(no|not|never|nothing|none)\b(?!-)/i;

const asksForCaching = (intent: string): boolean =>
  intent.split(/\.\s|\n/).some((sentence) => ASKS_FOR_CACHING.test(sentence) && !MEANS_OTHERWISE.test(sentence));

/** What lets a cache answer without asking the app again, if anything does. */
export function licenceToKeep({ status, headers }: Pick<Served, "status" | "headers">): string | undefined {
  for (const name of CACHE_HEADERS) {
    const value = headers[name] ?? "";
    if (/no-store|no-cache/i.test(value)) continue;
    if (/(max-age|s-maxage|stale-while-revalidate)="?0*[1-9]/i.test(value)) return `${name}: ${value}`;
  }
  if (/no-store|no-cache|max-age/i.test(headers["cache-control"] ?? "")) return undefined;
  if (/\bpublic\b/i.test(headers["cache-control"] ?? "")) return `cache-control: ${headers["cache-control"]}`;
  if (Date.parse(headers.expires ?? "") > 0) return `expires: ${headers.expires}`;
  if (PERMANENT_REDIRECTS.includes(status)) return `a ${status} with no Cache-Control, which browsers keep for good`;
  return headers["last-modified"] ? "Last-Modified with no Cache-Control, so that caches guess a lifetime" : undefined;
}

/** Why this answer may not be kept, where its headers let a cache keep it. */
export function cachingFault(served: Served): string | undefined {
  const { status, headers, isPrivate, usesStorage, seenToChange, intent } = served;
  const control = headers["cache-control"] ?? "";
  const isKept = licenceToKeep(served) !== undefined;
  if (isPrivate && isKept && !/\bprivate\b/i.test(control))
    return "it is private, and a shared cache may hand it to others";
  const isIntended = asksForCaching(intent) || (PERMANENT_REDIRECTS.includes(status) && intent.includes(`${status}`));
  if (!isKept || isIntended || !usesStorage) return undefined;
  if (seenToChange) return "the same address gives another answer later";
  // A stored file is taken to stay as it is, until a scenario shows otherwise.
  const isData = status >= 300 || /json|text\/(html|csv|calendar)|xml/.test(headers["content-type"] ?? "");
  return isData && !headers["content-type"]?.startsWith("image/")
    ? "it is made from stored data, which changes"
    : undefined;
}
