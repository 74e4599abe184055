const HEADER_BYTES = 12;
const CHUNK_HEADER_BYTES = 8;

/** The one mesh in a GLB that the server wrote. */
export function readGlb(buffer) {
  const jsonStart = HEADER_BYTES + CHUNK_HEADER_BYTES;
  const jsonLength = new DataView(buffer).getUint32(HEADER_BYTES, true);
  const gltf = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, jsonStart, jsonLength)));
  const { attributes, indices, material } = gltf.meshes[0].primitives[0];

  function numbers(Kind, accessor) {
    const { byteOffset, byteLength } = gltf.bufferViews[gltf.accessors[accessor].bufferView];
    const start = jsonStart + jsonLength + CHUNK_HEADER_BYTES + byteOffset;
    return new Kind(buffer, start, byteLength / Kind.BYTES_PER_ELEMENT);
  }

  return {
    positions: numbers(Float32Array, attributes.POSITION),
    normals: numbers(Float32Array, attributes.NORMAL),
    indices: numbers(Uint32Array, indices),
    colour: gltf.materials[material].pbrMetallicRoughness.baseColorFactor.slice(0, 3),
  };
}
