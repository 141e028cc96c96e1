import * as THREE from 'three';
import { describe, expect, test } from 'vitest';
import { areaOf, cornersOf, flatten, near, TRIANGLE, trianglesOf } from './support.js';

const { BoxGeometry, Color, Matrix4, Mesh, MeshStandardMaterial, Scene, Vector3 } = THREE;
const box = (material = new MeshStandardMaterial()) => new Mesh(new BoxGeometry(), material);
const sceneOf = (...objects) => new Scene().add(box(), ...objects);
const skyTexture = (...rows) =>
  new THREE.DataTexture(
    new Float32Array(rows.flatMap((level) => [level, level, level, 1])),
    1,
    rows.length,
    THREE.RGBAFormat,
    THREE.FloatType,
  );

describe('meshes', () => {
  test('each face of a multi-material mesh gets its own material and only its own vertices', async () => {
    const materials = [0, 1, 2, 3, 4].map((side) => new MeshStandardMaterial({ roughness: side / 8 }));
    const flat = await flatten(box([...materials, materials[0]]));
    const sides = trianglesOf(flat).map((triangle) =>
      [...areaOf(triangle).normalize().round(), triangle.material.roughness * 8].join(),
    );
    expect([...new Set(sides)].sort()).toEqual(
      ['1,0,0,0', '-1,0,0,1', '0,1,0,2', '0,-1,0,3', '0,0,1,4', '0,0,-1,0'].sort(),
    );
    expect(flat.meshes.map(({ positions }) => positions.length / 3)).toEqual([8, 4, 4, 4, 4]);
  });

  test.each(['InstancedMesh', 'BatchedMesh'])(
    'every instance of a %s is drawn, in its colour, under its parent',
    async (kind) => {
      const [geometry, material] = [new BoxGeometry(), new MeshStandardMaterial()];
      const mesh =
        kind === 'InstancedMesh'
          ? new THREE.InstancedMesh(geometry, material, 3)
          : new THREE.BatchedMesh(3, 99, 99, material);
      const id = mesh.addGeometry?.(geometry);
      for (const i of [0, 1, 2]) {
        mesh.addInstance?.(id);
        mesh.setMatrixAt(i, new Matrix4().makeTranslation(i, 0, 0));
        mesh.setColorAt(i, new Color(i / 2, 0, 1));
      }
      const parent = new Scene().add(mesh);
      parent.scale.setScalar(2);
      const [{ matrices, colors }] = (await flatten(parent)).instances;
      expect([matrices[12], matrices[28], matrices[44]]).toEqual([0, 2, 4]);
      expect([...colors]).toEqual([0, 0, 1, 0.5, 0, 1, 1, 0, 1]);
    },
  );

  test('hidden things, collapsed things and triangles outside the draw range are left out', async () => {
    const [hidden, collapsed, part] = [box().add(box()), box(), box()];
    const onAnotherLayer = box();
    onAnotherLayer.layers.set(1);
    part.add(onAnotherLayer);
    hidden.visible = false;
    collapsed.scale.setScalar(0);
    part.geometry.setDrawRange(6, 9);
    expect(
      trianglesOf(
        await flatten(new Scene().add(hidden, collapsed, part, box(new MeshStandardMaterial({ visible: false })))),
      ),
    ).toHaveLength(3);
  });

  test('BackSide turns a mesh inside out', async () => {
    const flat = await flatten(new Mesh(new THREE.PlaneGeometry(), new MeshStandardMaterial({ side: THREE.BackSide })));
    expect(trianglesOf(flat).map((triangle) => areaOf(triangle).z)).toEqual([-0.5, -0.5]);
    expect(flat.meshes[0].normals[2]).toBe(-1);
  });

  test('a vertex that is not finite costs only its own triangle', async () => {
    const position = new THREE.Float32BufferAttribute([...TRIANGLE, ...TRIANGLE.with(4, Number.NaN)], 3);
    const flat = await flatten(new Mesh(new THREE.BufferGeometry().setAttribute('position', position)));
    expect(cornersOf(flat)).toEqual(TRIANGLE);
    expect(flat.meshes[0].positions.every(Number.isFinite)).toBe(true);
    expect(flat.warnings).toHaveLength(1);
  });

  test('packed positions are not copied', async () => {
    const mesh = box();
    expect((await flatten(mesh)).meshes[0].positions.buffer).toBe(mesh.geometry.attributes.position.array.buffer);
  });
});

