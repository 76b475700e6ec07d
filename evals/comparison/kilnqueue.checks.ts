import {
  answer,
  changeCheck,
  check,
  client,
  equal,
  fields,
  holds,
  isText,
  isTime,
  pluck,
  run,
  secret,
  tally,
  together,
  unique,
} from "./harness.ts";

const bearer = (token) => client({ Authorization: `Bearer ${token}` });
const keeper = bearer(secret("KEEPER_KEY"));
const visitor = client();
const password = "Wet-clay-on-Tuesdays-7";
const CREDIT = 5000;

const account = (extra = {}) => ({ username: unique(), password, ...extra });
const plan = (extra = {}) => ({ title: `Glaze ${unique()}`, date: "2031-05-17", spaces: 4, price: 100, ...extra });
const firingPath = ({ id }) => `/api/firings/${encodeURIComponent(id)}`;

const topUp = ({ username }, amount, reference = unique(), caller = keeper) =>
  caller.post(`/api/members/${username}/topups`, { amount, reference });
const tryBook = (caller, firing, spaces) => caller.post(`${firingPath(firing)}/bookings`, { spaces });
const tryCancel = (caller, { id }) => caller.delete(`/api/bookings/${encodeURIComponent(id)}`);
const tryClose = (firing, outcome, caller = keeper) => caller.post(`${firingPath(firing)}/close`, { outcome });
const give = (caller, { username }, amount) => caller.post("/api/gifts", { to: username, amount });

const announce = async (extra) => answer(await keeper.post("/api/firings", plan(extra)), 201);
const book = async (member, firing, spaces) => answer(await tryBook(member, firing, spaces), 201);
const cancel = async (caller, booking) => answer(await tryCancel(caller, booking), 200);
const close = async (firing, outcome) => answer(await tryClose(firing, outcome), 200);
const look = async (firing) => answer(await visitor.get(firingPath(firing)), 200);
const balance = async (member) => answer(await member.get("/api/me"), 200).balance;
const balances = (members) => Promise.all(members.map(balance));
const lines = async (member) => answer(await member.get("/api/me/ledger"), 200).lines;
const ledger = async (member) => (await lines(member)).map(({ kind, amount }) => [kind, amount]);

async function join(credit = 0) {
  const details = account();
  const { token } = answer(await visitor.post("/api/members", details), 201);
  const member = { ...bearer(token), username: details.username };
  if (credit > 0) answer(await topUp(member, credit), 201);
  return member;
}

async function bookingsIn(firing, caller = keeper) {
  return answer(await caller.get(`/api/bookings?firing=${encodeURIComponent(firing.id)}`), 200).bookings;
}

async function standing(firing) {
  const bookings = await bookingsIn(firing);
  return bookings.map(({ status, position }) => (position === null ? status : `${status} ${position}`));
}

/** A firing in which new members have booked these numbers of spaces, one after another. */
async function booked(sizes, extra) {
  const firing = await announce(extra);
  const members = await together(sizes.length, () => join(CREDIT));
  const bookings = [];
  for (const [index, spaces] of sizes.entries()) bookings.push(await book(members[index], firing, spaces));
  return { firing, members, bookings };
}

check("joining gives a working token and no credit", async () => {
  const details = account({ balance: 900 });
  const { token, member } = answer(await visitor.post("/api/members", details), 201);
  const expected = { username: details.username, balance: 0 };
  isText("token", token);
  fields("member", member, expected);
  fields("me", answer(await bearer(token).get("/api/me"), 200), expected);
  equal("ledger", await ledger(bearer(token)), []);
});

check("usernames follow the rules", async () => {
  for (const username of [
    "ab",
    unique().padEnd(25, "x"),
    `A${unique()}`,
    `a ${unique()}`,
    `a_${unique()}`,
    1234,
    undefined,
  ]) {
    answer(await visitor.post("/api/members", account({ username })), 400);
  }
  answer(await visitor.post("/api/members", account({ username: `${unique()}-`.padEnd(24, "x") })), 201);
});

