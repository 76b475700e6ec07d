import { book, event, postEvent, read, test, venue } from './helpers.js';
const short = (n) => ({ error: `Not enough seats: ${n} left. Ask for fewer seats or choose another event.` });
test('events', 'Event limits', 'R7 R8 R24', () => {
  const a = venue();
  for (const name of ['', '  ', 'x'.repeat(101), 5, null, undefined]) postEvent(a, name, 5).is(400, { error: /name/i });
  for (const seats of [0, -1, 5001, 1.5, '2', true, null, undefined]) postEvent(a, 'Gig', seats).is(400, { error: /seats/i });
  store('DB', { count: 0 }, 'event_owners');
  const all = [event(a, 1, 'x'), event(a, 5000, 'x'.repeat(100)), event(a, 7, '🎭'.repeat(100)), event(a, 9, `Café 'A' & <b>50%</b>`)];
  all.push({ name: 'Gig', seats: 3, id: a.post('/api/events', { name: ' Gig ', seats: 3, seatsBooked: 2, noticeStatus: 'failed' }).is(201, { name: 'Gig' }).save('json.id') });
  restart();
  for (const e of all) read(a, e, 0, { noticeStatus: null });
});
test('booking', 'Booking limits and exact references', 'R8 R9 R24', () => {
  setup({ clock: '2030-01-01T00:00:00Z', frozen: true });
  const a = venue();
  const [e, other] = [event(a, 50), event(a)];
  for (const seats of [0, -1, 11, 1.5, '2', true, null, undefined]) book(a, e, seats, 'r').is(400, { error: /seats/i });
  for (const ref of ['', 'x'.repeat(65), 5, null, undefined]) book(a, e, 1, ref).is(400, { error: /reference/i });
  let total = 0;
  for (const [seats, reference] of [[10, 'r'], [1, 'R'], [2, ' r '], [1, '%'], [1, '007'], [1, '7'], [3, 'x'.repeat(64)], [1, '🎭'.repeat(64)]]) {
    book(a, e, seats, reference).is(201, { id: /^[0-9a-f-]{36}$/, reference, createdAt: 1893456000000 });
    read(a, e, total += seats);
  }
  restart();
  read(a, e, total);
  read(a, other);
});
test('all-or-none', 'A booking gets all its seats or none', 'R15', () => {
  const a = venue();
  const e = event(a, 10);
  book(a, e, 3, 'p{{i}}').with({ together: 8 }).tally({ 201: 3, 409: 5 });
  book(a, e, 2, 'late').is(409, short(1));
  read(a, e, 9, { noticeStatus: null });
  book(a, e, 1, 'late');
  book(a, e, 1, 'later').is(409, short(0));
  read(a, e, 10);
});
test('rush', 'Fifty requests for ten seats', 'R14 R20', () => {
  const a = venue();
  const e = event(a, 17);
  book(a, e, 7, 'early');
  book(a, e, 1, 'r{{i}}').with({ together: 50 }).tally({ 201: 10, 409: 40 });
  read(a, e, 17);
  book(a, e, 1, 'r{{i}}').with({ times: 50 }).tally({ 200: 10, 409: 40 });
  advance('1s');
  calls('notify').is({ $len: 1 });
});
test('repeats', 'A repeated reference returns the original', 'R16 R17', () => {
  const a = venue();
  const [e, other] = [event(a, 8), event(a)];
  const r = book(a, e, 3, 'one');
  const first = { id: r.save('json.id'), createdAt: r.save('json.createdAt'), eventId: e.id, reference: 'one', seats: 3 };
  const again = (total) => {
    for (const n of [2, 4]) book(a, e, n, 'one').is(409, { error: 'This reference already booked 3 seats. Send the same seats or use a new reference.' });
    book(a, e, 3, 'one').is(200, first);
    read(a, e, total);
  };
  advance('1m');
  again(3);
  book(a, e, 2, 'two').with({ together: 10 }).tally({ 201: 1, 200: 9 });
  book(a, e, 3, 'three');
  settle();
  restart();
  again(8);
  book(a, other, 5, 'one').is(201, { id: { $not: first.id } });
  together(() => { for (const seats of [1, 2]) a.post(`/api/events/${other.id}/bookings`, { seats, reference: 'race' }); }).tally({ 201: 1, 409: 1 });
});
