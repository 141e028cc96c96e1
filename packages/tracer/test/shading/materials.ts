import type { FlatMaterial, Rgb, Vector } from '@rayfabric/scene';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { grey, randomNumbers } from '../support/scenes.js';
import { fitDirections, SIGNIFICANCE } from './chi-square.js';
import { expectNear, integrate, Scatter, shading, tilted } from './harness.js';

const { kernel, useMaterial, prepare, evaluate, sample } = shading;

const PLASTIC = { metallic: 0 };
const LAMBERT = { metallic: 0, specular: 0 };
const BLACK = { metallic: 0, baseColor: grey(0) };
const PANE = { metallic: 0, transmission: 1, roughness: 0 };
const GLASS = { ...PANE, thickness: 1 };

/** Every lobe, alone and together. All are white, so none may gain or lose light. */
const WHITE_MATERIALS: Record<string, Partial<FlatMaterial>> = {
  lambert: LAMBERT,
  'glossy metal': { roughness: 0.35 },
  'rough metal': { roughness: 1 },
  plastic: { ...PLASTIC, roughness: 0.5 },
  'rough plastic': { ...PLASTIC, roughness: 0.9 },
  'polished plastic': { ...PLASTIC, roughness: 0 },
  'half metal': { metallic: 0.5, roughness: 0.6 },
  'brushed metal': { roughness: 0.4, anisotropy: 0.7, anisotropyRotationRadians: 0.5 },
  'frosted pane': { ...PANE, roughness: 0.5 },
  'frosted glass': { ...GLASS, roughness: 0.6 },
  'ground diamond': { ...GLASS, roughness: 0.7, ior: 2.4 },
  'milky glass': { ...GLASS, roughness: 0.7, transmission: 0.5 },
  sheen: { ...LAMBERT, sheenColor: grey(1), sheenRoughness: 0.5 },
  'fine sheen': { ...LAMBERT, sheenColor: grey(1), sheenRoughness: 0.2 },
  clearcoat: { ...LAMBERT, clearcoat: 1, clearcoatRoughness: 0.4 },
  everything: {
    ...{ metallic: 0.3, roughness: 0.5, transmission: 0.5, clearcoat: 0.8, clearcoatRoughness: 0.4 },
    ...{ sheenColor: grey(0.5), sheenRoughness: 0.6 },
  },
};

const VIEWS = [tilted(0), tilted(50, 70), tilted(80, 200), tilted(150, 20), tilted(110)];

function albedo(wo: Vector): Vector {
  prepare(wo);
  return integrate((...u) => sample(...u)?.weight);
}

function fit(wo: Vector, distort = (pdf: number, _wi: Vector) => pdf) {
  const random = randomNumbers(7);
  prepare(wo);
  return fitDirections({
    sample() {
      const found = sample(random(), random(), random());
      return found && found.pdf > 0 ? found.direction : undefined;
    },
    pdf: (wi) => distort(evaluate(wi).pdf, wi),
  });
}

describe.each(Object.entries(WHITE_MATERIALS))('%s', (_name, material) => {
  test('samples follow its density', () => {
    useMaterial(material);
    for (const wo of VIEWS.slice(1, 4)) {
      const { pValue, worstBin } = fit(wo);
      expect(pValue, `towards ${wo}, ${worstBin}`).toBeGreaterThan(SIGNIFICANCE);
    }
  });

  test('vanishes in a white furnace', () => {
    useMaterial(material);
    for (const wo of VIEWS) expectNear(albedo(wo), grey(1), material.anisotropy ? 0.02 : 0.01);
  });
});

test('a metal keeps its energy however it is brushed', () => {
  for (const [roughness, anisotropy] of [
    [0, 1],
    [0.1, 0.5],
    [0.3, 0.9],
    [0.8, 0.3],
  ]) {
    useMaterial({ roughness, anisotropy });
    for (const wo of [...VIEWS, tilted(80, 90), tilted(70, 45)]) expectNear(albedo(wo), grey(1), 0.04);
  }
});

test('sheen keeps the energy of what it covers, however fine it is', () => {
  for (const sheenRoughness of [0, 0.11, 0.15, 0.3, 1]) {
    useMaterial({ ...LAMBERT, sheenColor: grey(1), sheenRoughness });
    for (const degrees of [0, 60, 80, 86, 89, 90]) expectNear(albedo(tilted(degrees)), grey(1), 0.04);
  }
});

describe('the chi-square test', () => {
  test.each([
    ['5% too high', (pdf: number) => pdf * 1.05],
    ['leaning by 10%', (pdf: number, [x]: Vector) => pdf * (1 + 0.1 * (x + 0.2))],
  ])('rejects a density that is %s', (_fault, distort) => {
    useMaterial({ roughness: 0.8 });
    expect(fit(tilted(30), distort).pValue).toBeLessThan(SIGNIFICANCE);
  });
});