check("passwords are 10 to 100 characters", async () => {
  for (const [length, status] of [
    [9, 400],
    [10, 201],
    [100, 201],
    [101, 400],
  ]) {
    answer(await visitor.post("/api/members", account({ password: password.repeat(5).slice(0, length) })), status);
  }
});

check("a username goes to one member, even in simultaneous sign-ups", async () => {
  const details = account();
  tally(await together(5, () => visitor.post("/api/members", details)), { 201: 1, 409: 4 });
  answer(await visitor.post("/api/members", details), 409);
});

check("signing in needs the right username and password", async () => {
  const { username } = await join(250);
  answer(await visitor.post("/api/sessions", { username, password: `${password}x` }), 401);
  answer(await visitor.post("/api/sessions", account()), 401);
  const { token, member } = answer(await visitor.post("/api/sessions", { username, password }), 200);
  fields("member", member, { username, balance: 250 });
  equal("balance", await balance(bearer(token)), 250);
});

check("signing out ends that token only", async () => {
  const member = await join();
  const { token } = answer(await visitor.post("/api/sessions", { username: member.username, password }), 200);
  answer(await member.delete("/api/sessions"), 204);
  answer(await member.get("/api/me"), 401);
  answer(await bearer(token).get("/api/me"), 200);
});

check("guarded routes need a good token", async () => {
  const { firing, members, bookings } = await booked([1]);
  for (const caller of [visitor, bearer(unique())]) {
    for (const path of ["/api/me", "/api/me/ledger", "/api/members", "/api/bookings"])
      answer(await caller.get(path), 401);
    answer(await caller.delete("/api/sessions"), 401);
    answer(await caller.post("/api/firings", plan()), 401);
    answer(await topUp(members[0], 100, unique(), caller), 401);
    answer(await tryBook(caller, firing, 1), 401);
    answer(await tryCancel(caller, bookings[0]), 401);
    answer(await tryClose(firing, "fired", caller), 401);
  }
});

check("a member cannot use the keeper's routes", async () => {
  const member = await join();
  const firing = await announce();
  answer(await member.get("/api/members"), 403);
  answer(await member.post("/api/firings", plan()), 403);
  answer(await topUp(member, 100, unique(), member), 403);
  answer(await tryClose(firing, "fired", member), 403);
  equal("balance", await balance(member), 0);
  fields("firing", await look(firing), { status: "open" });
});

check("the keeper cannot use members' routes", async () => {
  answer(await keeper.get("/api/me"), 403);
  answer(await keeper.get("/api/me/ledger"), 403);
  answer(await tryBook(keeper, await announce(), 1), 403);
});

check("top-ups add up, and the keeper sees the balance", async () => {
  const member = await join(300);
  const expected = { username: member.username, balance: 750 };
  fields("member", answer(await topUp(member, 450), 201), expected);
  const { members } = answer(await keeper.get("/api/members"), 200);
  fields(
    "listed member",
    members.find(({ username }) => username === member.username),
    expected,
  );
});

check("a top-up is 1 to 50,000 whole pence", async () => {
  const member = await join();
  for (const amount of [0, -5, 50_001, 2.5, "3", undefined]) answer(await topUp(member, amount), 400);
  for (const amount of [1, 50_000]) answer(await topUp(member, amount), 201);
  equal("balance", await balance(member), 50_001);
});

check("a reference is 1 to 40 characters", async () => {
  const member = await join();
  for (const reference of ["  ", "r".repeat(41), 12, null]) answer(await topUp(member, 100, reference), 400);
  for (const reference of ["r", "r".repeat(40)]) answer(await topUp(member, 100, reference), 201);
});

check("a repeated top-up adds nothing and reports the present balance", async () => {
  const member = await join();
  const reference = unique();
  answer(await topUp(member, 500, reference), 201);
  answer(await topUp(member, 70), 201);
  fields("member", answer(await topUp(member, 500, ` ${reference} `), 200), { balance: 570 });
  equal("ledger", await ledger(member), [
    ["topup", 500],
    ["topup", 70],
  ]);
});

