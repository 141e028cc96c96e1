import {
  BufferGeometryLoader,
  type Camera,
  type DataTexture,
  getConsoleFunction,
  type Object3D,
  ObjectLoader,
  setConsoleFunction,
  Texture,
} from 'three';
import { textOf } from '../bytes.js';
import { malformed, messageOf, parsing, SceneError } from '../errors.js';
import { camerasIn } from '../flatten/objects.js';
import type { EncodedImage } from '../image/encoded-image.js';
import type { SceneSource } from '../options.js';
import { plainMesh } from './polygons.js';
import type { SceneFile, SceneReader } from './scene-file.js';

/** What `Object3D.toJSON()` gives. */
interface ObjectJson {
  object?: object;
  geometries?: { type: string }[];
}

/** That, a geometry's JSON, a glTF document, or a project of three's editor. */
interface AnyJson extends ObjectJson {
  asset?: unknown;
  metadata?: { type?: string };
  scene?: ObjectJson;
  camera?: ObjectJson;
  scripts?: Record<string, unknown[]>;
}

interface ImageJson {
  uuid: string;
  url: unknown;
}

type Sources = ReturnType<ObjectLoader['parseImages']>;

export const read: SceneReader = async (file) => {
  const { path, bytes } = file;
  const json: AnyJson | null = await parsing(path, 'JSON', () => JSON.parse(textOf(bytes)));
  if (json?.asset) return (await import('./gltf/read-gltf.js')).read(file);
  return parsing(path, 'the JSON of a three.js scene', () => {
    if (json?.object) return { scene: parseObject(file, json) };
    if (json?.scene?.object) return parseEditorProject(file, json.scene, json);
    if (json?.metadata?.type === 'BufferGeometry') return { scene: plainMesh(new BufferGeometryLoader().parse(json)) };
    const remedy = "Give glTF, the result of scene.toJSON(), or a scene or project from three's editor";
    throw new SceneError('unknown-format', `${path} is JSON that holds no scene. ${remedy}.`);
  });
};

function parseEditorProject(file: SceneFile, sceneJson: ObjectJson, { camera, scripts = {} }: AnyJson): SceneSource {
  const scene = parseObject(file, sceneJson);
  if (Object.values(scripts).flat().length > 0) file.warn(`${file.path}: the editor's scripts are not run`);
  return { scene, cameras: [...(camera?.object ? [parseObject(file, camera) as Camera] : []), ...camerasIn(scene)] };
}

function parseObject(file: SceneFile, json: ObjectJson): Object3D {
  const complaints: string[] = [];
  const previous = getConsoleFunction();
  // ObjectLoader tells only the console of what it cannot make.
  setConsoleFunction((_level, ...words) => complaints.push(messageOf(words.join(' '))));
  try {
    const object = new FileObjectLoader(file).parse(json);
    for (const complaint of complaints) file.warn(`${file.path}: ${complaint}`);
    return object;
  } catch (error) {
    const type = /Unknown geometry type "(.*?)"/.exec(complaints.join())?.[1];
    if (!type) throw complaints.length > 0 ? malformed(file.path, complaints[0]) : error;
    const remedy = 'Save it as new BufferGeometry().copy(geometry), or build the scene in a module';
    throw new SceneError(
      'unknown-format',
      `${file.path} has a ${type}, which is not a part of three's core. ${remedy}.`,
    );
  } finally {
    setConsoleFunction(previous);
  }
}

/** An ObjectLoader whose images are files and data URIs, where three's are elements of a page. */
class FileObjectLoader extends ObjectLoader {
  constructor(private readonly file: SceneFile) {
    super();
  }

  override parseImages(json: unknown): Sources {
    const { path, inputs } = this.file;
    const imageOf = (url: unknown, name: string): EncodedImage | DataTexture['image'] =>
      typeof url === 'string'
        ? inputs.image(path, url, name)
        : (super.parseImages([{ uuid: name, url }], () => {})[name].data as DataTexture['image']);
    const sources = ((json ?? []) as ImageJson[]).map(({ uuid, url }) => {
      const image = Array.isArray(url) ? url.map((face) => imageOf(face, uuid)) : imageOf(url, uuid);
      return [uuid, new Texture(image).source];
    });
    return Object.fromEntries(sources);
  }
}
