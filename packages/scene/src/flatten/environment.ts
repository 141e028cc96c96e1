import { type Color, Euler, MathUtils, Matrix3, Matrix4, type Scene, type Texture, Vector3 } from 'three';
import { rgbOf } from '../color.js';
import { messageOf } from '../errors.js';
import type { Rgb } from '../flat-material.js';
import type { EnvironmentMap, FlatEnvironment, FlatSky } from '../flat-scene.js';
import type { LightingOptions, WarningListener } from '../options.js';
import { FrameCache } from './frame-cache.js';
import type { Dome } from './lights.js';
import { is } from './objects.js';
import { paintSky } from './sky-map.js';
import { environmentMapOf } from './texture-sky.js';

const WHITE: Rgb = [1, 1, 1];
/** Tall, so that filtering blurs a hemisphere light's horizon by under two degrees. */
const DOME_MAP = { width: 128, height: 128 };

/** Works out the light from infinity, and what the camera sees there. */
export class Environments {
  private readonly maps = new FrameCache<Promise<EnvironmentMap | undefined>>();
  private readonly sums = new FrameCache<EnvironmentMap>();

  constructor(
    private readonly options: LightingOptions,
    private readonly warn: WarningListener,
  ) {}

  /** `defaultSky` is asked only if neither the options nor the scene give an environment. */
  async flatten(scene: Partial<Scene>, domes: readonly Dome[], defaultSky: () => FlatSky): Promise<FlatEnvironment> {
    const { environment: given, environmentStrength = 1, environmentRotationDegrees = 0 } = this.options;
    const [own, ownBackground] = await Promise.all([
      !given && this.skyOf(scene.environment, scene.environmentIntensity, scene.environmentRotation),
      !given && this.skyOf(scene.background, scene.backgroundIntensity, scene.backgroundRotation),
    ]);
    const turn = (sky: FlatSky): FlatSky => turned(sky, MathUtils.degToRad(environmentRotationDegrees));
    const chosen = given || own || defaultSky();
    const sky = turn({ ...chosen, color: scaled(chosen.color, environmentStrength) });
    // Ambient and hemisphere lights are not seen in three, so they are not seen here.
    const background = ownBackground ? turn(ownBackground) : domes.length > 0 && sky;
    const lighting = this.withDomes(sky, domes);
    this.maps.endFrame();
    this.sums.endFrame();
    return background ? { lighting, background } : { lighting };
  }

  private async skyOf(
    source: Texture | Color | null | undefined,
    intensity = 1,
    rotation = new Euler(),
  ): Promise<FlatSky | undefined> {
    if (!source) return undefined;
    if (is<Color>(source, 'isColor')) return { color: rgbOf(source) };
    const map = await this.maps.get(source, [source.source.version, source.flipY], () =>
      environmentMapOf(source).catch((error) => {
        this.warn(`the scene's environment or background is left out: ${messageOf(error)}`);
        return undefined;
      }),
    );
    const mapToWorld = new Matrix3().setFromMatrix4(new Matrix4().makeRotationFromEuler(rotation));
    return map && { color: scaled(WHITE, intensity), map, rotation: mapToWorld.transpose().elements.map(Math.fround) };
  }

  private withDomes(sky: FlatSky, domes: readonly Dome[]): FlatSky {
    const { color, map, rotation } = sky;
    if (domes.length === 0) return sky;
    if (!map && domes.every(({ above, below }) => String(above) === String(below))) {
      return { color: domes.reduce<Rgb>(([r, g, b], { above }) => [r + above[0], g + above[1], b + above[2]], color) };
    }
    const inputs = [JSON.stringify([color, rotation, domes])];
    return { color: WHITE, rotation, map: this.sums.get(map ?? this, inputs, () => addDomes(sky, domes)) };
  }
}

/** The sky turned about +y. */
export function turned(sky: FlatSky, radians: number): FlatSky {
  if (!sky.map || radians === 0) return sky;
  const back = new Matrix3().setFromMatrix4(new Matrix4().makeRotationY(-radians));
  return { ...sky, rotation: worldToMap(sky).multiply(back).elements.map(Math.fround) };
}

function worldToMap({ rotation }: FlatSky): Matrix3 {
  return rotation ? new Matrix3().fromArray(rotation) : new Matrix3();
}

function scaled([r, g, b]: Rgb, scale: number): Rgb {
  return rgbOf({ r, g, b }, scale);
}

function addDomes(sky: FlatSky, domes: readonly Dome[]): EnvironmentMap {
  const { width, height } = sky.map ?? DOME_MAP;
  const ups = domes.map(({ up }) => new Vector3(...up).applyMatrix3(worldToMap(sky)));
  // A small map is enlarged to have room for a horizon.
  const zoom = Math.ceil(DOME_MAP.height / height);
  return paintSky(width * zoom, height * zoom, (direction, rgb, offset) => {
    const [row, column] = [Math.floor(offset / 3 / (width * zoom)), (offset / 3) % (width * zoom)];
    const source = 3 * (Math.floor(row / zoom) * width + Math.floor(column / zoom));
    for (let channel = 0; channel < 3; channel++) {
      let radiance = sky.color[channel] * (sky.map?.rgb[source + channel] ?? 1);
      for (let i = 0; i < domes.length; i++)
        radiance += (ups[i].dot(direction) > 0 ? domes[i].above : domes[i].below)[channel];
      rgb[offset + channel] = radiance;
    }
  });
}