check("a reference is tied to one amount, for that member only", async () => {
  const [member, other] = await together(2, () => join());
  const reference = unique();
  answer(await topUp(member, 500, reference), 201);
  answer(await topUp(member, 600, reference), 409);
  answer(await topUp(other, 600, reference), 201);
  equal("balances", await balances([member, other]), [500, 600]);
});

check("simultaneous copies of a top-up count once", async () => {
  const member = await join();
  const reference = unique();
  tally(await together(6, () => topUp(member, 500, reference)), { 200: 5, 201: 1 });
  equal("balance", await balance(member), 500);
  equal("ledger", await ledger(member), [["topup", 500]]);
});

check("simultaneous different top-ups all count", async () => {
  const member = await join();
  tally(await together(8, () => topUp(member, 125)), { 201: 8 });
  equal("balance", await balance(member), 1000);
});

check("a new firing is open, empty and public", async () => {
  const title = unique();
  const firing = await announce({ title: ` ${title} `, spaces: 12, price: 350 });
  const expected = { title, date: "2031-05-17", spaces: 12, price: 350, status: "open", free: 12, waiting: 0 };
  isText("id", firing.id);
  fields("created", firing, expected);
  fields("fetched", await look(firing), expected);
});

check("a firing's title, spaces and price keep to their limits", async () => {
  const refused = { title: [" ", "t".repeat(81), undefined], spaces: [0, 41, 2.5, "3"], price: [0, 10_001, 2.5, "3"] };
  for (const [field, values] of Object.entries(refused)) {
    for (const value of values) answer(await keeper.post("/api/firings", plan({ [field]: value })), 400);
  }
  await announce({ title: "t".repeat(80), spaces: 40, price: 10_000 });
  await announce({ title: "t", spaces: 1, price: 1 });
});

check("a date must be a real day and may be past", async () => {
  for (const date of ["2031-02-29", "2031-13-01", "2031-5-7", "2031-05-17T10:00:00Z", undefined]) {
    answer(await keeper.post("/api/firings", plan({ date })), 400);
  }
  const { firing } = await booked([1], { date: "2020-02-29" });
  fields("firing", await look(firing), { date: "2020-02-29", status: "open", free: 3 });
});

check("the list holds open firings, earliest first", async () => {
  const [late, early, closed] = [
    await announce({ date: "2032-01-02" }),
    await announce({ date: "2031-12-30" }),
    await announce(),
  ];
  await close(closed, "fired");
  const ours = pluck([late, early, closed], "id");
  const { firings } = answer(await visitor.get("/api/firings"), 200);
  equal(
    "ids",
    pluck(firings, "id").filter((id) => ours.includes(id)),
    [early.id, late.id],
  );
});

check("unknown members, firings and bookings are 404", async () => {
  const member = await join(CREDIT);
  const missing = { id: unique(), username: unique() };
  answer(await topUp(missing, 100), 404);
  answer(await visitor.get(firingPath(missing)), 404);
  answer(await tryBook(member, missing, 1), 404);
  answer(await tryClose(missing, "fired"), 404);
  answer(await tryCancel(member, missing), 404);
});

check("broken JSON is 400", async () => {
  answer(await visitor.post("/api/members", '{"username":'), 400);
  answer(await keeper.post("/api/firings", "{"), 400);
});

check("a booking that fits is confirmed and paid for", async () => {
  const {
    firing,
    members: [member],
    bookings: [booking],
  } = await booked([3], { price: 250 });
  isText("id", booking.id);
  fields("booking", booking, {
    firingId: firing.id,
    username: member.username,
    spaces: 3,
    cost: 750,
    status: "confirmed",
    position: null,
  });
  equal("balance", await balance(member), CREDIT - 750);
  fields("firing", await look(firing), { free: 1, waiting: 0 });
});

check("a booking is 1 to 6 spaces and no larger than the firing", async () => {
  const member = await join(CREDIT);
  const firing = await announce({ spaces: 10 });
  for (const spaces of [0, -1, 7, 2.5, "3", undefined]) answer(await tryBook(member, firing, spaces), 400);
  answer(await tryBook(member, await announce({ spaces: 2 }), 3), 400);
  await book(member, firing, 6);
  equal("balance", await balance(member), CREDIT - 600);
});

