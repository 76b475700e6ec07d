import { GHOST, add, change, err, hidden, join, owns, page, post, read } from './helpers.js';
scenario('add-read', 'Add and read tools', 'R12 R15 R19', () => {
  setup({ clock: '2030-01-01T00:00:00Z', frozen: true });
  const ann = join('ann');
  owns(ann, []);
  const a = add(ann, { name: `Scie à 50%_ 'x' & <b>y</b>`, notes: '  line one\nline two ' });
  const want = { name: 'Saw', condition: 'worn', valueCents: 0, notes: null, createdAt: 1893456000000 };
  const id = ann.post('/api/tools', { name: '  Saw ', condition: 'worn', valueCents: 0, id: GHOST, createdAt: 5 }).is(201, { ...want, id: { $re: '^[0-9a-f-]{36}$', $not: GHOST }, seq: { $absent: true } }).save('json.id');
  const all = [a, { ...want, id }, add(ann, { name: 'Saw' })];
  restart();
  for (const t of all) read(ann, t);
  owns(ann, [...all].reverse());
});
scenario('bad-fields', 'Bad fields are named and change nothing', 'R13 R28', () => {
  const ann = join('ann');
  const t = add(ann);
  const bad = { name: ['', '   ', 'x'.repeat(81), 5, null], condition: ['', 'Good', 'new', 1, null], valueCents: [-1, 10000001, 1.5, '5', true, null], notes: ['x'.repeat(1001), 5, []] };
  const cases = Object.entries(bad).flatMap(([k, vs]) => vs.map((v) => ({ [k]: v })));
  cases.push({ name: '', condition: 'new', valueCents: -1, notes: 'x'.repeat(1001) }, { name: ' ', condition: 'new', valueCents: '5' });
  for (const c of cases) {
    post(ann, c).is(400, err(...Object.keys(c)));
    change(ann, t, { name: 'Other', condition: 'worn', valueCents: 1, notes: 'Other', ...c }).is(400, err(...Object.keys(c)));
  }
  ann.post('/api/tools', {}).is(400, err('name', 'condition', 'valueCents'));
  owns(ann, [t]);
});
scenario('edges', 'Values at the limits are kept', 'R13', () => {
  const ann = join('ann');
  const t = add(ann);
  for (const c of [{ name: 'x', condition: 'broken', valueCents: 0, notes: '' }, { name: 'x'.repeat(80), condition: 'worn', valueCents: 10000000, notes: 'n'.repeat(1000) }, { name: '🔧'.repeat(80), condition: 'good', notes: '🔧'.repeat(1000) }, { notes: null }]) {
    read(ann, add(ann, c));
    change(ann, t, c).is(200, c);
    read(ann, { id: t.id, ...c });
  }
  post(ann, { name: ` ${'y'.repeat(80)} ` }).is(201, { name: 'y'.repeat(80) });
});
scenario('change', 'Changes are partial and keep the order', 'R20', () => {
  const [ann, bob] = ['ann', 'bob'].map(join);
  let t = add(ann);
  const other = add(ann);
  advance('1m');
  for (const [body, effect = body] of [[{ name: ' Hammer ' }, { name: 'Hammer' }], [{ condition: 'broken' }], [{ valueCents: 0 }], [{ notes: ' new ' }], [{}], [{ id: GHOST, owner: 'bob', owner_id: GHOST, createdAt: 1 }, {}], [{ notes: null }]]) {
    t = { ...t, ...effect };
    change(ann, t, body).is(200, t);
    read(ann, t);
  }
  const both = { name: 'Mallet', condition: 'worn', valueCents: 7 };
  together(() => { for (const k of Object.keys(both)) ann.patch(`/api/tools/${t.id}`, { [k]: both[k] }); }).tally({ 200: 3 });
  restart();
  owns(ann, [other, { ...t, ...both }]);
  owns(bob, []);
});
scenario('private', 'The tools of others do not exist', 'R15 R21 R28', () => {
  const [ann, bob] = ['ann', 'bob', 'cat'].map(join);
  const a = add(ann);
  const b = add(bob, { name: 'Rake' });
  for (const t of [a, { id: GHOST }, { id: 'nonsense' }]) for (const to of ['cat', 'bob', 'nobody']) hidden(bob, t, to);
  change(bob, a, { name: '' }).is(400, err('name'));
  owns(ann, [a]);
  owns(bob, [b]);
});
scenario('paging', 'Pages are sized, complete and stable', 'R15 R16 R17 R18', () => {
  setup({ clock: '2030-01-01T00:00:00Z', frozen: true });
  const [ann, bob] = ['ann', 'bob'].map(join);
  const b = add(bob);
  post(ann, { name: 'T{{i}}' }).with({ times: 105 }).tally({ 201: 105 });
  const run = (from, n) => Array.from({ length: n }, (_, i) => ({ name: `T${from - i}` }));
  const more = (query, items) => page(ann, query).is(200, { items, nextCursor: { $type: 'string' } }).save('json.nextCursor');
  more('?limit=1', run(105, 1));
  const big = more('?limit=100', run(105, 100));
  page(ann, `?limit=5&cursor=${big}`).is(200, { items: run(5, 5), nextCursor: null });
  let cursor = more('', run(105, 20));
  page(bob, `?cursor=${cursor}`).is(200, { items: [b] });
  for (const from of [85, 65, 45, 25]) {
    post(ann, { name: `New${from}` });
    cursor = more(`?cursor=${cursor}`, run(from, 20));
  }
  page(ann, `?cursor=${cursor}`).is(200, { items: run(5, 5), nextCursor: null });
  more('?limit=2', [{ name: 'New25' }, { name: 'New45' }]);
  for (const n of ['0', '101', '-1', '1.5', 'abc']) page(ann, `?limit=${n}`).is(400, err('limit'));
  page(ann, '?cursor=!!bad!!').is(400, err('cursor'));
});
