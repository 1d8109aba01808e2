// Reads the packets that wire.py writes.

const ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  uint8: Uint8Array,
  int8: Int8Array,
  int32: Int32Array,
};
const decoder = new TextDecoder();

export function unpack(bytes) {
  // Typed arrays need aligned memory, which Streamlit's slice of its message may not be.
  const packet = bytes.byteOffset % 8 ? new Uint8Array(bytes) : bytes;
  const start = 4 + new DataView(packet.buffer, packet.byteOffset).getUint32(0, true);
  const revive = (value) => {
    if (value === null || typeof value !== "object") return value;
    if (value.$) return array(value, packet.buffer, packet.byteOffset + start + value.at);
    for (const key in value) value[key] = revive(value[key]);
    return value;
  };
  return revive(JSON.parse(decoder.decode(packet.subarray(4, start))));
}

// A matrix becomes an array of rows, as Plotly takes it. More dimensions stay flat, with a shape.
function array({ $: kind, shape }, buffer, offset) {
  if (kind === "packet") return unpack(new Uint8Array(buffer, offset, shape[0]));
  const flat = new ARRAYS[kind](
    buffer,
    offset,
    shape.reduce((a, b) => a * b, 1),
  );
  if (shape.length === 1) return flat;
  if (shape.length > 2) return { flat, shape };
  const width = shape[1];
  return Array.from({ length: shape[0] }, (_, row) =>
    flat.subarray(row * width, (row + 1) * width),
  );
}
