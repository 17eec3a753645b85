// Decodes the messages of covfuse/ui/viewer_messages.py.

async function unpack(response) {
  const inflated = response.body.pipeThrough(new DecompressionStream("deflate"));
  const buffer = await new Response(inflated).arrayBuffer();
  const length = new DataView(buffer).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  const size = header.rows * header.columns;
  return { header, size, plane: (n) => new Uint8Array(buffer, 4 + length + n * size, size) };
}

export async function decodePixels(response) {
  const { header, size, plane } = await unpack(response);
  if (header.type === "uint8") return { ...header, values: plane(0) };
  const values = header.type === "int16" ? new Int16Array(size) : new Uint16Array(size);
  const [low, high] = [plane(0), plane(1)];
  for (let i = 0; i < size; i++) values[i] = low[i] | (high[i] << 8);
  return { ...header, values };
}

/** By backbone, `{ rows, columns, kept, values }`. Empty for a slice that was not scored. */
export async function decodeMaps(response) {
  const { header, plane } = await unpack(response);
  const { backbones, ...geometry } = header;
  return Object.fromEntries(backbones.map((name, n) => [name, { ...geometry, values: plane(n) }]));
}
