import { execFileSync } from 'node:child_process';
import { loadEnvironment, parseColor } from '@rayfabric/scene';
import { DataTexture, FloatType, RGBAFormat } from 'three';
import { EXRExporter } from 'three/addons/exporters/EXRExporter.js';
import { describe, expect, test } from 'vitest';
import { areaOf, cornersOf, flatten, gltf, image, near, TRIANGLE, trianglesOf, write } from './support.js';

/** An L of area 3, from a corner whose fan would cover the notch. */
const L_SHAPE = [
  [2, 0],
  [2, 1],
  [1, 1],
  [1, 2],
  [0, 2],
  [0, 0],
];
const areas = (flat) => trianglesOf(flat).map((triangle) => areaOf(triangle).z);
const total = (values) => values.reduce((sum, value) => sum + Math.abs(value), 0);
const AS_SAVED = {
  clean: (text) => text,
  'with a byte-order mark and CRLF': (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
  'with CR': (text) => text.replaceAll('\n', '\r'),
  'in capitals, with tabs': (text) => text.toUpperCase().replaceAll(' ', '\t'),
};
const TEXTS = {
  obj: 'v 0 0 0\nv 1 0 0\nv 0 1 0 # apex\nf -3 -2 \\\n -1\n',
  stl: 'solid a\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 1e0 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid a\n',
  ply: 'ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n',
};

describe.each(Object.keys(TEXTS))('text %s', (format) => {
  test.each(Object.keys(AS_SAVED))('%s', async (form) => {
    const flat = await flatten(write({ [`Modèle 1.${format.toUpperCase()}`]: AS_SAVED[form](TEXTS[format]) }));
    expect(cornersOf(flat)).toEqual(TRIANGLE);
    expect(flat.materials[0].doubleSided).toBe(true);
  });
});

describe('OBJ', () => {
  test('a concave face keeps its notch and winding', async () => {
    const flat = await flatten(
      write({ 'a.obj': `${L_SHAPE.map(([x, y]) => `v ${x} ${y} 0`).join('\n')}\nf 1 2 3 4 5 6` }),
    );
    expect(total(areas(flat))).toBe(3);
    expect(Math.min(...areas(flat))).toBeGreaterThanOrEqual(0);
  });

  test('materials and textures land on their own faces', async () => {
    const obj =
      'mtllib my things.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 2 0\nv 0 3 0\nvt 0.25 0.75\nusemtl Lamp\nf 1 2 3\nusemtl Old oak\nf 1/1 2/1 4/1\nusemtl Lamp\nf 1 2 5';
    const mtl =
      'newmtl Lamp\nKd 0.5 0.25 0\nKe 3 3 3\nd 0.5\nnewmtl Old oak\nKd 0 0 0\nKs 1 1 1\nNs 30\nmap_Kd -s 2 3 1 -clamp on maps\\Old Oak.png';
    const png = await image([[[1, 1, 1, 255]], [[2, 2, 2, 255]]]);
    const flat = await flatten(write({ 'a.obj': obj, 'my things.mtl': mtl, 'maps/old oak.png': png }));
    const byHeight = Object.fromEntries(trianglesOf(flat).map(({ points, material }) => [points[2].y, material]));
    expect(byHeight[1]).toMatchObject({
      baseColor: [0.5, 0.25, 0],
      emissive: [3, 3, 3],
      alpha: 0.5,
      alphaMode: 'blend',
      specular: 0,
    });
    expect(byHeight[3]).toBe(byHeight[1]);
    expect(byHeight[2]).toMatchObject({
      baseColor: [1, 1, 1],
      roughness: 0.5,
      textures: { baseColor: { srgb: true, wrapU: 'clamp', transform: [2, 0, 0, 3, 0, 0] } },
    });
    // OBJ's v = 0 is the bottom of the picture.
    expect(byHeight[2].textures.baseColor.image.rgba[0]).toBe(2);
    expect([...flat.meshes[1].uvs[0].subarray(0, 2)]).toEqual([0.25, 0.75]);
  });

  test('a bump map is drawn at its strength, and a map that is not drawn is named', async () => {
    const ramp = await image([[0, 255].map((level) => [level, level, level, 255])]);
    const mtl = 'newmtl a\nmap_Bump -bm 256 ramp.png\ndisp ramp.png';
    const flat = await flatten(
      write({ 'a.obj': `mtllib a.mtl\nusemtl a\n${TEXTS.obj}`, 'a.mtl': mtl, 'ramp.png': ramp }),
    );
    // A slope of 1 gives (−√½, 0, √½).
    expect([...flat.materials[0].textures.normal.image.rgba.subarray(0, 3)]).toEqual([37, 128, 218]);
    expect(flat.warnings).toEqual([expect.stringContaining('disp')]);
  });

  test.each([
    ['Ns 250\nKa 0.25 0.25 0.25\nKs 0.5 0.5 0.5\nillum 3', { roughness: 0.5, metallic: 0.25 }, { metallic: 1 }],
    ['Ka 1 1 1\nNi 1.45\nd 0.5\nillum 9', { alpha: 0.5, metallic: 0, transmission: 0 }, { transmission: 1 }],
  ])("Blender's own use of MTL is undone, and only in its files: %j", async (statements, blenders, others) => {
    const materialIn = async (header) => {
      const files = { 'a.obj': `mtllib a.mtl\nusemtl a\n${TEXTS.obj}`, 'a.mtl': `${header}\nnewmtl a\n${statements}` };
      return (await flatten(write(files))).materials[0];
    };
    expect(await materialIn("\ufeff# Blender 3.4.1 MTL File: 'None'")).toMatchObject(blenders);
    expect(await materialIn('# By hand')).toMatchObject(others);
  });

  test('a smoothing group shares normals along an edge', async () => {
    const { meshes } = await flatten(write({ 'a.obj': 'v 0 0 0\nv 0 1 0\nv 1 0 0\nv 0 0 -1\ns 1\nf 1 3 2\nf 1 2 4' }));
    expect([...meshes[0].normals.subarray(0, 3)]).toEqual(near([-Math.SQRT1_2, 0, Math.SQRT1_2]));
  });

  test('a missing library warns once and renders', async () => {
    const flat = await flatten(write({ 'a.obj': `mtllib gone.mtl\nusemtl a\n${TEXTS.obj}` }));
    expect(flat.warnings).toEqual([expect.stringContaining('gone.mtl')]);
    expect(cornersOf(flat)).toEqual(TRIANGLE);
  });
});

test.each(['little', 'big'])('%s-endian PLY with colours and a six-sided face', async (order) => {
  const header = `ply\nformat binary_${order}_endian 1.0\nelement vertex 6\nproperty uchar red\nproperty uchar green\nproperty uchar blue\nproperty float x\nproperty float y\nproperty float z\nelement face 1\nproperty list uchar uchar vertex_index\nend_header\n`;
  const vertices = L_SHAPE.flatMap(([x, y]) => {
    const position = Buffer.from(new Float32Array([x, y, 0]).buffer);
    // The body begins with 10, a line feed.
    return [Buffer.from([10, 188, 255]), order === 'big' ? position.swap32() : position];
  });
  const flat = await flatten(
    write({ 'a.ply': Buffer.concat([Buffer.from(header), ...vertices, Buffer.from([6, 0, 1, 2, 3, 4, 5])]) }),
  );
  expect(total(areas(flat))).toBe(3);
  expect([...flat.meshes[0].colors.subarray(0, 4)]).toEqual(near([0.003, 0.503, 1, 1], 3));
});

test.each(['face', 'tristrips'])('a PLY warns if its %s element has no list of vertices', async (element) => {
  const warningsFor = async (list) => {
    const text = TEXTS.ply.replace('face', element).replace('vertex_indices', list);
    return (await flatten(write({ 'a.ply': text }))).warnings;
  };
  expect(await warningsFor('vertex_indices')).toEqual([]);
  expect(await warningsFor('corners')).toContainEqual(expect.stringContaining(`vertex_indices in its "${element}"`));
});

test('binary STL whose header begins with "solid"', async () => {
  const header = Buffer.from(`${'solid part'.padEnd(80)}\x01\0\0\0`);
  const stl = Buffer.concat([header, Buffer.from(new Float32Array([0, 0, 0, ...TRIANGLE]).buffer), Buffer.alloc(2)]);
  expect(cornersOf(await flatten(write({ 'a.stl': stl })))).toEqual(TRIANGLE);
});

describe('modules', () => {
  test('one in a folder without three gets ours, and can load models and textures', async () => {
    const module = `
      import { PerspectiveCamera } from 'three';
      import 'three/addons/geometries/RoundedBoxGeometry.js';
      export default async ({ loadModel, loadTexture }) => {
        const { scene } = await loadModel('model.gltf');
        scene.children[0].material.map = await loadTexture('map.png');
        return { scene, camera: new PerspectiveCamera(90), update: (seconds) => { scene.position.z = seconds; } };
      };`;
    const path = write({ 'a.mjs': module, 'model.gltf': gltf(), 'map.png': await image([[[7, 0, 0, 255]]]) });
    // In a process of its own, since lending three installs a module hook.
    const script = `
      import { loadScene } from '@rayfabric/scene';
      import { SceneFlattener } from '@rayfabric/scene/flatten';
      const flat = await new SceneFlattener(await loadScene(process.argv[1]), { aspect: 1 }).flatten({ seconds: 3 });
      console.log(flat.instances[0].matrices[14], flat.camera.halfHeight, flat.materials[0].textures.baseColor.image.rgba[0]);`;
    const output = execFileSync(process.execPath, ['--input-type=module', '-e', script, path], {
      cwd: import.meta.dirname,
      env: {},
    });
    expect(String(output)).toBe('3 1 7\n');
  });

  test.each(['arcade', 'cornell', 'materials', 'pendulums', 'showcase'])(
    'the example %s flattens without a warning',
    async (name) => {
      const flat = await flatten(`${import.meta.dirname}/../../../scenes/${name}.js`, {}, { seconds: 1 });
      expect(flat.warnings).toEqual([]);
      expect(flat.instances.length).toBeGreaterThan(3);
    },
  );
});

describe('environments', () => {
  test('colours', async () => {
    expect(await loadEnvironment('0.5, 1,2')).toEqual({ color: [0.5, 1, 2] });
    expect((await loadEnvironment('Studio')).map.rgb[0]).toBeGreaterThan(0);
    expect(await loadEnvironment('Blue')).toEqual({ color: [0, 0, 1] });
    expect(await parseColor('#FfBc00')).toEqual(near([1, 0.503, 0], 3));
    for (const text of ['1,2', '-1,0,0', '#12', '', 'whit', 'constructor'])
      await expect(loadEnvironment(text)).rejects.toThrow('not a colour');
  });

  test('HDR, EXR and PNG all come out linear, top row first', async () => {
    const hdr = Buffer.concat([
      Buffer.from('#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 1\n'),
      Buffer.from([128, 0, 0, 129, 0, 0, 128, 129]),
    ]);
    const bottomFirst = new DataTexture(
      new Float32Array([Number.NaN, -5, 1, 1, 1, 0, 0, 1]),
      1,
      2,
      RGBAFormat,
      FloatType,
    );
    const exr = await new EXRExporter().parse(bottomFirst, { type: FloatType });
    const png = await image([[[255, 0, 0, 255]], [[0, 0, 255, 255]]]);
    for (const files of [{ 'a.hdr': hdr }, { 'a.EXR': exr }, { 'a.png': png }]) {
      const { map } = await loadEnvironment(write(files));
      expect([map.width, map.height, ...map.rgb]).toEqual([1, 2, ...near([1, 0, 0, 0, 0, 1], 6)]);
    }
  });
});
