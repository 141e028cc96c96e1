import type { GLTF } from '@gltf-transform/core';
import type { DataType, Decoder, DecoderModule, Mesh } from 'draco3dgltf';
import { BufferAttribute, type TypedArray } from 'three';
import { COMPONENT_ARRAYS, type ComponentArray } from './accessors.js';
import type { BufferViews } from './buffers.js';
import { extensionOf } from './document.js';

const DRACO = 'KHR_draco_mesh_compression';

interface DracoPrimitive {
  bufferView: number;
  attributes: Record<string, number>;
}

let decoderModule: Promise<DecoderModule> | undefined;

/**
 * Rewrites each compressed primitive as a plain one with accessors of its own, and gives their data by accessor index.
 * The old accessors cannot be kept: they hold no data, so an optimiser may have merged those of different meshes.
 */
export async function decodeDraco(
  json: GLTF.IGLTF,
  views: BufferViews,
  primitives: readonly GLTF.IMeshPrimitive[],
): Promise<Map<number, BufferAttribute>> {
  const { accessors = [] } = json;
  const data = new Map<number, BufferAttribute>();
  const decoded = new Map<number, Pick<GLTF.IMeshPrimitive, 'attributes' | 'indices'>>();
  const addAccessor = (like: GLTF.IAccessor, attribute: BufferAttribute): number => {
    data.set(accessors.length, attribute);
    return accessors.push(like) - 1;
  };

  for (const primitive of primitives) {
    const compressed = extensionOf<DracoPrimitive>(primitive, DRACO);
    if (!compressed) continue;
    if (!decoded.has(compressed.bufferView)) {
      decoderModule ??= import('draco3dgltf').then((draco) => draco.default.createDecoderModule());
      const mesh = new DracoMesh(await decoderModule, await views.view(compressed.bufferView), views);
      try {
        const attributes = Object.entries(compressed.attributes)
          .filter(([semantic]) => semantic in primitive.attributes)
          .map(([semantic, id]) => {
            const accessor = accessors[primitive.attributes[semantic]];
            return [semantic, addAccessor(accessor, mesh.attribute(id, accessor))];
          });
        const indices = addAccessor({ type: 'SCALAR', componentType: 5125, count: 0 }, mesh.indices());
        decoded.set(compressed.bufferView, { attributes: Object.fromEntries(attributes), indices });
      } finally {
        mesh.free();
      }
    }
    const plain = decoded.get(compressed.bufferView);
    Object.assign(primitive.attributes, plain?.attributes);
    primitive.indices = plain?.indices;
    delete primitive.extensions?.[DRACO];
  }
  return data;
}

/** One decoded mesh in the decoder's heap. */
class DracoMesh {
  private readonly decoder: Decoder;
  private readonly mesh: Mesh;

  constructor(
    private readonly draco: DecoderModule,
    bytes: Uint8Array,
    private readonly views: BufferViews,
  ) {
    this.decoder = new draco.Decoder();
    this.mesh = new draco.Mesh();
    const buffer = new draco.DecoderBuffer();
    buffer.Init(new Int8Array(bytes.buffer, bytes.byteOffset, bytes.length), bytes.length);
    const status = this.decoder.DecodeBufferToMesh(buffer, this.mesh);
    draco.destroy(buffer);
    if (!status.ok()) throw new Error(`Draco: ${status.error_msg()}`);
  }

  indices(): BufferAttribute {
    const fill = (bytes: number, pointer: number): void =>
      this.decoder.GetTrianglesUInt32Array(this.mesh, bytes, pointer);
    return new BufferAttribute(this.copyOut(Uint32Array, 3 * this.mesh.num_faces(), fill), 1);
  }

  attribute(id: number, { componentType, normalized }: GLTF.IAccessor): BufferAttribute {
    const { draco, decoder, mesh } = this;
    const types: Record<number, DataType> = {
      5120: draco.DT_INT8,
      5121: draco.DT_UINT8,
      5122: draco.DT_INT16,
      5123: draco.DT_UINT16,
      5125: draco.DT_UINT32,
      5126: draco.DT_FLOAT32,
    };
    const attribute = decoder.GetAttributeByUniqueId(mesh, id);
    const itemSize = attribute.num_components();
    const array = this.copyOut(COMPONENT_ARRAYS[componentType], itemSize * mesh.num_points(), (bytes, pointer) =>
      decoder.GetAttributeDataArrayForAllPoints(mesh, attribute, types[componentType], bytes, pointer),
    );
    return new BufferAttribute(array, itemSize, normalized === true);
  }

  free(): void {
    this.draco.destroy(this.mesh);
    this.draco.destroy(this.decoder);
  }

  private copyOut(
    Components: ComponentArray,
    length: number,
    fill: (bytes: number, pointer: number) => void,
  ): TypedArray {
    const bytes = length * Components.BYTES_PER_ELEMENT;
    this.views.reserve(bytes);
    const pointer = this.draco._malloc(bytes);
    fill(bytes, pointer);
    const array = new Components(this.draco.HEAPU8.buffer, pointer, length).slice();
    this.draco._free(pointer);
    return array;
  }
}
