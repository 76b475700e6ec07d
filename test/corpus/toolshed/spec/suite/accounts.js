import { DRILL, PW, add, bearer, err, join, login, owns, page, post, register, tries } from './helpers.js';
const WRONG = { $exact: { error: 'Wrong username or password.', fields: [] } };
const DENIED = { $exact: { error: 'A valid token is required.', fields: [] } };
const denied = (r) => r.is(401, DENIED, { headers: { 'www-authenticate': /Bearer/ } });
scenario('register', 'Username and password rules', 'R3 R4 R6 R28', () => {
  for (const u of ['', 'ab', 'a'.repeat(31), 'a b c', ' ann', 'ann\n', 'an_n', 'an-n', 'José', 12345, null, undefined]) register(u).is(400, err('username'));
  for (const p of ['', 'x'.repeat(9), 'x'.repeat(129), '🔧'.repeat(9), 12345678901, null]) register('ann', p).is(400, err('password'));
  for (const body of [{}, { username: 'a', password: 'b' }, { username: 5, password: 'b' }]) visitor.post('/api/register', body).is(400, err('username', 'password'));
  store('DB', { count: 0 }, 'users');
  for (const [u, p] of [['ann', 'x'.repeat(10)], ['Ab1'.repeat(10), 'y'.repeat(128)], ['007', '🔧'.repeat(128)], ['Spacey', ' 12345678 ']]) {
    register(u, p).is(201, { id: /\S/, token: { $absent: true }, password: { $absent: true }, password_hash: { $absent: true } });
    login(u, p);
  }
  login('Spacey', '12345678').is(401, WRONG);
  login('Ab1'.repeat(10), 'y'.repeat(127) + 'z').is(401, WRONG);
});
scenario('unique', 'Usernames are unique in any capitals', 'R5 R28', () => {
  register('AnnLee');
  for (const u of ['AnnLee', 'annlee', 'ANNLEE']) register(u, 'another password').is(409, err('username'));
  restart();
  login('aNNlEE');
  login('annlee', 'another password').is(401, WRONG);
  together(() => { for (const username of ['bob', 'BOB', 'Bob', 'bob']) visitor.post('/api/register', { username, password: PW }); }).tally({ 201: 1, 409: 3 });
  login('bob');
  store('DB', { count: 2 }, 'users');
});
scenario('sign-in', 'Failed sign-ins look alike and passwords stay secret', 'R7 R9', () => {
  register('annlee');
  register('bob', 'Bobs own secret');
  const token = login('annlee').save('json.token');
  const same = login('annlee', 'Bobs own secret').is(401, WRONG).keep();
  for (const [u, p] of [['nobody', PW], ['annlee', PW.toLowerCase()], ['annlee', 'x'], ['!', PW], ['ann%', PW], ['ann_ee', PW]]) login(u, p).is(401, WRONG, { sameAs: same });
  for (const v of ['', 5, null]) {
    login(v).is(400, err('username'));
    login('annlee', v).is(400, err('password'));
  }
  visitor.post('/api/login', {}).is(400, err('username', 'password'));
  store('all', { text: { $all: [has('annlee'), lacks(PW, 'Bobs own secret', 'Q29ycmVjdCBob3JzZSA0')] } });
  logs(lacks(PW, 'Bobs own secret', token));
});
scenario('expiry', 'A token lasts one hour', 'R8', () => {
  setup({ clock: '2030-01-01T00:00:00Z', frozen: true });
  const sub = register('ann').save('json.id');
  const ann = bearer('ann', login('ann').is(200, { token: { $signedBy: '{{secret.JWT_SECRET}}', $token: { header: { alg: 'HS256' }, claims: { sub, iat: 1893456000, exp: 1893459600 } } } }, { headers: { 'cache-control': /no-store/ } }).save('json.token'));
  const t = add(ann);
  advance('59m59s');
  restart();
  owns(ann, [t]);
  advance('1s');
  for (const f of [page, post, ...tries(t, 'ann')]) denied(f(ann));
  owns(bearer('again', login('ann').save('json.token')), [t]);
});
scenario('tokens', 'Missing and altered tokens are refused', 'R10 R11 R28', () => {
  const sub = register('ann').save('json.id');
  register('bob');
  const parts = (r) => [/^([^.]+)\./, /\.([^.]+)\./, /\.([^.]+)$/].map((re) => r.save('json.token', re));
  const [h, p, s] = parts(login('ann'));
  const [bh, bp, bs] = parts(login('bob'));
  const ann = bearer('ann', `${h}.${p}.${s}`);
  const t = add(ann);
  for (const who of [visitor, bearer('swapped', `${bh}.${p}.${bs}`)]) for (const f of [page, post, ...tries(t, 'bob')]) denied(f(who));
  denied(post(visitor, { name: '' }));
  const none = 'eyJhbGciOiJub25lIiwidHlwIjoiSldUIn0';
  ['junk', `${h}.${bp}.${s}`, `${h}.${p}.`, `${h}.${p}`, `${none}.${p}.`, `${none}.${p}.${s}`].forEach((x, i) => denied(page(bearer(`altered${i}`, x))));
  denied(page(visitor).with({ headers: { authorization: { $jwt: { sub, iat: '{{now:unix}}', exp: '{{now+1h:unix}}' }, key: 'some other key', prefix: 'Bearer ' } } }));
  owns(ann, [t]);
});
scenario('errors', 'JSON only, with one error shape', 'R1 R27', () => {
  const ann = join('ann');
  const t = add(ann);
  const json = { 'content-type': 'application/json' };
  const shaped = (r, status, fields = [], headers = {}) => assert((text) => Object.keys(JSON.parse(text)).sort().join(), [r.is(status, err(...fields), { headers: { 'content-type': /json/, ...headers } }).save('text')], 'error,fields');
  for (const path of ['/', '/api/nothing']) shaped(visitor.get(path), 404);
  shaped(ann.delete(`/api/tools/${t.id}`), 405, [], { allow: /PATCH/ });
  for (const path of ['/api/register', '/api/login', '/api/tools', `/api/tools/${t.id}/transfer`]) for (const raw of ['{oops', '[]']) shaped(ann.post(path).with({ raw, headers: json }), 400);
  shaped(ann.patch(`/api/tools/${t.id}`).with({ raw: 'null', headers: json }), 400);
  shaped(post(ann, { notes: { $repeat: 'x', times: 21000 } }), 413);
  shaped(post(ann, { name: 5 }), 400, ['name']);
  shaped(page(ann, '?limit=0'), 400, ['limit']);
  shaped(register('ANN'), 409, ['username']);
  page(ann).is(200, { items: [DRILL] }, { headers: { 'content-type': /json/ } });
});
seed(() => {
  const [ann, bob] = ['Ann', 'Bob'].map(join);
  add(ann);
  add(ann, { name: 'Hand saw', condition: 'worn', valueCents: 1250, notes: null });
  add(bob, { name: 'Lawn mower', condition: 'broken', valueCents: 18000, notes: 'Needs a new cord' });
});
smoke(() => {
  visitor.get('/api/tools').is(401, DENIED);
});
