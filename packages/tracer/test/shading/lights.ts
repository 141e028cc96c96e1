import type { EnvironmentMap, FlatLight, FlatScene, FlatSky, Vector } from '@rayfabric/scene';
import { Matrix3, Matrix4, Ray, Triangle, Vector3 } from 'three';
import { describe, expect, test } from 'vitest';
import { cube, grey, lambert, overhead, place, randomNumbers, sceneOf, square, type Thing } from '../support/scenes.js';
import { chiSquare, fitDirections, SIGNIFICANCE } from './chi-square.js';
import { expectNear, integrate, shading, textureOf, tilted } from './harness.js';

const { kernel, useLights, sampleLight, sky } = shading;

const ORIGIN: Vector = [0, 0, 0];
const UP: Vector = [0, 0, 1];
const ANY_SIDE: Vector = [0, 0, 0];
const FACING_DOWN: Vector = [Math.PI, 0, 0];

const dot = (a: Vector, b: Vector) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const glowing = (radiance: number, rest = {}) => lambert(0, { emissive: grey(radiance), doubleSided: false, ...rest });
const lit = (things: Thing[], lights: FlatLight[] = [], lighting: FlatSky = { color: grey(0) }): FlatScene => ({
  ...sceneOf(things, overhead(), { lights }),
  environment: { lighting },
});

/** By light sampling alone. */
function irradiance(position = ORIGIN, normal = UP, samples = 20_000): number {
  kernel.setReceiver(...position, ...normal);
  return integrate((...u) => {
    const light = sampleLight(...u);
    return light && grey((light.radiance[0] * Math.max(0, dot(light.direction, normal))) / light.pdf);
  }, samples)[0];
}

function expectRatio(actual: number, expected: number, tolerance = 0.005): void {
  expectNear([actual / expected], [1], tolerance);
}

/** Under the centre of a square of unit radiance. */
function underSquare(side: number, height: number): number {
  const slope = side / 2 / Math.hypot(side / 2, height);
  return 4 * slope * Math.atan(slope);
}

function mapOf(width: number, radiance: (x: number, y: number) => number): EnvironmentMap {
  const rgb = Float32Array.from({ length: (3 * width * width) / 2 }, (_, i) => {
    const texel = Math.floor(i / 3);
    return radiance(texel % width, Math.floor(texel / width));
  });
  return { width, height: width / 2, rgb };
}

describe('punctual lights', () => {
  const bulb = { position: [0, 0, 2], candela: grey(8), range: Infinity, decay: 2 } as const;
  const cone = { kind: 'spot', direction: [0, 0, -1], innerConeRadians: 0.3, outerConeRadians: 0.6 } as const;

  test.each([
    ['a point falls off as the square', { kind: 'point', ...bulb }, 2],
    ['or as its own decay says', { kind: 'point', ...bulb, decay: 0.5 }, 8 / Math.SQRT2],
    ['and fades towards its range', { kind: 'point', ...bulb, range: 4 }, 2 * (1 - 0.5 ** 4)],
    ['a spot is as bright as a point on its axis', { ...cone, ...bulb }, 2],
    ['a directional light follows the cosine', { kind: 'directional', direction: tilted(120), lux: grey(3) }, 1.5],
  ] as [string, FlatLight, number][])('%s', (_name, light, expected) => {
    useLights(lit([], [light]));
    expectRatio(irradiance(ORIGIN, UP, 4), expected, 1e-5);
  });

  test('one that points nowhere spoils no other', () => {
    const lights: FlatLight[] = [
      { kind: 'point', ...bulb },
      { ...cone, ...bulb, direction: ORIGIN },
    ];
    useLights(lit([], lights));
    expectRatio(irradiance(ORIGIN, UP, 4), 2, 1e-5);
  });

  test('a spot fades between its cones as glTF says', () => {
    useLights(lit([], [{ ...cone, ...bulb }]));
    const at = (angle: number) => irradiance([2 * Math.tan(angle), 0, 0], UP, 4) / (2 * Math.cos(angle) ** 3);
    const ramp = (Math.cos(0.45) - Math.cos(0.6)) / (Math.cos(0.3) - Math.cos(0.6));
    expectNear([at(0.29), at(0.45), at(0.61)], [1, ramp ** 2, 0], 1e-4);
  });

  test.each([5, 300])('%i of them add up', (count) => {
    const random = randomNumbers(count);
    const lights = Array.from({ length: count }, (_, index): FlatLight => {
      const at = {
        ...bulb,
        position: [8 * random() - 4, 8 * random() - 4, 4 * random() - 1],
        candela: grey(random()),
      } as const;
      return index % 2 ? { kind: 'point', ...at } : { ...cone, ...at, outerConeRadians: 1.3 };
    });
    const oneByOne = lights.map((light) => {
      useLights(lit([], [light]));
      return irradiance(ORIGIN, UP, 1);
    });
    useLights(lit([], lights));
    expectRatio(
      irradiance(),
      oneByOne.reduce((sum, each) => sum + each),
    );
  });
});