describe("glTF's own values", () => {
  test.each([
    ['no specular', { ...BLACK, specular: 0 }, grey(0)],
    ['the default index', { ...BLACK, roughness: 0 }, grey(0.04)],
    ['an index of 2', { ...BLACK, roughness: 0, ior: 2 }, grey(1 / 9)],
    ['an index of 0', { ...BLACK, roughness: 0, ior: 0 }, grey(1)],
    ['a clear coat', { ...BLACK, roughness: 0, clearcoat: 1 }, grey(0.0784)],
    ['a specular colour', { ...BLACK, roughness: 0, specular: 0.5, specularColor: [1, 0.5, 50] }, [0.02, 0.01, 0.5]],
    ['a metal', { roughness: 0, baseColor: [0.9, 0.6, 0.2] }, [0.9, 0.6, 0.2]],
    ['no material', {}, grey(1)],
  ] as [string, Partial<FlatMaterial>, Rgb][])('hold head-on for %s', (_name, material, expected) => {
    useMaterial(material);
    expectNear(albedo(tilted(0)), expected, expected[0] === 1 ? 0.01 : 3e-4);
  });

  test("hold for a highlight's shape", () => {
    const alphaSquared = 0.5 ** 4;
    useMaterial({ ...BLACK, roughness: 0.5 });
    prepare(tilted(60));
    const [toViewer, toLight, toFacet, between] = [60, 40, 10, 50].map((degrees) => tilted(degrees)[2]);
    const distribution = alphaSquared / (Math.PI * (toFacet ** 2 * (alphaSquared - 1) + 1) ** 2);
    const stretched = (cosine: number) => Math.sqrt(alphaSquared + (1 - alphaSquared) * cosine ** 2);
    const visibility = 0.5 / (toViewer * stretched(toLight) + toLight * stretched(toViewer));
    const expected = (0.04 + 0.96 * (1 - between) ** 5) * distribution * visibility * toLight;
    expect(evaluate(tilted(-40)).value[0] / expected).toBeCloseTo(1, 1.5);
  });

  test('stretch a highlight along the tangent, turned anticlockwise', () => {
    useMaterial({ roughness: 0.2, anisotropy: 0.8, anisotropyRotationRadians: Math.PI / 6 });
    prepare(tilted(0));
    const at = (azimuth: number) => evaluate(tilted(30, azimuth)).value[0];
    expect(at(30)).toBeGreaterThan(100 * at(-30));
    expect(at(210)).toBeCloseTo(at(30), 3);
  });

  test('match a quarter-wave film, which cancels reflection, and a half-wave film, which keeps it', () => {
    const film = (nm: number) => {
      useMaterial({
        ...BLACK,
        roughness: 0,
        iridescence: 1,
        iridescenceIor: 1.5 ** 0.5,
        iridescenceThicknessNm: [0, nm],
      });
      return albedo(tilted(0))[1];
    };
    const quarterWave = 545 / 4 / 1.5 ** 0.5;
    expectNear([film(0), film(quarterWave), film(2 * quarterWave)], [0.04, 0, 0.04], 0.002);
  });
});

