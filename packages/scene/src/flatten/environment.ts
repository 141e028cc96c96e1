import {
  type Color,
  Euler,
  MathUtils,
  Matrix3,
  Matrix4,
  type Object3D,
  type Scene,
  type Texture,
  Vector3,
} from 'three';
import { type UpAxis, uprightToScene } from '../camera/up-axis.js';
import { rgbOf } from '../color.js';
import { isPastLimit, messageOf } from '../errors.js';
import type { Rgb } from '../flat-material.js';
import type { EnvironmentMap, FlatEnvironment, FlatSky } from '../flat-scene.js';
import type { FlattenOptions, WarningListener } from '../options.js';
import { backdropOf, isBackdrop, uvTransformOf } from './backdrop.js';
import { atmosphereOf, daylightOf } from './daylight.js';
import { FrameCache } from './frame-cache.js';
import type { AmbientSky } from './lights.js';
import { is } from './objects.js';
import { panoramaOf } from './panorama.js';
import { paintSky } from './sky-map.js';
import { environmentMapOf } from './texture-sky.js';

const WHITE: Rgb = [1, 1, 1];
/** In three a `Sky` lights nothing, and the scene's own lights are set to suit. So here it only fills their shadows. */
const MAX_SKY_FILL = 0.4;
/** Tall, so that filtering blurs a hemisphere light's horizon by under two degrees. */
const AMBIENT_MAP = { width: 128, height: 128 };

/** Works out the light from infinity, and what the camera sees there. */
export class Environments {
  private readonly maps = new FrameCache<Promise<EnvironmentMap>>();
  private readonly daylights = new FrameCache<FlatEnvironment>();
  private readonly sums = new FrameCache<EnvironmentMap>();

  constructor(private readonly warn: WarningListener) {}

  /** The skies that the options or else the scene give. It has taken all it needs from the scene when it returns. */
  async read(
    scene: Partial<Scene>,
    sky: Object3D | undefined,
    { environment, up }: FlattenOptions,
  ): Promise<Partial<FlatEnvironment>> {
    if (environment) return { lighting: standing(await environment, up) };
    if (scene.backgroundBlurriness) this.warn('backgroundBlurriness is not supported: the background is drawn sharp');
    const isFlat = scene.background !== scene.environment;
    const skies = [
      this.skyOf(scene.environment, scene.environmentIntensity, scene.environmentRotation),
      this.skyOf(scene.background, scene.backgroundIntensity, scene.backgroundRotation, isFlat),
    ];
    const daylight = sky && this.daylightOf(sky);
    this.maps.endFrame();
    this.daylights.endFrame();
    const [lighting, background] = await Promise.all(skies);
    // A `Sky` is a mesh, and so stands in front of any background.
    return { lighting: lighting ?? daylight?.lighting, background: daylight?.background ?? background };
  }

  /** With the options' strength and rotation, and the scene's ambient lights. */
  complete(
    { lighting: chosen, background: ownBackground }: FlatEnvironment,
    ambient: readonly AmbientSky[],
    { environmentStrength = 1, environmentRotationDegrees = 0, up }: FlattenOptions,
  ): FlatEnvironment {
    const turn = (sky: FlatSky): FlatSky => turned(sky, MathUtils.degToRad(environmentRotationDegrees), up);
    const sky = turn({ ...chosen, color: scaled(chosen.color, environmentStrength) });
    // Ambient and hemisphere lights are not seen in three, so they are not seen here.
    const background = ownBackground ? turn(ownBackground) : ambient.length > 0 && sky;
    const lighting = this.withAmbient(sky, ambient);
    this.sums.endFrame();
    return background ? { lighting, background } : { lighting };
  }

  private async skyOf(
    source: Texture | Color | Object3D | null | undefined,
    intensity = 1,
    rotation = new Euler(),
    mayBeFlat = false,
  ): Promise<FlatSky | undefined> {
    if (!source) return undefined;
    if (is<Color>(source, 'isColor')) return { color: rgbOf(source) };
    const mapToWorld = new Matrix3().setFromMatrix4(new Matrix4().makeRotationFromEuler(rotation));
    const isFlat = mayBeFlat && is<Texture>(source, 'isTexture') && isBackdrop(source);
    const map = await this.mapOf(source, isFlat).catch((error) => {
      if (isPastLimit(error)) throw error;
      this.warn(`the scene's environment or background is left out: ${messageOf(error)}`);
      return undefined;
    });
    const color = scaled(WHITE, intensity);
    if (isFlat) return map && { color, map, isBackdrop: true };
    return map && { color, map, rotation: mapToWorld.transpose().elements.map(Math.fround) };
  }

