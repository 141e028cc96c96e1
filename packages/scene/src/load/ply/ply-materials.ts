import { type BufferGeometry, type MeshStandardMaterial, SRGBColorSpace, Texture } from 'three';
import { plainMaterial } from '../polygons.js';
import type { SceneFile } from '../scene-file.js';
import { bytesOf } from '../statements.js';
import type { PlyFile } from './ply-file.js';

/** A material for each of the faces' texture numbers, or only one if the mesh cannot show textures. */
export function materialsOf(
  { path, inputs }: SceneFile,
  { comments }: PlyFile,
  geometry: BufferGeometry,
  textureNumbers: readonly number[],
): MeshStandardMaterial[] {
  const names = comments.flatMap((comment) => /^TextureFile[ \t]+"?(.+?)"?$/is.exec(comment)?.[1] ?? []);
  const images = names.map((name) => inputs.image(path, bytesOf(name)));
  if (images.length === 0 || !geometry.hasAttribute('uv')) return [plainMaterial(geometry.hasAttribute('color'))];

  return textureNumbers.map((number) => {
    const material = plainMaterial(geometry.hasAttribute('color'));
    if (!images[number]) return material;
    const map = new Texture(images[number]);
    if (!images[number].isFloat) map.colorSpace = SRGBColorSpace;
    material.setValues({ map, color: 'white', vertexColors: false });
    return material;
  });
}