describe('glass', () => {
  const through = (wo: Vector, material = 1) => {
    prepare(wo, material);
    const found = sample(0.999, 0.5, 0.5);
    if (!found) throw new Error('the path ended');
    return found;
  };
  const backwards = ([x, y, z]: Vector): Vector => [-x, -y, -z];
  const absorbedOver = (distance: number) => {
    kernel.transmittance(distance);
    return shading.vector(0);
  };

  test("follows Snell's law both ways, and reflects totally past the critical angle", () => {
    useMaterial(GLASS);
    const inside = through(tilted(60)).direction;
    expectNear(inside, backwards(tilted((Math.asin(Math.sin(Math.PI / 3) / 1.5) * 180) / Math.PI)), 1e-5);
    expectNear(through(inside).direction, tilted(60), 1e-5);
    expectNear(through(tilted(135)).direction, tilted(-135), 1e-5);
  });

  test('takes on its base colour once, whether it is a pane or a solid', () => {
    const baseColor: Rgb = [0.8, 0.5, 0.2];
    useMaterial({ ...GLASS, baseColor, specular: 0 }, { ...PANE, baseColor, specular: 0 });
    const [entering, leaving] = [through(tilted(0)).weight, through(tilted(180)).weight];
    expectNear(
      entering.map((channel, index) => channel * leaving[index]),
      baseColor,
      1e-5,
    );
    expectNear(through(tilted(0), 2).weight, baseColor, 1e-5);
  });

  test('absorbs only between entering and leaving, even where volumes overlap', () => {
    const tinted = (attenuationColor: Rgb) => ({ ...GLASS, attenuationColor, attenuationDistance: 2 });
    useMaterial(tinted([0.5, 1, 0]), tinted(grey(0.1)));
    through(tilted(0), 1);
    expectNear(absorbedOver(4), [0.25, 1, 0], 1e-5);
    through(tilted(0), 2);
    through(tilted(180), 1);
    expectNear(absorbedOver(2), grey(0.1), 1e-5);
    through(tilted(180), 2);
    expectNear(absorbedOver(2), grey(1), 0);
  });

  test('bends blue more than red, by the Abbe number, and stays white overall', () => {
    useMaterial({ ...GLASS, specular: 0, dispersion: 1 });
    const indexAt = (nm: number) => {
      kernel.startPath((nm - 430) / 240);
      return Math.sin(Math.PI / 3) / -through(tilted(60)).direction[0];
    };
    expect(indexAt(587.6)).toBeCloseTo(1.5, 4);
    expect(0.5 / (indexAt(486.1) - indexAt(656.3))).toBeCloseTo(20, 1);
    const inAndOut = integrate((hue) => {
      kernel.startPath(hue);
      const [entering, leaving] = [through(tilted(0)).weight, through(tilted(180)).weight];
      return [entering[0] * leaving[0], entering[1] * leaving[1], entering[2] * leaving[2]];
    }, 600);
    expectNear(inAndOut, grey(1), 1e-3);
  });

  test('as a pane, gives shadow rays what it gives paths', () => {
    useMaterial({ ...PANE, transmission: 0.7, baseColor: [0.9, 0.5, 0.1], clearcoat: 1 });
    prepare(tilted(70));
    const straight = integrate((...u) => {
      const found = sample(...u);
      return found?.event === Scatter.straight ? found.weight : undefined;
    });
    kernel.seeThrough(1, ...backwards(tilted(70)));
    expect(straight[0]).toBeGreaterThan(0.3);
    expectNear(shading.vector(0), straight, 1e-3);
  });
});

describe('a shading normal that leans', () => {
  test.each(['glossy metal', 'polished plastic', 'clearcoat'])('leaves no dark rim on %s', (name) => {
    useMaterial(WHITE_MATERIALS[name]);
    kernel.setNormal(...tilted(-30));
    for (const degrees of [40, 60, 75, 89]) expectNear(albedo(tilted(degrees)), grey(1), 0.015);
  });

  test('never mirrors the view into the surface', () => {
    useMaterial({ roughness: 0 });
    for (let lean = -85; lean <= 85; lean += 10) {
      kernel.setNormal(...tilted(lean, 15));
      for (let view = 0; view < 90; view += 11) {
        prepare(tilted(view));
        expect(sample(0.5, 0.5, 0.5)?.direction[2]).toBeGreaterThan(0);
      }
    }
  });

  test('keeps samples and density together', () => {
    useMaterial(WHITE_MATERIALS.everything);
    kernel.setNormal(...tilted(-30));
    expect(fit(tilted(70)).pValue).toBeGreaterThan(SIGNIFICANCE);
  });
});

test('any material, however wrong its factors, gives finite light and no more than it receives', () => {
  const factor = fc.oneof(fc.constantFrom(0, 1, 0.03, -1, 2, Number.NaN), fc.double({ min: 0, max: 1, noNaN: true }));
  const color = fc.tuple(factor, factor, factor);
  const material = fc.record({
    ...{ baseColor: color, specularColor: color, sheenColor: color, metallic: factor, roughness: factor },
    ...{ specular: factor, transmission: factor, thickness: factor, clearcoat: factor, clearcoatRoughness: factor },
    ...{ sheenRoughness: factor, iridescence: factor, anisotropy: factor, ior: fc.constantFrom(0, 1, 1.005, 1.5, 3) },
  });
  const angle = fc.oneof(fc.constantFrom(0, 90, 180), fc.integer({ min: 0, max: 180 }));
  const property = fc.property(material, angle, fc.integer({ min: -80, max: 80 }), (factors, view, lean) => {
    useMaterial(factors);
    kernel.setNormal(...tilted(lean));
    for (const channel of albedo(tilted(view))) {
      expect(channel).toBeGreaterThanOrEqual(0);
      expect(channel).toBeLessThan(1.04);
    }
    for (const wi of VIEWS) expect([...evaluate(wi).value, evaluate(wi).pdf].every(Number.isFinite)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 120 });
});