describe('materials', () => {
  test.each([
    [new THREE.MeshBasicMaterial(), { shading: 'unlit' }],
    [new THREE.MeshLambertMaterial(), { shading: 'lit', metallic: 0, specular: 0 }],
    [
      new THREE.MeshPhongMaterial({ shininess: 30, specular: new Color(0.08, 0.04, 0) }),
      { roughness: 0.5, specularColor: [2, 1, 0] },
    ],
    [new MeshStandardMaterial({ opacity: 0.5 }), { alphaMode: 'opaque', alpha: 1 }],
    [new MeshStandardMaterial({ opacity: 0.5, transparent: true }), { alphaMode: 'blend', alpha: 0.5 }],
    [new THREE.MeshPhysicalMaterial({ sheen: 0.5, sheenColor: 'red' }), { sheenColor: [0.5, 0, 0] }],
  ])('$type, case %#', async (material, expected) => {
    expect(await flatten(box(material))).toMatchObject({ materials: [expected], warnings: [] });
  });

  test('a ShadowMaterial stands in for the floor, and says so if none was asked for', async () => {
    const scene = sceneOf(box(new THREE.ShadowMaterial()));
    expect(await flatten(scene, { shadowFloor: true })).toMatchObject({
      materials: [{ shading: 'lit' }, { shading: 'shadow-catcher' }],
      warnings: [],
    });
    expect((await flatten(scene)).warnings).toEqual([expect.stringMatching(/ShadowMaterial.*--floor/)]);
  });

  test('a float colour map is stored as sRGB, and flipY reverses its rows', async () => {
    const map = Object.assign(skyTexture(0.5, 0), { flipY: true });
    const { baseColor } = (await flatten(box(new MeshStandardMaterial({ map })))).materials[0].textures;
    expect([baseColor.srgb, ...baseColor.image.rgba]).toEqual([true, 0, 0, 0, 255, 188, 188, 188, 255]);
  });

  test.each([
    ['heights that rise along u', (u) => [u, u, u], [-1, 0, 1]],
    ['heights that rise along v', (_u, v) => [v, v, v], [0, -1, 1]],
    ['a normal map in its place', () => [129 / 255, 128 / 255, 1], [6.02, 2.01, 1]],
  ])('a bump map of %s tilts the normal, at any resolution', async (_kind, texel, normal) => {
    for (const side of [16, 64]) {
      const levels = Array.from({ length: side * side }, (_, i) => [
        ...texel(((i % side) + 0.5) / side, (Math.floor(i / side) + 0.5) / side),
        1,
      ]);
      const bumpMap = new THREE.DataTexture(new Float32Array(levels.flat()), side, side);
      const { rgba } = (await flatten(box(new MeshStandardMaterial({ bumpMap, bumpScale: 512 })))).materials[0].textures
        .normal.image;
      const found = new Vector3().fromArray(rgba, 4 * (3 * side + 3)).subScalar(127.5);
      expect(found.angleTo(new Vector3(...normal))).toBeLessThan(0.05);
    }
  });

  test('each thing that cannot be drawn is named once', async () => {
    const shader = new THREE.ShaderMaterial();
    const displaced = () => box(new MeshStandardMaterial({ displacementMap: skyTexture(1) }));
    const scene = sceneOf(
      new THREE.Sprite(),
      new THREE.Sprite(),
      new THREE.Light(),
      box(shader),
      box(shader),
      displaced(),
      displaced(),
    );
    scene.fog = new THREE.Fog('white');
    const names = (await flatten(scene)).warnings.map(
      (warning) => /Sprite|Light|ShaderMaterial|displacementMap|fog/.exec(warning)?.[0],
    );
    expect(names.sort()).toEqual(['Light', 'ShaderMaterial', 'Sprite', 'displacementMap', 'fog']);
  });
});

