import { JPEG, NO_POSTER, PNG, download, event, test, upload, venue } from './helpers.js';
test('poster', 'Posters are replaced and come back exactly', 'R10 R11 R18', () => {
  const a = venue();
  const [e, other] = [event(a), event(a)];
  upload(a, e, PNG, 'image/jpeg').is(200, { contentType: 'image/png', size: 2000 });
  download(a, e);
  download(a, other).is(404, NO_POSTER);
  upload(a, other);
  upload(a, e, JPEG, 'text/plain').is(200, { contentType: 'image/jpeg', size: 3000 });
  restart();
  download(a, e, JPEG, 'image/jpeg');
  download(a, other);
  store('POSTERS', { count: 2 });
});
test('poster-refusals', 'Wrong or large posters leave the earlier one', 'R18 R19 R24', () => {
  const a = venue();
  const e = event(a);
  upload(a, e);
  for (const raw of ['', 'GIF89a picture', '<svg></svg>', ...['iVBORw==', 'iVBORw0KGgAAAAAA', '/9g=', '/9gAAAAAAAAA', 'AIlQTkcNChoK'].map((b) => ({ $base64: b }))]) upload(a, e, raw, 'image/png').is(415, { error: `The poster must be a PNG or JPEG. Send the image's bytes as the body.` });
  upload(a, e, { ...JPEG, $bytes: 512001 }).is(413, { error: /500 ?KB|512,?000/i });
  download(a, e);
  const big = { ...PNG, $bytes: 512000 };
  upload(a, e, big).is(200, { size: 512000 });
  download(a, e, big);
  const exif = { $base64: '/9j/4QAQRXhpZgAA/9k=' };
  upload(a, e, exif);
  download(a, e, exif, 'image/jpeg');
});