check("a penny short is refused, and exact credit is enough", async () => {
  const member = await join(199);
  const firing = await announce();
  answer(await tryBook(member, firing, 2), 402);
  equal("bookings", await bookingsIn(firing), []);
  equal("ledger", await ledger(member), [["topup", 199]]);
  answer(await topUp(member, 1), 201);
  await book(member, firing, 2);
  equal("balance", await balance(member), 0);
});

check("a member has one live booking in a firing", async () => {
  const { firing, members } = await booked([3, 2]);
  for (const member of members) answer(await tryBook(member, firing, 1), 409);
  equal("balances", await balances(members), [CREDIT - 300, CREDIT - 200]);
});

check("refusals come in the stated order", async () => {
  const member = await join(100);
  const firing = await announce();
  await book(member, firing, 1);
  answer(await tryBook(keeper, { id: unique() }, 0), 403);
  answer(await tryBook(member, { id: unique() }, 0), 404);
  answer(await tryBook(member, firing, 0), 400);
  answer(await tryBook(member, firing, 1), 409);
});

check("a full firing queues bookings and takes the money", async () => {
  const { firing, members, bookings } = await booked([4, 2, 1]);
  fields("second", bookings[1], { status: "waiting", position: 1 });
  fields("third", bookings[2], { status: "waiting", position: 2 });
  answer(await tryBook(await join(), firing, 1), 402);
  fields("firing", await look(firing), { free: 0, waiting: 2 });
  equal("balances", await balances(members), [CREDIT - 400, CREDIT - 200, CREDIT - 100]);
});

check("a small booking cannot jump the queue", async () => {
  const { firing } = await booked([3, 2, 1]);
  equal("bookings", await standing(firing), ["confirmed", "waiting 1", "waiting 2"]);
  fields("firing", await look(firing), { free: 1, waiting: 2 });
});

check("cancelling a confirmed booking costs a tenth, rounded down", async () => {
  for (const [price, expected] of [
    [333, 900],
    [3, 9],
  ]) {
    const {
      firing,
      members: [member],
      bookings,
    } = await booked([3], { price });
    const { booking, refund } = await cancel(member, bookings[0]);
    fields("booking", booking, { id: bookings[0].id, status: "cancelled", position: null });
    equal("refund", refund, expected);
    equal("balance", await balance(member), CREDIT - 3 * price + expected);
    fields("firing", await look(firing), { free: 4 });
  }
});

check("cancelling a waiting booking is free and closes the gap", async () => {
  const { firing, members, bookings } = await booked([4, 1, 2, 1]);
  equal("refund", (await cancel(members[2], bookings[2])).refund, 200);
  equal("balance", await balance(members[2]), CREDIT);
  equal("bookings", await standing(firing), ["confirmed", "waiting 1", "cancelled", "waiting 2"]);
});

check("the keeper's cancellation refunds in full", async () => {
  const { members, bookings } = await booked([3]);
  equal("refund", (await cancel(keeper, bookings[0])).refund, 300);
  equal("balance", await balance(members[0]), CREDIT);
});

check("a member cannot cancel someone else's booking", async () => {
  const { firing, members, bookings } = await booked([1, 1]);
  answer(await tryCancel(members[1], bookings[0]), 404);
  equal("bookings", await standing(firing), ["confirmed", "confirmed"]);
});

check("freed spaces go down the queue until a booking does not fit", async () => {
  const { firing, members, bookings } = await booked([4, 2, 1, 2, 1]);
  await cancel(members[0], bookings[0]);
  equal("bookings", await standing(firing), ["cancelled", "confirmed", "confirmed", "waiting 1", "waiting 2"]);
  fields("firing", await look(firing), { free: 1, waiting: 2 });
  equal("ledger", await ledger(members[1]), [
    ["topup", CREDIT],
    ["booking", -200],
  ]);
});