describe('area lights', () => {
  test.each([0.001, 0.5, 30, 3000])('a glowing square %f above gives the closed form', (height) => {
    useLights(lit([{ mesh: square(2), material: glowing(3), at: place([0, 0, height], FACING_DOWN) }]));
    expectRatio(irradiance(), 3 * underSquare(2, height));
  });

  test('a rectangle light shines one way, wherever the scene is centred', () => {
    const rectangle = {
      kind: 'rectangle',
      center: [1e9, 0, 1],
      halfU: [0, 1, 0],
      halfV: [1, 0, 0],
      nits: grey(3),
    } as const;
    useLights(lit([], [rectangle]), [1e9, 0, 0]);
    expectRatio(irradiance(), 3 * underSquare(2, 1));
    expect(irradiance([0, 0, 2], [0, 0, -1], 100)).toBe(0);
  });

  test('a mirrored copy still shines from its front, and only a double-sided one from its back', () => {
    const at = place([0, 0, 1], FACING_DOWN, [-1, 1, 1]);
    useLights(lit([{ mesh: square(2), material: glowing(1), at }]));
    expectRatio(irradiance(), underSquare(2, 1));
    expect(irradiance([0, 0, 2], [0, 0, -1], 100)).toBe(0);
    useLights(lit([{ mesh: square(2), material: glowing(1, { doubleSided: true }), at }]));
    expectRatio(irradiance([0, 0, 2], [0, 0, -1]), underSquare(2, 1));
  });

  test('a closed box lights its own inside', () => {
    useLights(lit([{ mesh: cube(2, 3), material: glowing(1, { doubleSided: true }) }]));
    expectRatio(irradiance([0.3, -0.5, 0.8], tilted(50), 100_000), Math.PI, 0.01);
  });

  test('texture and alpha dim the light, and no sample is spent on a dark triangle', () => {
    const emissive = textureOf(
      [
        [
          [0, 0, 0, 255],
          [255, 255, 255, 255],
        ],
      ],
      { filter: 'nearest' },
    );
    const material = glowing(1, { textures: { emissive }, alphaMode: 'blend', alpha: 0.5 });
    useLights(lit([{ mesh: square(2, 4), material, at: place([0, 0, 1], FACING_DOWN) }]));
    expectRatio(irradiance(), underSquare(2, 1) / 4);
    expectNear(
      integrate((...u) => sampleLight(...u)?.radiance, 500),
      grey(0.5),
      1e-5,
    );
  });

  describe('in a tree', () => {
    const random = randomNumbers(3);
    const around = (reach: number): Vector => [
      reach * (random() - 0.5),
      reach * (random() - 0.5),
      reach * (random() - 0.5),
    ];
    const mesh = { positions: Float32Array.of(0, 0, 0, 1, 0, 0, 0.3, 1, 0), indices: Uint32Array.of(0, 1, 2), uvs: [] };
    const placed = Array.from({ length: 60 }, () => place(around(8), around(6), 0.1 + 1.5 * random()));
    const things = placed.map((at, index) => ({
      mesh,
      at,
      material: glowing(1 + index, { doubleSided: index % 2 > 0 }),
    }));
    const corner = (at: Matrix4, index: number) => new Vector3().fromArray(mesh.positions, 3 * index).applyMatrix4(at);
    const triangles = placed.map((at) => new Triangle(corner(at, 0), corner(at, 1), corner(at, 2)));
    /** A triangle has three bins: the points nearest each corner. */
    const binOf = (emitter: number, weights: number[]) => 3 * emitter + weights.indexOf(Math.max(...weights));

    function chancesOfBins(distort: number): Float64Array {
      const chances = new Float64Array(3 * triangles.length);
      const points = 1597;
      for (const [emitter, triangle] of triangles.entries()) {
        const normal = triangle.getNormal(new Vector3());
        for (let i = 0; i < points; i++) {
          const [root, v] = [Math.sqrt((i + 0.5) / points), (((i * 987) % points) + 0.5) / points];
          const weights = [1 - root, root * (1 - v), root * v];
          const point = new Vector3(weights[1] + 0.3 * weights[2], weights[2], 0).applyMatrix4(placed[emitter]);
          const solidAngle = (triangle.getArea() * Math.abs(point.dot(normal))) / point.length() ** 3 / points;
          const facing = emitter % 2 > 0 || point.dot(normal) < 0;
          const density = facing ? kernel.emitterDensity(emitter, point.x, point.y, point.z) : 0;
          chances[binOf(emitter, weights)] += density * solidAngle * point.length() ** distort;
        }
      }
      return chances;
    }

    function fit(normal: Vector, distort = 0, factors?: number[]) {
      const sun: FlatLight = { kind: 'directional', direction: [0, 0, -1], lux: grey(1) };
      useLights(lit(things, [sun], { color: grey(1), map: mapOf(8, (x) => x) }));
      kernel.setReceiver(...ORIGIN, ...normal);
      if (factors) kernel.guideLights(...factors);
      const counts = new Float64Array(3 * triangles.length);
      const samples = 60_000;
      for (let i = 0; i < samples; i++) {
        const light = sampleLight(random(), random(), random());
        if (!light || light.distance === Infinity) continue;
        const emitter = light.radiance[0] - 1;
        const point = new Ray(new Vector3(), new Vector3(...light.direction)).at(light.distance, new Vector3());
        counts[binOf(emitter, triangles[emitter].getBarycoord(point, new Vector3())?.toArray() ?? [])]++;
        if (i < 200) expectRatio(light.pdf, kernel.emitterDensity(emitter, point.x, point.y, point.z), 1e-3);
      }
      return chiSquare(counts, chancesOfBins(distort), samples);
    }

    test.each([[UP], [ANY_SIDE]])('samples follow their density, with normal %j', (normal) => {
      const { pValue, worstBin } = fit(normal);
      expect(pValue, worstBin).toBeGreaterThan(SIGNIFICANCE);
    });

    test('so they do when a guide weighs the lights', () => {
      const { pValue, worstBin } = fit(UP, 0, [0.1, 1, 3, 0.4]);
      expect(pValue, worstBin).toBeGreaterThan(SIGNIFICANCE);
    });

    test('a wrong density is rejected', () => {
      expect(fit(UP, 0.1).pValue).toBeLessThan(SIGNIFICANCE);
    });

    test('no light is missed', () => {
      const oneByOne = things.map((thing) => {
        useLights(lit([thing]));
        return irradiance(ORIGIN, UP, 1000);
      });
      useLights(lit(things));
      expectRatio(
        irradiance(ORIGIN, UP, 60_000),
        oneByOne.reduce((sum, each) => sum + each),
        0.01,
      );
    });
  });
});

