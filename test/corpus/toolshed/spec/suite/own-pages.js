import { add, join, owns, page, read } from './helpers.js';
scenario('own-pages', 'One person pages through their own tools', 'R15 R17', () => {
  const dora = join('dora');
  const [a, b] = ['Chisel', 'Spirit level'].map((name) => add(dora, { name }));
  const cursor = page(dora, '?limit=1').is(200, { items: [b] }).save('json.nextCursor');
  page(dora, `?cursor=${cursor}`).is(200, { items: [a], nextCursor: null });
  page(dora, `?limit=1&cursor=${cursor}`).is(200, { items: [a], nextCursor: null });
  owns(dora, [b, a]);
  read(dora, a);
});
