import { AXES_BYTES, CELL_BYTES, type Cell, noCell } from '../../kernel/guide/cell';
import { LANES } from '../../kernel/guide/lobes';
import { background, emitterPdf, type LightSample, sampleLight, skyPdf, skyRadiance } from '../../kernel/light';
import {
  BSDF_BYTES,
  type Bsdf,
  emission,
  evaluateBsdf,
  materialAt,
  opacity,
  prepareBsdf,
  type Surface,
  sampleBsdf,
  shadowTransmittance,
} from '../../kernel/material';
import { atan2x4, exp4, log4, sinTurns4 } from '../../kernel/math/functions';
import { splat, vec3, withW } from '../../kernel/math/vector';
import { bindScratch, reserve, reserveBytes } from '../../kernel/memory';
import { bindPathState, PATH_STATE_BYTES, state } from '../../kernel/render/state';

// The shading half of the kernel, with numbers for arguments. Vectors come back through `results`.

export { bindLights } from '../../kernel/light';
export { bindMaterials } from '../../kernel/material';

let results: usize = 0;
let surface = changetype<Surface>(0);
let bsdf = changetype<Bsdf>(0);
let light = changetype<LightSample>(0);
let cell = noCell();
/** The cell, while its factors guide the choice of lights. */
let chooser = noCell();
let axes: usize = 0;

/** Gives the address of the results. */
export function start(scratch: usize, bytes: usize): usize {
  bindScratch(scratch, bytes);
  bindPathState(reserveBytes(PATH_STATE_BYTES));
  results = reserveBytes(64);
  surface = reserve<Surface>();
  bsdf = changetype<Bsdf>(reserveBytes(BSDF_BYTES));
  light = reserve<LightSample>();
  cell = changetype<Cell>(reserveBytes(CELL_BYTES));
  axes = reserveBytes(AXES_BYTES);
  return results;
}

function give(index: u32, vector: v128, w: f32): void {
  v128.store(results + index * 16, withW(vector, w));
}

export function functions(x: f32, y: f32): void {
  v128.store(results, sinTurns4(splat(x)));
  v128.store(results + 4, atan2x4(splat(y), splat(x)));
  v128.store(results + 8, exp4(splat(x)));
  v128.store(results + 12, log4(splat(Mathf.abs(x))));
}

/** The geometric normal is +z. */
export function setNormal(x: f32, y: f32, z: f32): void {
  surface.geometricNormal = vec3(0, 0, 1);
  surface.normal = vec3(x, y, z);
}

export function setTangents(tx: f32, ty: f32, tz: f32, bx: f32, by: f32, bz: f32, own: bool): void {
  surface.tangent = vec3(tx, ty, tz);
  surface.bitangent = vec3(bx, by, bz);
  surface.hasOwnTangents = own;
}

export function setUvs(u0: f32, v0: f32, u1: f32, v1: f32, u2: f32, v2: f32, u3: f32, v3: f32): void {
  surface.uv01 = f32x4(u0, v0, u1, v1);
  surface.uv23 = f32x4(u2, v2, u3, v3);
}

export function setColor(r: f32, g: f32, b: f32, a: f32): void {
  surface.color = f32x4(r, g, b, a);
}

export function startPath(hue: f32): void {
  state.interior.reset(hue);
}

export function flags(material: u32): u32 {
  return materialAt(material).flags;
}

export function prepare(material: u32, x: f32, y: f32, z: f32): void {
  prepareBsdf(bsdf, materialAt(material), surface, vec3(x, y, z), true);
  give(0, bsdf.albedo, 0);
  give(1, bsdf.normal, 0);
  give(2, bsdf.receivingNormal, 0);
}

export function evaluate(x: f32, y: f32, z: f32): void {
  const value = evaluateBsdf(bsdf, vec3(x, y, z));
  give(0, value, bsdf.pdf);
}

export function sample(uLobe: f32, u: f32, v: f32): bool {
  const found = sampleBsdf(bsdf, uLobe, u, v);
  give(0, bsdf.direction, bsdf.pdf);
  give(1, bsdf.weight, <f32>bsdf.event);
  return found;
}

export function transmittance(distance: f32): void {
  give(0, state.interior.transmittance(distance), 0);
}

export function opacityOf(material: u32): f32 {
  return opacity(materialAt(material), surface);
}

export function seeThrough(material: u32, x: f32, y: f32, z: f32): void {
  give(0, shadowTransmittance(materialAt(material), surface, vec3(x, y, z)), 0);
}

export function emit(material: u32, x: f32, y: f32, z: f32): void {
  give(0, emission(materialAt(material), surface, vec3(x, y, z)), 0);
}

/** The surface's position and normal stand for the point being lit. */
export function setReceiver(x: f32, y: f32, z: f32, nx: f32, ny: f32, nz: f32): void {
  chooser = noCell();
  surface.position = vec3(x, y, z);
  surface.normal = vec3(nx, ny, nz);
}

export function sampleLights(uPick: f32, u: f32, v: f32): bool {
  const found = sampleLight(light, surface.position, surface.normal, chooser, uPick, u, v);
  give(0, light.direction, light.pdf);
  give(1, light.radiance, light.distance);
  give(2, splat(0), light.hittable ? 1 : 0);
  return found;
}

export function emitterDensity(emitter: i32, x: f32, y: f32, z: f32): f32 {
  return emitterPdf(emitter, surface.position, surface.normal, chooser, vec3(x, y, z));
}

export function sky(x: f32, y: f32, z: f32): void {
  give(0, skyRadiance(vec3(x, y, z)), skyPdf(vec3(x, y, z), surface.position, surface.normal, chooser));
  give(1, background().radiance(vec3(x, y, z)), 0);
}

/** Until the next `setReceiver`, these factors weigh the groups of lights, and the lights in each. */
export function guideLights(a: f32, b: f32, c: f32, d: f32): void {
  chooser = cell;
  cell.groupFactors = cell.listFactors = cell.treeFactors = f32x4(a, b, c, d);
}

export function aimLobe(lobe: u32, x: f32, y: f32, z: f32): void {
  cell.lobes(lobe / LANES).set(lobe % LANES, vec3(x, y, z));
  cell.aim(axes, surface.position);
}

/** `values` holds four chances, their running sums, and four sharpnesses. */
export function shapeLobes(group: u32, values: usize): void {
  cell.lobes(group).shape(v128.load(values), v128.load(values, 32));
  cell.lobes(group).chanceSums = v128.load(values, 16);
}

export function sampleLobes(uLobe: f32, u: f32, v: f32): void {
  give(0, cell.sample(axes, uLobe, u, v), 0);
}

export function lobesDensity(x: f32, y: f32, z: f32): f32 {
  return cell.density(axes, vec3(x, y, z));
}