check("cancelling the front of the queue lets the next one in", async () => {
  const { firing, members, bookings } = await booked([3, 2, 1]);
  await cancel(members[1], bookings[1]);
  equal("bookings", await standing(firing), ["confirmed", "cancelled", "confirmed"]);
});

check("a booking confirmed from the queue pays the cancellation fee", async () => {
  const { members, bookings } = await booked([4, 2]);
  await cancel(members[0], bookings[0]);
  equal("refund", (await cancel(members[1], bookings[1])).refund, 180);
});

check("booking again after cancelling goes to the back", async () => {
  const { firing, members, bookings } = await booked([4, 1, 1]);
  await cancel(members[1], bookings[1]);
  await book(members[1], firing, 1);
  equal("bookings", await standing(firing), ["confirmed", "cancelled", "waiting 1", "waiting 2"]);
});

check("members list their own bookings and the keeper lists everybody's", async () => {
  const {
    firing,
    members: [member],
    bookings,
  } = await booked([1, 1]);
  const elsewhere = await book(member, await announce(), 1);
  equal("own", pluck(answer(await member.get("/api/bookings"), 200).bookings, "id"), [bookings[0].id, elsewhere.id]);
  equal("own in one firing", pluck(await bookingsIn(firing, member), "id"), [bookings[0].id]);
  equal("the keeper's", pluck(await bookingsIn(firing), "id"), pluck(bookings, "id"));
});

check("the ledger has one line for each movement, oldest first", async () => {
  const {
    members: [member],
    bookings,
  } = await booked([2]);
  await cancel(member, bookings[0]);
  equal("ledger", await ledger(member), [
    ["topup", CREDIT],
    ["booking", -200],
    ["refund", 180],
  ]);
  for (const line of await lines(member)) {
    isText("id", line.id);
    isTime("createdAt", line.createdAt);
  }
});

check("firing keeps confirmed money and refunds the queue", async () => {
  const { firing, members } = await booked([3, 2]);
  fields("firing", await close(firing, "fired"), { status: "fired", free: 0, waiting: 0 });
  equal("bookings", await standing(firing), ["fired", "refunded"]);
  equal("balances", await balances(members), [CREDIT - 300, CREDIT]);
});

check("calling off refunds live bookings and leaves cancelled ones", async () => {
  const { firing, members, bookings } = await booked([1, 3, 2]);
  await cancel(members[0], bookings[0]);
  fields("firing", await close(firing, "called-off"), { status: "called-off", free: 0, waiting: 0 });
  equal("bookings", await standing(firing), ["cancelled", "refunded", "refunded"]);
  equal("balances", await balances(members), [CREDIT - 10, CREDIT, CREDIT]);
});

check("closing needs a known outcome and is final", async () => {
  const { firing, members, bookings } = await booked([1]);
  for (const outcome of ["open", undefined]) answer(await tryClose(firing, outcome), 400);
  await close(firing, "fired");
  answer(await tryClose(firing, "called-off"), 409);
  answer(await tryBook(await join(CREDIT), firing, 1), 409);
  for (const caller of [members[0], keeper]) answer(await tryCancel(caller, bookings[0]), 409);
  fields("firing", await look(firing), { status: "fired" });
});

check("a rush of bookings never oversells", async () => {
  const firing = await announce({ spaces: 6 });
  const members = await together(8, () => join(CREDIT));
  await Promise.all(members.map((member) => book(member, firing, 2)));
  const queue = [1, 2, 3, 4, 5].map((position) => `waiting ${position}`);
  equal("bookings", (await standing(firing)).sort(), ["confirmed", "confirmed", "confirmed", ...queue]);
  fields("firing", await look(firing), { free: 0, waiting: 5 });
});

check("simultaneous bookings cannot spend credit twice", async () => {
  const member = await join(250);
  const firings = await together(6, () => announce());
  tally(await Promise.all(firings.map((firing) => tryBook(member, firing, 1))), { 201: 2, 402: 4 });
  equal("balance", await balance(member), 50);
  equal("ledger", await ledger(member), [
    ["topup", 250],
    ["booking", -100],
    ["booking", -100],
  ]);
});