describe('the sky', () => {
  /** Puts the map's pole on +z and its azimuth on the test's, so that the test's bins line up with the kernel's. */
  const POLE_ON_Z = [1, 0, 0, 0, 0, 1, 0, 1, 0];
  const clouds = mapOf(64, (x, y) => 1 + Math.sin(x) * Math.cos(y / 3) + (x > 50 && y < 9 ? 6 : 0));
  const sunny = mapOf(1024, (x, y) => (x === 301 && y === 131 ? 1e5 : 0.2));

  function fit(map: EnvironmentMap, normal: Vector, options: Parameters<typeof fitDirections>[1], distort = 0) {
    const random = randomNumbers(5);
    useLights(lit([], [], { color: grey(1), map, rotation: POLE_ON_Z }));
    kernel.setReceiver(...ORIGIN, ...normal);
    const sample = () => sampleLight(random(), random(), random())?.direction;
    return fitDirections({ sample, pdf: (wi) => sky(wi).pdf * (1 + distort * wi[1]) }, options);
  }

  test.each([[UP], [tilted(120, 40)], [ANY_SIDE]])('samples follow their density, with normal %j', (normal) => {
    const { pValue, worstBin } = fit(clouds, normal, { points: 16 });
    expect(pValue, worstBin).toBeGreaterThan(SIGNIFICANCE);
  });

  test('so do those within the sun', () => {
    const { pValue, worstBin } = fit(sunny, UP, {
      points: 4,
      window: { polar: 64 / 256, azimuth: 74 / 256, size: 1 / 64 },
    });
    expect(pValue, worstBin).toBeGreaterThan(SIGNIFICANCE);
  });

  test('a wrong density is rejected', () => {
    expect(fit(clouds, UP, { points: 16 }, 0.2).pValue).toBeLessThan(SIGNIFICANCE);
  });

  test('a white map gives π on any surface, with few samples below its horizon', () => {
    useLights(lit([], [], { color: grey(2), map: mapOf(16, () => 0.5) }));
    for (const normal of [UP, tilted(100, 10), tilted(135, 250), tilted(90, 90)]) {
      expectRatio(irradiance(ORIGIN, normal), Math.PI);
      const below = integrate((...u) => grey(Number(dot(sampleLight(...u)?.direction ?? UP, normal) < 0)));
      expect(below[0]).toBeLessThan(0.06);
    }
  });

  test('an even colour takes no light samples, so what the BSDF finds of it counts in full', () => {
    useLights(lit([], [], { color: grey(1) }));
    kernel.setReceiver(...ORIGIN, ...UP);
    expect(sampleLight(0.5, 0.5, 0.5)).toBeUndefined();
    expect(sky(UP)).toMatchObject({ radiance: grey(1), pdf: 0 });
  });

  test('a sun of one texel gives its irradiance with little noise', () => {
    useLights(lit([], [], { color: grey(1), map: sunny, rotation: POLE_ON_Z }));
    const polar = (Math.PI * 131.5) / 512;
    const expected = 0.2 * Math.PI + 1e5 * (Math.PI / 512) ** 2 * Math.sin(polar) * Math.cos(polar);
    expectRatio(irradiance(ORIGIN, UP, 4000), expected, 0.01);
  });

  test("lies as in three.js, turns by its rotation, and gives way to a background for the camera's rays", () => {
    const map = mapOf(8, (x, y) => x + 10 * y);
    const environment = { lighting: { color: grey(1), map }, background: { color: grey(0.25) } };
    useLights({ ...lit([]), environment });
    expectNear(
      [sky([1, 0, 0]).radiance[0], sky([0, 0, 1]).radiance[0], sky([0, 1, 0]).radiance[0]],
      [18.5, 20.5, 3.5],
      1e-4,
    );
    expectNear(sky(UP).background, grey(0.25), 0);

    const rotation = new Matrix3().setFromMatrix4(new Matrix4().makeRotationY(Math.PI / 2)).elements;
    useLights(lit([], [], { color: grey(1), map, rotation }));
    kernel.setReceiver(...ORIGIN, ...UP);
    expect(sky([0, 0, 1]).background[0]).toBeCloseTo(18.5, 4);
    const light = sampleLight(0.5, 0.3, 0.6);
    const found = sky(light?.direction ?? UP);
    expectNear([found.radiance[0], found.pdf], [light?.radiance[0] ?? 0, light?.pdf ?? 0], 1e-3);
  });

  test('a black map, like no light at all, brings nothing', () => {
    for (const lighting of [{ color: grey(1), map: mapOf(4, () => 0) }, { color: grey(0) }]) {
      useLights(lit([], [], lighting));
      expect(irradiance(ORIGIN, UP, 50)).toBe(0);
    }
  });
});