describe('lighting', () => {
  test('lights keep their units and directions', async () => {
    const [sun, bulb, panel] = [
      new THREE.DirectionalLight('white', 2),
      new THREE.PointLight('red', 3, 9, 1),
      new THREE.RectAreaLight('white', 4, 2, 6),
    ];
    sun.position.set(3, 4, 0);
    panel.position.set(0, 5, 0);
    panel.lookAt(5, 5, 0);
    const { lights, environment } = await flatten(sceneOf(sun, bulb, panel));
    expect(lights).toMatchObject([
      { direction: near([-0.6, -0.8, 0]), lux: [2, 2, 2] },
      { candela: [3, 0, 0], range: 9, decay: 1 },
      { center: [0, 5, 0], nits: [4, 4, 4] },
    ]);
    expect(new Vector3(...lights[2].halfU).cross(new Vector3(...lights[2].halfV)).toArray()).toEqual(near([3, 0, 0]));
    expect(environment.lighting).toEqual({ color: [0, 0, 0] });
  });

  test('ambient and hemisphere lights become an unseen sky with the same irradiance', async () => {
    const ambient = new THREE.AmbientLight('white', Math.PI);
    expect((await flatten(sceneOf(ambient))).environment).toMatchObject({
      lighting: { color: [1, 1, 1] },
      background: { color: [0, 0, 0] },
    });
    const { rgb } = (await flatten(sceneOf(ambient, new THREE.HemisphereLight('red', 'blue', 2 * Math.PI)))).environment
      .lighting.map;
    expect([...rgb.subarray(0, 3), ...rgb.subarray(-3)]).toEqual([3, 1, 1, 1, 1, 3]);
  });

  test("the scene's environment and background are used unless the options give one", async () => {
    const scene = Object.assign(sceneOf(), {
      environment: skyTexture(1, 2),
      environmentIntensity: 3,
      background: new Color(0, 0.5, 0),
    });
    scene.environmentRotation.y = Math.PI / 4;
    const { lighting, background } = (await flatten(scene, { environmentStrength: 2, environmentRotationDegrees: 45 }))
      .environment;
    expect([lighting.color[0], lighting.map.rgb[0], background.color[1]]).toEqual([6, 2, 0.5]);
    // A quarter turn anticlockwise from above brings the map's +x to the world's −z.
    expect(new Vector3(0, 0, -1).applyMatrix3(new THREE.Matrix3().fromArray(lighting.rotation)).toArray()).toEqual(
      near([1, 0, 0]),
    );
    expect((await flatten(scene, { environment: { color: [1, 2, 3] } })).environment).toEqual({
      lighting: { color: [1, 2, 3] },
    });
  });

  test("a cube map's faces lie where three's own CubeCamera sees them", async () => {
    // Each texel holds the direction in which it lies, plus 1.
    const side = 16;
    const rig = new THREE.CubeCamera(1, 2);
    rig.coordinateSystem = THREE.WebGLCoordinateSystem;
    rig.updateCoordinateSystem();
    const faces = rig.children.map((camera) => {
      const texels = Array.from({ length: side * side }, (_, i) => {
        const [x, y] = [i % side, Math.floor(i / side)].map((index) => (2 * index + 1) / side - 1);
        // three mirrors x in a cube that was loaded rather than rendered.
        const direction = new Vector3(x, y, 0)
          .unproject(camera)
          .normalize()
          .multiply(new Vector3(-1, 1, 1));
        return [...direction.addScalar(1), 1];
      });
      return new THREE.DataTexture(new Float32Array(texels.flat()), side, side);
    });
    const scene = Object.assign(sceneOf(), { environment: new THREE.CubeTexture(faces) });
    const { width, height, rgb } = (await flatten(scene)).environment.lighting.map;
    for (let pixel = 0; pixel < width * height; pixel++) {
      const [u, v] = [((pixel % width) + 0.5) / width, (Math.floor(pixel / width) + 0.5) / height];
      const expected = new Vector3().setFromSphericalCoords(1, Math.PI * v, Math.PI / 2 - 2 * Math.PI * (u - 0.5));
      expect(
        new Vector3()
          .fromArray(rgb, 3 * pixel)
          .subScalar(1)
          .distanceTo(expected),
      ).toBeLessThan(0.07);
    }
  });

  test('the studio turns to a model that faces away, and a floor plan with one open wall is seen from above', async () => {
    const wall = (width) => new Mesh(new THREE.PlaneGeometry(width, 1)).rotateY(Math.PI);
    const { camera, environment } = await flatten(wall(1));
    expect(camera.matrix[14]).toBeLessThan(0);
    expect(environment.lighting.rotation).toEqual(near([-1, 0, 0, 0, 1, 0, 0, 0, -1], 6));
    const plan = await flatten(new THREE.Group().add(wall(8), new Mesh(new THREE.BoxGeometry(8, 0.1, 8))));
    expect(plan.camera.matrix[9]).toBeGreaterThan(0.5);
  });

  test('the camera light gives a white wall half its strength, and the floor lies just under the model', async () => {
    const wall = box().translateZ(-4.5);
    wall.scale.set(99, 99, 1);
    const { lights } = await flatten({ scene: wall, cameras: [new THREE.PerspectiveCamera()] }, { cameraLight: 3 });
    expect(lights[0].candela[0] / 4 ** 2 / Math.PI).toBeCloseTo(1.5);

    const floor = trianglesOf(
      await flatten(new Mesh(new THREE.SphereGeometry(1, 64, 64)).rotateZ(1), { shadowFloor: true }),
    ).at(-1);
    expect(floor.material.shading).toBe('shadow-catcher');
    expect([floor.points[0].y, areaOf(floor).normalize().y]).toEqual(near([-1, 1], 2));
  });
});

test('another copy of three works, and its objects are left as they were', async () => {
  const other = await import('three/src/Three.js');
  expect(other.Mesh).not.toBe(Mesh);
  const build = (three) => {
    const map = new three.DataTexture(new Uint8Array([1, 2, 3, 4]), 1, 1);
    const mesh = new three.Mesh(
      new three.BoxGeometry(),
      new three.MeshPhysicalMaterial({ map, side: three.BackSide }),
    ).rotateY(1);
    const scene = new three.Scene().add(mesh, new three.SpotLight(), new three.PerspectiveCamera().translateZ(4));
    scene.animations = [
      new three.AnimationClip('', 1, [new three.NumberKeyframeTrack(`${mesh.uuid}.position[x]`, [0, 1], [0, 2])]),
    ];
    return scene;
  };
  const freeze = (value) => {
    if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value) || Object.isFrozen(value))
      return value;
    Object.values(Object.freeze(value)).forEach(freeze);
    return value;
  };
  expect(await flatten(freeze(build(other)), {}, { seconds: 0.5 })).toEqual(
    await flatten(build(THREE), {}, { seconds: 0.5 }),
  );
});
