import { reportOnHost } from '@rayfabric/farm/launch';
import { loadDenoiser } from '@rayfabric/film';
import { render } from '@rayfabric/library/three';
import type { TransportOptions } from '@rayfabric/transport';
import { Color, Mesh, MeshLambertMaterial, PlaneGeometry } from 'three';
import { type Finding, rdmaFindings } from './finding.js';
import { gpuFindings } from './gpus.js';

export async function checkMachine(transport: TransportOptions): Promise<Finding[]> {
  return [
    { ...(await attempt('kernel', checkKernel())), needed: true },
    ...rdmaFindings(await reportOnHost(transport)),
    await attempt(
      'denoiser',
      loadDenoiser().then(() => 'Open Image Denoise loads'),
    ),
    ...(await gpuFindings()),
  ];
}

function attempt(check: string, examination: Promise<string>): Promise<Finding> {
  return examination.then(
    (detail) => ({ check, ok: true, detail }),
    (error: Error) => ({ check, ok: false, detail: error.message }),
  );
}

/** A convex Lambert surface under a uniform sky of 1 has exactly its own albedo as radiance. */
async function checkKernel(): Promise<string> {
  const albedo = 0.5;
  const wall = new Mesh(
    new PlaneGeometry(10, 10),
    new MeshLambertMaterial({ color: new Color(albedo, albedo, albedo) }),
  );
  const view = { lookFrom: [0, 0, 1], lookAt: [0, 0, 0], env: [1, 1, 1] } as const;
  const [red] = (await render(wall, undefined, { ...view, width: 1, height: 1, spp: 1024, threads: 1 })).toFloats();
  if (!(Math.abs(red / albedo - 1) < 0.02))
    throw new Error(`a test render gave ${red} where ${albedo} is right; reinstall rayfabric`);
  return `WebAssembly SIMD and threads give the right answer on Node ${process.versions.node}`;
}
