import { existsSync } from 'node:fs';
import {
  ClampToEdgeWrapping,
  Color,
  DoubleSide,
  MeshPhysicalMaterial,
  RepeatWrapping,
  SRGBColorSpace,
  Texture,
} from 'three';
import { messageOf, SceneError } from '../../errors.js';
import { roughnessOfShininess } from '../../flatten/materials.js';
import { memo } from '../../flatten/objects.js';
import { EncodedImage } from '../../image/encoded-image.js';
import type { WarningListener } from '../../options.js';
import { locate, readInput, readReference } from '../files.js';
import { numbersOf, type Statement, statementsOf } from '../statements.js';
import { isFromBlender, restateAsPbr } from './blender-mtl.js';

interface Definition {
  path: string;
  statements: Map<string, Statement>;
  isBlenders: boolean;
}

const MIRROR_MODELS = [3, 5, 8];
const GLASS_MODELS = [4, 6, 7, 9];
const UNDRAWN_MAPS = ['map_ns', 'map_refl', 'refl', 'disp', 'decal'];
/** A map's option, such as `-s 2 2` or `-clamp on`. What follows the options is the file's name, spaces and all. */
const MAP_OPTION = /^-(\w+)((?:\s+(?:[-+]?[\d.]+(?:e[-+]?\d+)?|on|off|[rgbmlz])(?=\s))+)\s+/i;

/** Reads an OBJ's material libraries, and gives a function that makes a material by name. */
export function readLibraries(
  objPath: string,
  lines: readonly string[],
  warn: WarningListener,
): (name: string) => MeshPhysicalMaterial | undefined {
  const definitions = new Map<string, Definition>();
  let isComplete = true;
  for (const line of new Set(lines)) {
    try {
      // The line is either one name with spaces in it or several names.
      const whole = locate(objPath, line.replace(/^"(.*)"$/, '$1'));
      const paths = existsSync(whole) ? [whole] : line.split(/(?<=\.mtl)\s+/i).map((name) => locate(objPath, name));
      for (const path of paths) readDefinitions(path, definitions);
    } catch (error) {
      if (!(error instanceof SceneError)) throw error;
      isComplete = false;
      warn(`materials are left out: ${messageOf(error)}`);
    }
  }
  const images = new Map<string, EncodedImage>();
  return (name) => {
    const definition = definitions.get(name);
    if (!definition && name && isComplete) warn(`${objPath}: material "${name}" is not defined, and is drawn grey`);
    return definition && Object.assign(materialOf(definition, images, warn), { name });
  };
}

function readDefinitions(path: string, definitions: Map<string, Definition>): void {
  const bytes = readInput(path);
  let statements = new Map<string, Statement>();
  for (const statement of statementsOf(path, bytes)) {
    if (statement.keyword === 'newmtl') {
      statements = new Map();
      definitions.set(statement.text, { path, statements, isBlenders: isFromBlender(bytes) });
    } else {
      statements.set(statement.keyword, statement);
    }
  }
}