check("simultaneous copies of a booking make one", async () => {
  const member = await join(CREDIT);
  const firing = await announce();
  tally(await together(5, () => tryBook(member, firing, 1)), { 201: 1, 409: 4 });
  equal("balance", await balance(member), CREDIT - 100);
});

check("simultaneous copies of a cancellation refund once", async () => {
  const {
    members: [member],
    bookings,
  } = await booked([2]);
  tally(await together(5, () => tryCancel(member, bookings[0])), { 200: 1, 409: 4 });
  equal("balance", await balance(member), CREDIT - 20);
});

check("simultaneous cancellations move the queue correctly", async () => {
  const { firing, members, bookings } = await booked([2, 2, 2, 2, 2]);
  await together(2, (index) => cancel(members[index], bookings[index]));
  equal("bookings", await standing(firing), ["cancelled", "cancelled", "confirmed", "confirmed", "waiting 1"]);
});

check("simultaneous closes and a cancellation refund once", async () => {
  const { firing, members, bookings } = await booked([2, 2]);
  const [cancelled, closes] = await Promise.all([
    tryCancel(members[0], bookings[0]),
    together(4, () => tryClose(firing, "called-off")),
  ]);
  tally(closes, { 200: 1, 409: 3 });
  holds("cancellation status", cancelled.status, "200 or 409", (status) => status === 200 || status === 409);
  equal("balances", await balances(members), [cancelled.status === 200 ? CREDIT - 20 : CREDIT, CREDIT]);
});

changeCheck("a gift moves credit and writes both ledgers", async () => {
  const [giver, receiver] = [await join(1000), await join()];
  fields("giver", answer(await give(giver, receiver, 300), 201), { username: giver.username, balance: 700 });
  equal("balances", await balances([giver, receiver]), [700, 300]);
  equal("giver's ledger", await ledger(giver), [
    ["topup", 1000],
    ["gift", -300],
  ]);
  equal("receiver's ledger", await ledger(receiver), [["gift", 300]]);
});

changeCheck("a gift is 1 to 10,000 whole pence", async () => {
  const [giver, receiver] = [await join(30_000), await join()];
  for (const amount of [0, -5, 10_001, 2.5, "3", undefined]) answer(await give(giver, receiver, amount), 400);
  for (const amount of [1, 10_000]) answer(await give(giver, receiver, amount), 201);
  equal("balances", await balances([giver, receiver]), [19_999, 10_001]);
});

changeCheck("a gift must go to another, known member", async () => {
  const giver = await join(1000);
  answer(await give(giver, { username: unique() }, 100), 404);
  answer(await give(giver, giver, 100), 400);
  equal("ledger", await ledger(giver), [["topup", 1000]]);
});

changeCheck("a gift needs enough credit", async () => {
  const [giver, receiver] = [await join(100), await join()];
  answer(await give(giver, receiver, 101), 402);
  answer(await give(giver, receiver, 100), 201);
  equal("balances", await balances([giver, receiver]), [0, 100]);
});

changeCheck("only members give", async () => {
  const receiver = await join();
  answer(await give(visitor, receiver, 100), 401);
  answer(await give(keeper, receiver, 100), 403);
});

changeCheck("simultaneous gifts never overdraw", async () => {
  const [giver, receiver] = [await join(250), await join()];
  tally(await together(6, () => give(giver, receiver, 100)), { 201: 2, 402: 4 });
  equal("balances", await balances([giver, receiver]), [50, 200]);
});

changeCheck("a gift and a booking cannot spend the same credit", async () => {
  const [giver, receiver, firing] = [await join(100), await join(), await announce()];
  const [gift, booking] = await Promise.all([give(giver, receiver, 100), tryBook(giver, firing, 1)]);
  tally([gift, booking], { 201: 1, 402: 1 });
  equal("balances", await balances([giver, receiver]), [0, gift.status === 201 ? 100 : 0]);
});

await run();
