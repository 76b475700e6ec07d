import { add, change, err, give, hidden, join, owns, page, post, read } from './helpers.js';
scenario('transfer', 'A transfer moves all access at once', 'R22 R23', () => {
  const [ann, bob, cat] = ['ann', 'BobLee', 'cat'].map(join);
  const [older, t, kept, newer] = [bob, ann, ann, bob].map((w, i) => add(w, { name: `Tool ${i}` }));
  advance('1m');
  give(ann, t, 'bOBlEE').is(200, { owner: 'BobLee' });
  hidden(ann, t, 'cat');
  owns(ann, [kept]);
  owns(bob, [newer, t, older]);
  read(bob, t);
  change(bob, t, { condition: 'worn' });
  give(bob, t, 'cat').is(200, { owner: 'cat' });
  restart();
  owns(cat, [{ ...t, condition: 'worn' }]);
  owns(bob, [newer, older]);
});
scenario('bad-recipient', 'Bad recipients are refused', 'R24 R28', () => {
  const [ann, bob] = ['Ann', 'bob'].map(join);
  const t = add(ann);
  for (const to of ['nobody', 'Ann', 'ann', 'ANN', 'b%', 'b_b', '', 5, null, undefined]) give(ann, t, to).is(400, err('to'));
  give(bob, t, '').is(400, err('to'));
  owns(ann, [t]);
  owns(bob, []);
});
scenario('transfer-race', 'One of two simultaneous transfers wins', 'R26', () => {
  const [ann, bob, cat] = ['ann', 'bob', 'cat'].map(join);
  for (let round = 0; round < 3; round++) {
    const t = add(ann);
    const answers = [];
    together(() => { for (const to of ['bob', 'cat']) answers.push(ann.post(`/api/tools/${t.id}/transfer`, { to }).save('text')); }).tally({ 200: 1, 404: 1 });
    const lists = [bob, cat].map((w) => page(w).save('json.items'));
    assert((id, x, y, b, c) => [[x, b], [y, c]].every(([text, list]) => (JSON.parse(text).id === id) === list.some((v) => v.id === id)), [t.id, ...answers, ...lists]);
  }
  owns(ann, []);
});
scenario('cap', 'Nobody owns more than 500 tools', 'R14 R25 R28', () => {
  const [ann, bob] = ['ann', 'bob', 'cat'].map(join);
  const gifts = [1, 2, 3].map((i) => add(bob, { name: `Gift ${i}` }));
  const [a, b] = [add(ann), add(ann)];
  for (const times of [200, 200, 97]) post(ann).with({ times }).tally({ 201: times });
  post(ann).with({ together: 5 }).tally({ 201: 1, 409: 4 });
  const full = () => post(ann).is(409, { $exact: { error: 'You can own at most 500 tools.', fields: [] } });
  full();
  post(ann, { name: '' }).is(400, err('name'));
  give(ann, a, 'ann').is(400, err('to'));
  give(bob, gifts[0], 'ANN').is(409, err('to'));
  give(bob, a, 'ann').is(404, err());
  owns(bob, [...gifts].reverse());
  change(ann, a, { name: 'Still mine' }).is(200, { name: 'Still mine' });
  give(ann, a, 'cat');
  post(ann);
  give(ann, b, 'cat');
  together(() => { for (const t of gifts) bob.post(`/api/tools/${t.id}/transfer`, { to: 'ann' }); }).tally({ 200: 1, 409: 2 });
  full();
  owns(bob, { $len: 2 });
  post(bob);
  let query = '?limit=100';
  for (let i = 0; i < 4; i++) query = `?limit=100&cursor=${page(ann, query).is(200, { items: { $len: 100 } }).save('json.nextCursor')}`;
  page(ann, query).is(200, { items: { $len: 100 }, nextCursor: null });
});
