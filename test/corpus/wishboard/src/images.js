const PNG_SIGNATURE = [0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a];
const PNG_CHUNK_OVERHEAD = 12; // Length, type and CRC, four bytes each.
const PNG_HEADER_LENGTH = 13;

const JPEG_MARKER = 0xff;
const JPEG_START = 0xd8;
const JPEG_END = 0xd9;
const JPEG_SCAN = 0xda;
const JPEG_FRAMES = [0xc0, 0xc1, 0xc2, 0xc3, 0xc5, 0xc6, 0xc7, 0xc9, 0xca, 0xcb, 0xcd, 0xce, 0xcf];

/**
 * Recognises an image by its structure. Bytes after its end marker are allowed.
 * @param {Uint8Array} bytes
 * @returns {"image/png" | "image/jpeg" | null}
 */
export function imageType(bytes) {
  if (startsWith(bytes, PNG_SIGNATURE) && isPng(bytes)) return "image/png";
  if (startsWith(bytes, [JPEG_MARKER, JPEG_START]) && isJpeg(bytes)) return "image/jpeg";
  return null;
}

function isPng(bytes) {
  const view = viewOf(bytes);
  let offset = PNG_SIGNATURE.length;
  let hasPixels = false;
  while (offset + PNG_CHUNK_OVERHEAD <= bytes.length) {
    const length = view.getUint32(offset);
    const type = String.fromCharCode(...bytes.subarray(offset + 4, offset + 8));
    const next = offset + PNG_CHUNK_OVERHEAD + length;
    if (next > bytes.length) return false;
    if (offset === PNG_SIGNATURE.length && !isPngHeader(type, bytes.subarray(offset + 8, next - 4))) return false;
    if (type === "IEND") return hasPixels;
    if (type === "IDAT") hasPixels = true;
    offset = next;
  }
  return false;
}

/** An IHDR chunk with a width and a height. */
function isPngHeader(type, data) {
  if (type !== "IHDR" || data.length !== PNG_HEADER_LENGTH) return false;
  const view = viewOf(data);
  return view.getUint32(0) > 0 && view.getUint32(4) > 0;
}

function isJpeg(bytes) {
  const view = viewOf(bytes);
  let offset = 2;
  let hasFrame = false;
  while (offset + 4 <= bytes.length && bytes[offset] === JPEG_MARKER) {
    const marker = bytes[offset + 1];
    if (marker === JPEG_MARKER) {
      offset += 1; // Markers may be padded with further FF bytes.
      continue;
    }
    const length = view.getUint16(offset + 2); // Includes its own two bytes.
    const next = offset + 2 + length;
    if (marker === JPEG_END || length < 2 || next > bytes.length) return false;
    if (marker === JPEG_SCAN) return hasFrame && hasJpegEnd(bytes, next);
    if (JPEG_FRAMES.includes(marker)) hasFrame = true;
    offset = next;
  }
  return false;
}

/** Looks from the back, where the marker nearly always is. */
function hasJpegEnd(bytes, from) {
  for (let offset = bytes.length - 2; offset >= from; offset--) {
    if (bytes[offset] === JPEG_MARKER && bytes[offset + 1] === JPEG_END) return true;
  }
  return false;
}

function startsWith(bytes, prefix) {
  return prefix.every((byte, index) => bytes[index] === byte);
}

function viewOf(bytes) {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