/** Colours are linear, as Blender writes them. The PBR statements (Pr, Pm, Pc and so on) win over the Phong ones. */
function materialOf(
  { path, statements, isBlenders }: Definition,
  images: Map<string, EncodedImage>,
  warn: WarningListener,
): MeshPhysicalMaterial {
  if (isBlenders) restateAsPbr(path, statements);
  const numbers = (keyword: string): number[] | undefined => {
    const statement = statements.get(keyword);
    return statement && numbersOf(path, statement, 1);
  };
  const number = (keyword: string): number | undefined => numbers(keyword)?.[0];
  const color = (keyword: string, fallback: number): Color => {
    const [r, g = r, b = r] = numbers(keyword) ?? [fallback];
    return new Color(r, g, b);
  };
  const texture = (keyword: string, settings: Partial<Texture> = {}): Texture | null => {
    const statement = statements.get(keyword);
    return statement?.text ? Object.assign(textureOf(path, statement.text, images), settings) : null;
  };

  const model = number('illum') ?? 2;
  const opacity = number('d') ?? 1 - (number('tr') ?? 0);
  const ior = number('ni') ?? 1;
  const specular = color('ks', 0);
  const isShiny = model >= 2 && specular.r + specular.g + specular.b > 0;
  const isGlass = GLASS_MODELS.includes(model) && ior > 1 && (opacity < 1 || model === 6 || model === 7);
  const isMirror = MIRROR_MODELS.includes(model) && isShiny && !statements.has('pm');
  const srgb = { colorSpace: SRGBColorSpace };
  const [map, emissiveMap] = [texture('map_kd', srgb), texture('map_ke', srgb)];
  const [roughnessMap, metalnessMap, alphaMap] = [texture('map_pr'), texture('map_pm'), texture('map_d')];
  // A picture that is both the colour map and the opacity map keeps its opacity in its alpha channel.
  const hasOwnAlphaMap = alphaMap?.image !== map?.image;
  const bumpMap = texture('map_bump') ?? texture('bump');
  for (const keyword of UNDRAWN_MAPS)
    if (statements.has(keyword)) warn(`${path}: ${keyword} is not supported, and is ignored`);

  const diffuse = color('kd', 0.6);
  return new MeshPhysicalMaterial({
    side: DoubleSide,
    // Exporters leave Kd black or grey beside a map, which replaces it.
    color: map
      ? new Color(1, 1, 1)
      : isGlass
        ? color('tf', 1)
        : isMirror && diffuse.r + diffuse.g + diffuse.b < 0.1
          ? specular
          : diffuse,
    map,
    emissive: emissiveMap && color('ke', 0).getHex() === 0 ? new Color(1, 1, 1) : color('ke', 0),
    emissiveMap,
    roughness: roughnessMap
      ? 1
      : (number('pr') ?? roughnessOfShininess(number('ns') ?? (isGlass || isMirror ? 1e6 : 10))),
    roughnessMap,
    metalness: metalnessMap || isMirror ? 1 : (number('pm') ?? 0),
    metalnessMap,
    specularIntensity: isShiny || isGlass || statements.has('pr') ? 1 : 0,
    specularColorMap: texture('map_ks', srgb),
    clearcoat: number('pc') ?? 0,
    clearcoatRoughness: number('pcr') ?? 0,
    normalMap: texture('norm'),
    bumpMap,
    bumpScale: bumpMap?.userData.bumpScale ?? 1,
    ...(isGlass ? { transmission: 1, thickness: 1, ior } : { opacity, transparent: opacity < 1 || alphaMap !== null }),
    alphaMap: hasOwnAlphaMap ? alphaMap : null,
  });
}

function textureOf(path: string, text: string, images: Map<string, EncodedImage>): Texture {
  const options = new Map<string, string[]>();
  let name = text;
  for (let option = MAP_OPTION.exec(name); option; option = MAP_OPTION.exec(name)) {
    options.set(option[1].toLowerCase(), option[2].trim().split(/\s+/));
    name = name.slice(option[0].length);
  }
  name = name.replace(/^"(.*)"$/, '$1');
  const texture = new Texture(
    memo(images, `${path}\n${name}`, () => new EncodedImage(name, () => readReference(path, name))),
  );
  const [[scaleU = 1, scaleV = 1], [offsetU = 0, offsetV = 0]] = ['s', 'o'].map((key) =>
    (options.get(key) ?? []).map(Number),
  );
  texture.repeat.set(scaleU, scaleV);
  texture.offset.set(offsetU, offsetV);
  texture.userData.bumpScale = options.get('bm')?.map(Number)[0];
  const wrap = options.get('clamp')?.[0].toLowerCase() === 'on' ? ClampToEdgeWrapping : RepeatWrapping;
  return Object.assign(texture, { wrapS: wrap, wrapT: wrap });
}
