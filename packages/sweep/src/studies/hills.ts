import { DEFAULT_MATERIAL, type FlatMesh, type FlatScene } from '@rayfabric/scene';

const OCTAVES = 5;

/** From 0 to 1 and back. A sine could differ between versions of Node, and the study's figures must not. */
const wave = (x: number): number => 2 * Math.abs(x - Math.round(x));

function heightAt(x: number, y: number): number {
  let height = 0;
  for (let octave = 0; octave < OCTAVES; octave++)
    height += (wave(x * (1.5 + 2 ** octave)) * wave(y * (2 + 2 ** octave) + x)) / 2 ** (2 + octave);
  return height;
}

function heightField(cells: number): FlatMesh {
  const side = cells + 1;
  const positions = new Float32Array(3 * side * side);
  const indices = new Uint32Array(6 * cells * cells);
  for (let row = 0; row < side; row++) {
    for (let column = 0; column < side; column++) {
      const [x, y, first] = [(2 * column) / cells - 1, (2 * row) / cells - 1, row * side + column];
      positions.set([x, y, heightAt(x, y)], 3 * first);
      if (row === cells || column === cells) continue;
      indices.set([first, first + 1, first + side, first + side, first + 1, first + side + 1], 6 * (first - row));
    }
  }
  return { positions, indices, uvs: [] };
}

/** Steep matte hills of `2 × cells²` triangles under an even sky, which fill a square picture from above. */
export function hills(cells: number): FlatScene {
  const raisedBy = (z: number): number[] => [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, z, 1];
  const lens = { near: 0, apertureRadius: 0, focusDistance: 1 };
  return {
    meshes: [heightField(cells)],
    materials: [{ ...DEFAULT_MATERIAL, baseColor: [0.6, 0.6, 0.6], metallic: 0, specular: 0 }],
    instances: [{ mesh: 0, material: 0, matrices: Float64Array.from(raisedBy(0)) }],
    lights: [],
    environment: { lighting: { color: [1, 1, 1] } },
    camera: { matrix: raisedBy(2), projection: 'orthographic', halfHeight: 1, shift: [0, 0], ...lens },
  };
}
