import { renderSVG } from "uqr";

/** A black-on-white QR code as SVG text, with the quiet border that scanners need. It holds up to 2,331 bytes. */
export const qrSvg = (text) => renderSVG(String(text), { ecc: "M", border: 4 });

/** The same, for the `src` of an image. */
export const qrDataUrl = (text) => `data:image/svg+xml,${encodeURIComponent(qrSvg(text))}`;
