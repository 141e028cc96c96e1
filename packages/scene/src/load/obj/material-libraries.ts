import { basename, extname } from 'node:path';
import type { MeshPhysicalMaterial } from 'three';
import { isPastLimit, messageOf, SceneError } from '../../errors.js';
import { LIMITS } from '../../limits.js';
import type { FilePath } from '../input-files.js';
import { isFile } from '../locate.js';
import type { SceneFile } from '../scene-file.js';
import { bytesOf, readable } from '../statements.js';
import { MtlMaps } from './mtl-maps.js';
import { materialOf } from './mtl-material.js';
import { type MtlDefinition, readMtl } from './read-mtl.js';

/** The MTL files of one OBJ. Names and `mtllib` lines are statements' text, one character for each byte. */
export class MaterialLibraries {
  private readonly definitions = new Map<string, MtlDefinition>();
  private readonly maps: MtlMaps;
  private isComplete = true;

  /** `usedNames` has '' for faces that come before any `usemtl`. */
  constructor(
    private readonly file: SceneFile,
    lines: readonly string[],
    private readonly usedNames: readonly string[],
  ) {
    this.maps = new MtlMaps(file.inputs);
    const failures = [...new Set(lines)]
      .flatMap((line) => this.namesIn(line))
      .flatMap((name) => this.read(bytesOf(name)) ?? []);
    // Renaming a model and its library leaves the old name inside the model.
    const ownName = `${basename(file.path, extname(file.path))}.mtl`;
    const isWanting = usedNames.some((name) => !this.definitions.has(name) && (name || this.definitions.size === 0));
    const needsOwn = isWanting && (failures.length > 0 || (lines.length === 0 && usedNames.some(Boolean)));
    const hasOwn = needsOwn && this.find(ownName) !== undefined && this.read(ownName) === undefined;
    for (const failure of failures) {
      file.warn(
        hasOwn ? `${ownName} is read in place of a library: ${failure}` : `a material library is left out: ${failure}`,
      );
    }
    this.isComplete = hasOwn || failures.length === 0;
    // Images count as inputs even if no face uses them.
    for (const definition of this.definitions.values()) this.maps.addAll(definition);
  }

  /** Undefined if there is none of that name. */
  material(name: string): MeshPhysicalMaterial | undefined {
    const { definitions, usedNames, file } = this;
    const namesNone = !usedNames.some(Boolean);
    // Scanners write one material, and leave it to the reader to apply.
    const definition =
      definitions.get(name) ?? (namesNone && definitions.size === 1 ? [...definitions.values()][0] : undefined);
    if (definition) return Object.assign(materialOf(definition, this.maps, file.warn), { name: readable(name) });
    if (name && this.isComplete)
      file.warn(`${file.path}: material "${readable(name)}" is not defined, and is drawn grey`);
    if (namesNone && definitions.size > 1) {
      file.warn(
        `${file.path} has no "usemtl" line to choose among its ${definitions.size} materials, and is drawn grey`,
      );
    }
    return undefined;
  }

  /** A line is either one name with spaces in it or several names. */
  private namesIn(line: string): string[] {
    if (line.startsWith('"')) return line.match(/"[^"]*"|[^ \t]+/g)?.map((name) => name.replaceAll('"', '')) ?? [];
    return this.find(bytesOf(line)) === undefined ? line.split(/(?<=\.mtl)[ \t]+/i) : [line];
  }

  private find(name: string | Buffer): FilePath | undefined {
    try {
      const path = this.file.inputs.locate(this.file.path, name);
      return isFile(path) ? path : undefined;
    } catch (error) {
      if (error instanceof SceneError) return undefined;
      throw error;
    }
  }

  /** Gives the reason if the library cannot be read. */
  private read(name: string | Buffer): string | undefined {
    const { inputs, warn } = this.file;
    try {
      const path = inputs.locate(this.file.path, name);
      for (const [key, definition] of readMtl(String(path), inputs.read(path, LIMITS.textFileBytes), warn)) {
        this.definitions.set(key, definition);
      }
      return undefined;
    } catch (error) {
      if (!(error instanceof SceneError) || isPastLimit(error)) throw error;
      return messageOf(error);
    }
  }
}
