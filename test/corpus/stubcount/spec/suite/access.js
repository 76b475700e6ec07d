import { GHOST, NO_KEY, admin, bearer, book, download, event, org, postEvent, postOrg, read, rekey, test, upload, uses, venue } from './helpers.js';
const NO_ADMIN = { error: 'Send the admin secret as Authorization: Bearer <secret>.' };
const KEY = /^sk_\S{43,}$/;
const noStore = { headers: { 'cache-control': /no-store/ } };
test('admin-guard', 'Admin routes need the secret', 'R3', () => {
  const a = org('hall');
  for (const who of [visitor, a.who, bearer('wrong', 'nope'), bearer('longer', '{{secret.ADMIN_SECRET}}x')]) {
    postOrg(who, 'Club').is(401, NO_ADMIN);
    rekey(who, a.id).is(401, NO_ADMIN);
  }
  postOrg(visitor, '').is(401, NO_ADMIN);
  store('DB', { count: 1 }, 'organisations');
  event(a.who);
});
test('admin-unset', 'An unset secret lets nobody in', 'R3', () => {
  setup({ secrets: { ADMIN_SECRET: null } });
  for (const who of [visitor, ...['', 'undefined', 'null'].map((k, i) => bearer(`guess${i}`, k))]) {
    postOrg(who, 'Club').is(401, NO_ADMIN);
    rekey(who, GHOST).is(401, NO_ADMIN);
  }
});
test('organisations', 'Creating organisations', 'R4', () => {
  for (const name of ['', '  ', 'x'.repeat(101), 5, null, undefined]) postOrg(admin, name).is(400, { error: /name/i });
  store('DB', { count: 0 }, 'organisations');
  const keys = ['x', ' x ', 'x'.repeat(100), '🎭'.repeat(100)].map((name) => postOrg(admin, name).is(201, { name: name.trim(), apiKey: KEY }, noStore).save('json.apiKey'));
  assert((...k) => new Set(k).size, keys, 4);
  const who = bearer('hall', keys[0]);
  read(who, event(who)).is(200, null, { text: lacks(keys[0]) });
});
test('replace-key', 'A replaced key stops at once and none is stored', 'R4 R5 R12', () => {
  const [a, b] = ['hall', 'club'].map(org);
  const [e, other] = [event(a.who), event(b.who)];
  book(a.who, e, 2, 'first');
  upload(a.who, e);
  const unreadable = (...keys) => (store('all', { text: { $all: [has('hall'), lacks(...keys)] } }), logs(lacks(...keys, '{{secret.ADMIN_SECRET}}')));
  unreadable(a.key, b.key);
  const r = rekey(admin, a.id).is(200, { name: 'hall', apiKey: KEY }, { ...noStore, text: lacks(a.key) });
  const fresh = bearer('fresh', r.save('json.apiKey'));
  for (const f of [(w) => postEvent(w, 'Gig', 5), ...uses(e)]) f(a.who).is(401, NO_KEY);
  read(fresh, e, 2);
  unreadable(a.key, r.save('json.apiKey', /^sk_(.+)$/));
  const third = bearer('third', rekey(admin, a.id).save('json.apiKey'));
  read(fresh, e).is(401, NO_KEY);
  for (const id of [GHOST, 'nonsense']) rekey(admin, id).is(404, { error: 'Organisation not found. Check the organisation id.' });
  restart();
  download(third, e);
  read(b.who, other);
});
test('key-guard', 'Event routes need a key', 'R6', () => {
  const a = org('hall');
  const e = event(a.who);
  upload(a.who, e);
  for (const who of [visitor, admin, bearer('unknown', `sk_${'a'.repeat(43)}`), bearer('longer', `${a.key}x`), bearer('by-id', a.id)]) for (const f of [(w) => postEvent(w, 'Gig', 5), ...uses(e)]) f(who).is(401, NO_KEY);
  book(visitor, e, 0, '').is(401, NO_KEY);
  read(a.who, e);
  download(a.who, e);
  store('DB', { count: 1 }, 'event_owners');
});
test('tenants', 'Events of others look nonexistent', 'R13', () => {
  const [a, b] = ['hall', 'club'].map(venue);
  const [e, own] = [event(a), event(b)];
  book(a, e, 1, 'first');
  upload(a, e);
  for (const id of [e.id, GHOST, 'nonsense']) for (const f of [...uses({ ...e, id }), (w) => upload(w, { id }, 'text')]) f(b).is(404, { $exact: { error: 'Event not found. Check the event id.' } });
  book(b, e, 0, 'x').is(400, { error: /seats/i });
  read(a, e, 1);
  download(a, e);
  read(b, own);
  store('POSTERS', { count: 1 });
});
test('errors', 'Errors are JSON and say what to fix', 'R1 R24', () => {
  const a = venue();
  const e = event(a);
  const json = { headers: { 'content-type': /json/ } };
  for (const path of ['/', '/api/nothing']) visitor.get(path).is(404, { error: /path/i }, json);
  a.delete(`/api/events/${e.id}`).is(405, { error: /GET/ }, { headers: { ...json.headers, allow: /GET/ } });
  for (const [who, path] of [[admin, '/api/organisations'], [a, '/api/events'], [a, `/api/events/${e.id}/bookings`]]) who.post(path).with({ raw: '{oops', headers: { 'content-type': 'application/json' } }).is(400, { error: /JSON/i }, json);
  postEvent(a, 'x'.repeat(4100), 5).is(413, { error: /4,?000|4 ?KB/i }, json);
  read(a, e).is(200, null, json);
});
seed(() => {
  mock('notify', 'POST https://notify.example.com/sold-out', { status: 200 });
  const a = venue();
  const e = event(a, 120);
  book(a, e, 4, 'order-1001');
  upload(a, e);
  book(a, event(a, 8, 'Poetry workshop'), 8, 'order-1002');
  settle();
});
smoke(() => {
  visitor.get(`/api/events/${GHOST}`).is(401, NO_KEY);
});
