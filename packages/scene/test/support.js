import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { loadScene } from '@rayfabric/scene';
import { SceneFlattener } from '@rayfabric/scene/flatten';
import sharp from 'sharp';
import { Matrix4, Vector3 } from 'three';
import { expect, onTestFinished } from 'vitest';

/** Writes files into a folder that lasts as long as the test, and gives the first one's path. */
export function write(files) {
  const folder = mkdtempSync(join(tmpdir(), 'rayfabric-scene-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    const isRaw = typeof content === 'string' || ArrayBuffer.isView(content);
    writeFileSync(join(folder, name), isRaw ? content : JSON.stringify(content));
  }
  return join(folder, Object.keys(files)[0]);
}

/** Flattens a file, a three.js object or a source. The result also has the `warnings` that were given. */
export async function flatten(input, options = {}, instant = {}) {
  const warnings = [];
  const all = { aspect: 1, onWarning: (message) => warnings.push(message), ...options };
  const source = typeof input === 'string' ? await loadScene(input, all) : input.isObject3D ? { scene: input } : input;
  return { ...(await new SceneFlattener(source, all).flatten(instant)), warnings };
}

/** Every triangle in world space, as three points, with its material. */
export function trianglesOf({ meshes, instances, materials }) {
  const triangles = [];
  for (const { mesh, material, matrices } of instances) {
    const { positions, indices } = meshes[mesh];
    for (let offset = 0; offset < matrices.length; offset += 16) {
      const matrix = new Matrix4().fromArray(matrices, offset);
      const point = (corner) => new Vector3().fromArray(positions, 3 * indices[corner]).applyMatrix4(matrix);
      for (let i = 0; i < indices.length; i += 3) {
        triangles.push({ points: [point(i), point(i + 1), point(i + 2)], material: materials[material] });
      }
    }
  }
  return triangles;
}

export const cornersOf = (flat) =>
  trianglesOf(flat).flatMap(({ points }) => points.flatMap((point) => point.toArray()));

/** A triangle's normal, as long as its area. */
export const areaOf = ({ points: [a, b, c] }) => b.clone().sub(a).cross(c.clone().sub(a)).multiplyScalar(0.5);

export const near = (values, digits = 5) => Array.from(values, (value) => expect.closeTo(value, digits));

/** An image file from rows of rgba pixels. */
export function image(rows, format = 'png') {
  const raw = { width: rows[0].length, height: rows.length, channels: 4 };
  return sharp(Buffer.from(rows.flat(2)), { raw })
    .toFormat(format, { lossless: true })
    .toBuffer();
}

export const TRIANGLE = [0, 0, 0, 1, 0, 0, 0, 1, 0];
const COMPONENT_TYPES = { Int8Array: 5120, Uint8Array: 5121, Int16Array: 5122, Uint16Array: 5123, Float32Array: 5126 };

/** A glTF document of one triangle. `add` appends an accessor, in a buffer of its own, and gives its index. */
export function gltf(edit = () => {}) {
  const json = {
    asset: { version: '2.0' },
    scenes: [{ nodes: [0] }],
    nodes: [{ mesh: 0 }],
    buffers: [],
    bufferViews: [],
    accessors: [],
  };
  const add = (values, type, extra = {}) => {
    const array = Array.isArray(values) ? new Float32Array(values) : values;
    const { byteLength } = array;
    const buffer =
      json.buffers.push({ byteLength, uri: `data:;base64,${Buffer.from(array.buffer).toString('base64')}` }) - 1;
    const bufferView = json.bufferViews.push({ buffer, byteLength }) - 1;
    const count = array.length / { SCALAR: 1, VEC2: 2, VEC3: 3, VEC4: 4, MAT4: 16 }[type];
    return (
      json.accessors.push({
        bufferView,
        type,
        count,
        componentType: COMPONENT_TYPES[array.constructor.name],
        ...extra,
      }) - 1
    );
  };
  const primitive = { attributes: { POSITION: add(TRIANGLE, 'VEC3') } };
  json.meshes = [{ primitives: [primitive] }];
  edit(json, { add, primitive });
  return json;
}

/** The triangle in a material, whose textures are the images at `uris`. */
export function gltfWithMaterial(material, uris = [], edit = () => {}) {
  return gltf((json, parts) => {
    parts.primitive.material = 0;
    parts.primitive.attributes.TEXCOORD_0 = parts.add([0, 0, 1, 0, 0, 1], 'VEC2');
    Object.assign(json, {
      materials: [material],
      images: uris.map((uri) => ({ uri })),
      textures: uris.map((_, source) => ({ source })),
    });
    edit(json, parts);
  });
}
