// Between shares of the image on show and of the image as uploaded, of which `kept` is the part left.

export const outward = ({ left, top, right, bottom }, { x, y }) => ({
  x: left + x * (right - left),
  y: top + y * (bottom - top),
});

export const inward = ({ left, top, right, bottom }, { x, y }) => ({
  x: (x - left) / (right - left),
  y: (y - top) / (bottom - top),
});
