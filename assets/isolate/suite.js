// The words that a tester's files use. Each writes scenario data; nothing here sends or runs anything.
// `verbs` and `actionVerbs` come from the schemas, so a new verb has a word without an edit here.
globalThis.installWords = ({ verbs, actionVerbs, maxActions }) => {
  const scenarios = [];
  const faults = [];
  let draft;

  const fail = (message) => {
    throw new Error(message);
  };
  const current = () => draft ?? fail("A step belongs inside the function of a scenario.");
  const here = () => new Error().stack;
  const words = (list) => (typeof list === "string" ? list.split(/[\s,]+/).filter(Boolean) : list);
  const faultOf = (error) => ({ message: String(error?.message ?? error), stack: String(error?.stack ?? "") });

  function sourceOf(pattern) {
    if (!/^[gi]*$/.test(pattern.flags)) fail(`${pattern} may have no flag but i.`);
    return (pattern.ignoreCase ? "(?i)" : "") + pattern.source;
  }

  /** A copy, so that a table or a constant that is changed later leaves earlier steps as they were. */
  function toData(value) {
    const replace = (key, item) => {
      if (typeof item === "function") fail(`${key} is a function, where data belongs.`);
      if (typeof item === "number" && !Number.isFinite(item)) fail(`${key} is ${item}. Compute with assert.`);
      return item instanceof RegExp ? { $re: sourceOf(item) } : item;
    };
    return JSON.parse(JSON.stringify(value, replace));
  }

  function add(value) {
    const { steps, stacks, company } = current();
    const step = toData(value);
    if (company && !step.http) fail("Only requests can be sent together.");
    (company ?? steps).push(step);
    if (!company) stacks.push(here());
    return step;
  }

  const notData = () => fail('This is a step, not a value: nothing has run yet. Use .save("json.id") to read from it.');
  const chain = (methods) => ({ ...methods, toJSON: notData, toString: notData });

  /** What requests and `calls` share. `toExpect` reads the arguments of `is`. */
  function handleOf(step, toExpect, more) {
    const handle = chain({
      ...more,
      with(options) {
        const headers = options?.headers && { ...step.headers, ...options.headers };
        Object.assign(step, toData({ ...options, headers }));
        return handle;
      },
      is: (...parts) => handle.with({ expect: toExpect(...parts) }),
      save(from, ...filters) {
        const word = /([A-Za-z]\w*)\W*$/.exec(from)?.[1] ?? "value";
        const repeats = step.times ?? step.together ?? step.each;
        const name = `${word}_${++current().names}${repeats ? "_{{i}}" : ""}`;
        const pattern = filters.find((filter) => filter instanceof RegExp);
        const parse = filters.find((filter) => filter !== pattern);
        const capture = filters.length > 0 ? { from, re: pattern && sourceOf(pattern), parse } : from;
        handle.with({ save: { ...step.save, [name]: capture } });
        return `{{${name}}}`;
      },
    });
    return handle;
  }

  function requestOf(step) {
    // A helper's `is` gives the usual answer. Its caller's adds to that, or with another status replaces it.
    const toExpect = (status, json, rest) => {
      const earlier = step.expect?.status === status ? step.expect : { tally: step.expect?.tally };
      const isBoth = [earlier.json, json].every((part) => part?.constructor === Object);
      return { ...earlier, status, json: isBoth ? { ...earlier.json, ...json } : (json ?? earlier.json), ...rest };
    };
    const handle = handleOf(step, toExpect, {
      tally(counts) {
        const byStatus = () => Object.entries(counts).map(([status, count]) => ({ count, status: Number(status) }));
        const tally = Array.isArray(counts) ? counts : byStatus();
        const stillHolds = tally.every(({ status }) => status === step.expect?.status);
        return handle.with({ expect: { ...(stillHolds && step.expect), tally } });
      },
      keep() {
        step.keep ??= `answer_${++current().names}`;
        return step.keep;
      },
    });
    return handle;
  }

  function socketOf(as, open, options) {
    const ws = `socket_${++current().names}`;
    add({ ws, open, as, ...options });
    const socket = chain({
      with: (fields) => add({ ws, ...fields }) && socket,
      send: (send) => socket.with({ send }),
      gets: (json, within) => socket.with({ expect: { json }, within }),
    });
    return socket;
  }

  /** Where an action's second argument is a value, and its options come third. */
  const SECOND_ARGUMENTS = { fill: "with", select: "with", upload: "file", download: "expect" };

  function pageOf(as, pages) {
    let step;
    const act = (action) => {
      if (!step || step !== current().steps.at(-1) || step.browser.length >= maxActions) {
        step = add({ as, pages: words(pages), browser: [] });
      }
      step.browser.push(toData(action));
      return page;
    };
    const methodFor = (verb) => {
      const key = SECOND_ARGUMENTS[verb];
      return (value = true, second, third) => act({ [verb]: value, ...(key ? { [key]: second, ...third } : second) });
    };
    const eachOf = (verb) => (sights, options) => {
      for (const sight of [sights].flat()) methodFor(verb)(sight, options);
      return page;
    };
    const page = chain({
      ...Object.fromEntries(actionVerbs.map((verb) => [verb, methodFor(verb)])),
      see: eachOf("see"),
      notSee: eachOf("notSee"),
      save(from, pattern, options) {
        const name = `seen_${++current().names}`;
        act({ save: name, from, re: pattern instanceof RegExp ? sourceOf(pattern) : pattern, ...options });
        return `{{${name}}}`;
      },
    });
    return page;
  }

  /** It is declared in each scenario that uses it, so a file may make one outside any scenario. */
  function actor(name, settings) {
    const isCrowd = String(name).includes("{{");
    const as = () => {
      if (name === "visitor" && !settings) return undefined;
      if (!isCrowd && (settings || !current().setting.actors?.[name])) setup({ actors: { [name]: settings ?? {} } });
      return name;
    };
    const methodFor = (method) => (path, json) =>
      requestOf(add({ as: as(), http: `${method.toUpperCase()} ${path}`, json }));
    const methods = ["get", "head", "post", "put", "patch", "delete", "options"];
    if (isCrowd && settings) fail("A crowd has no settings. Give its requests headers with .with({ headers }).");
    return {
      ...Object.fromEntries(methods.map((method) => [method, methodFor(method)])),
      name,
      browse: (pages) => pageOf(as(), pages),
      socket: (path, options) => socketOf(as(), path, options),
      copy: (to) => add({ copyActor: as() ?? name, to }) && actor(to),
      toString: () => name,
    };
  }

  function setup(options) {
    const { setting } = current();
    for (const [key, value] of Object.entries(toData(options))) {
      setting[key] = typeof value === "object" ? { ...setting[key], ...value } : value;
    }
  }

  function define(head, body) {
    if (draft) fail("A scenario cannot hold another.");
    draft = { setting: {}, steps: [], stacks: [], names: 0 };
    try {
      if (typeof body !== "function") fail("Write scenario(id, name, covers, () => { … }).");
      if (body() instanceof Promise) fail("A scenario's function cannot be async: it only writes steps down.");
      const { setting, steps, stacks } = draft;
      const kind = steps.some((step) => step.upgrade) ? "upgrade" : "test";
      scenarios.push({ data: { kind, ...head, ...setting, steps }, stack: here(), stacks });
    } catch (error) {
      faults.push(faultOf(error));
    } finally {
      draft = undefined;
    }
  }

  function together(send) {
    const requests = [];
    if (current().company) fail("One together cannot hold another.");
    draft.company = requests;
    send();
    draft.company = undefined;
    return requestOf(Object.assign(add({ parallel: [] }), { parallel: requests }));
  }

  const wordFor =
    (verb) =>
    (value = true, options) =>
      void add({ [verb]: value, ...options });
  const encode = encodeURIComponent;
  const encodeAroundTemplates = (text) =>
    String(text)
      .split(/(\{\{(?:[^{}]|\{\{i\}\})*\}\})/)
      .map((piece, index) => (index % 2 === 1 ? piece : encode(piece)))
      .join("");
  const all = (matchers) => (matchers.length === 1 ? matchers[0] : { $all: matchers });

  Object.assign(globalThis, Object.fromEntries(verbs.map((verb) => [verb, wordFor(verb)])), {
    scenario: (id, name, covers, body) => define({ id, name, covers: words(covers) }, body),
    seed: (body) => define({ id: "seed", name: "Leaves data in every store", kind: "seed" }, body),
    smoke: (body) => define({ id: "smoke", name: "The app answers", kind: "smoke" }, body),
    encodeURIComponent: encodeAroundTemplates,
    setup,
    mock: (name, match, ...replies) => setup({ mocks: { [name]: { match, replies } } }),
    actor,
    visitor: actor("visitor"),
    together,
    calls: (name, where) => handleOf(add({ calls: name, where }), (matcher) => matcher),
    store: (binding, expect, table) => void add({ store: binding, table, expect }),
    logs: (expect) => void add({ logs: "all", expect }),
    assert: (compute, values, expect) => void add({ assert: String(compute), of: values, expect }),
    has: (...parts) => all(parts.map((part) => ({ $contains: part }))),
    lacks: (...parts) => all(parts.map((part) => ({ $not: { $contains: part } }))),
  });
  globalThis.suiteAsJson = () => JSON.stringify({ scenarios, faults });
};