  private async mapOf(source: Texture | Object3D, isFlat: boolean): Promise<EnvironmentMap> {
    if (is<Object3D>(source, 'isObject3D')) return this.maps.get(source, [], async () => panoramaOf(source, this.warn));
    if (!source.isTexture) throw new Error('it is neither a texture, a colour nor a scene');
    const inputs = [source.source.version, source.flipY, isFlat && String(uvTransformOf(source).elements)];
    return this.maps.get(source, inputs, () => (isFlat ? backdropOf(source) : environmentMapOf(source)));
  }

  private daylightOf(sky: Object3D): FlatEnvironment {
    const air = atmosphereOf(sky);
    return this.daylights.get(sky, [JSON.stringify(air)], () => {
      const { lighting, background } = daylightOf(air);
      const mean = lighting.rgb.reduce((sum, level) => sum + level, 0) / lighting.rgb.length;
      const color = scaled(WHITE, Math.fround(Math.min(1, MAX_SKY_FILL / mean)));
      return { lighting: { color, map: lighting }, background: { color: WHITE, map: background } };
    });
  }

  private withAmbient(sky: FlatSky, ambient: readonly AmbientSky[]): FlatSky {
    const { color, map, rotation } = sky;
    if (ambient.length === 0) return sky;
    if (!map && ambient.every(({ above, below }) => String(above) === String(below))) {
      return {
        color: ambient.reduce<Rgb>(([r, g, b], { above }) => [r + above[0], g + above[1], b + above[2]], color),
      };
    }
    const inputs = [JSON.stringify([color, rotation, ambient])];
    return { color: WHITE, rotation, map: this.sums.get(map ?? this, inputs, () => addAmbient(sky, ambient)) };
  }
}

/** The sky turned about the scene's vertical. */
export function turned(sky: FlatSky, radians: number, up: UpAxis | undefined): FlatSky {
  if (radians === 0) return sky;
  return rotated(sky, up === 'z' ? new Matrix4().makeRotationZ(-radians) : new Matrix4().makeRotationY(-radians));
}

/** A sky whose top is +y, with its top moved to the scene's vertical. */
export function standing(sky: FlatSky, up: UpAxis | undefined): FlatSky {
  return up === 'z' ? rotated(sky, uprightToScene(up).transpose()) : sky;
}

function rotated(sky: FlatSky, back: Matrix4): FlatSky {
  if (!sky.map) return sky;
  return { ...sky, rotation: worldToMap(sky).multiply(new Matrix3().setFromMatrix4(back)).elements.map(Math.fround) };
}

function worldToMap({ rotation }: FlatSky): Matrix3 {
  return rotation ? new Matrix3().fromArray(rotation) : new Matrix3();
}

function scaled([r, g, b]: Rgb, scale: number): Rgb {
  return rgbOf({ r, g, b }, scale);
}

function addAmbient(sky: FlatSky, ambient: readonly AmbientSky[]): EnvironmentMap {
  const { width, height } = sky.map ?? AMBIENT_MAP;
  const ups = ambient.map(({ up }) => new Vector3(...up).applyMatrix3(worldToMap(sky)));
  // A small map is enlarged to have room for a horizon.
  const zoom = Math.ceil(AMBIENT_MAP.height / height);
  return paintSky(width * zoom, height * zoom, (direction, rgb, offset) => {
    const [row, column] = [Math.floor(offset / 3 / (width * zoom)), (offset / 3) % (width * zoom)];
    const source = 3 * (Math.floor(row / zoom) * width + Math.floor(column / zoom));
    for (let channel = 0; channel < 3; channel++) {
      let radiance = sky.color[channel] * (sky.map?.rgb[source + channel] ?? 1);
      for (let i = 0; i < ambient.length; i++)
        radiance += (ups[i].dot(direction) > 0 ? ambient[i].above : ambient[i].below)[channel];
      rgb[offset + channel] = radiance;
    }
  });
}
