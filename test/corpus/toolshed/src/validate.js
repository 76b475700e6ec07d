/** @typedef {{ field: string, message: string }} Problem */
/** @typedef {{ values: Record<string, Untyped>, problems: Problem[] }} Checked */
/** @typedef {Record<string, unknown>} Fields */
/**
 * @typedef {object} Rule
 * @property {(value: unknown) => boolean} accepts
 * @property {string} expected Completes the sentence "<field> must be ...".
 * @property {boolean} [trim] Whether text is trimmed before it is checked.
 */

const CONDITIONS = ["good", "worn", "broken"];
const MAX_VALUE_CENTS = 10_000_000;

/** @type {Rule} */
const NON_EMPTY_TEXT = {
  accepts: (value) => typeof value === "string" && value !== "",
  expected: "a non-empty string",
};

/** @type {Record<string, Rule>} */
const REGISTRATION_RULES = {
  username: {
    accepts: (value) => typeof value === "string" && /^[A-Za-z0-9]{3,30}$/.test(value),
    expected: "a string of 3 to 30 letters or digits",
  },
  password: {
    accepts: (value) => isText(value, 10, 128),
    expected: "a string of 10 to 128 characters",
  },
};

/** @type {Record<string, Rule>} */
const TOOL_RULES = {
  name: {
    trim: true,
    accepts: (value) => isText(value, 1, 80),
    expected: "a string of 1 to 80 characters",
  },
  condition: {
    accepts: (value) => typeof value === "string" && CONDITIONS.includes(value),
    expected: `one of ${CONDITIONS.join(", ")}`,
  },
  valueCents: {
    accepts: (value) => isWholeNumber(value, 0, MAX_VALUE_CENTS),
    expected: `a whole number from 0 to ${MAX_VALUE_CENTS}`,
  },
  notes: {
    accepts: (value) => value === null || isText(value, 0, 1000),
    expected: "null or a string of up to 1000 characters",
  },
};

/** @param {Fields} body */
export function checkRegistration(body) {
  return applyRules(body, REGISTRATION_RULES);
}

/** @param {Fields} body */
export function checkLogin(body) {
  return applyRules(body, { username: NON_EMPTY_TEXT, password: NON_EMPTY_TEXT });
}

/**
 * @param {Fields} body
 * @param {{ partial?: boolean }} [options] A partial check skips the fields that were left out.
 */
export function checkTool(body, { partial = false } = {}) {
  return applyRules(body, TOOL_RULES, partial);
}

/** @param {Fields} body */
export function checkTransfer(body) {
  return applyRules(body, { to: NON_EMPTY_TEXT });
}

/**
 * Collects every field at fault. Fields with no rule are dropped, and an absent field counts as null.
 * @param {Fields} body
 * @param {Record<string, Rule>} rules
 * @param {boolean} [partial]
 * @returns {Checked}
 */
function applyRules(body, rules, partial = false) {
  /** @type {Checked} */
  const checked = { values: {}, problems: [] };
  for (const [field, rule] of Object.entries(rules)) {
    const sent = body[field];
    if (partial && sent === undefined) continue;
    const value = rule.trim && typeof sent === "string" ? sent.trim() : (sent ?? null);
    if (rule.accepts(value)) checked.values[field] = value;
    else checked.problems.push({ field, message: `${field} must be ${rule.expected}.` });
  }
  return checked;
}

/**
 * Lengths count Unicode code points.
 * @param {unknown} value
 * @param {number} min
 * @param {number} max
 */
function isText(value, min, max) {
  return typeof value === "string" && isWholeNumber([...value].length, min, max);
}

/**
 * @param {unknown} value
 * @param {number} min
 * @param {number} max
 */
function isWholeNumber(value, min, max) {
  return typeof value === "number" && Number.isInteger(value) && value >= min && value <= max;
}
