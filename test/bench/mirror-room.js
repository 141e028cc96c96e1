// Paging's worst case: a closed room whose walls are finely rippled mirrors, so that every bounce lands somewhere new.
import { DoubleSide, Group, Mesh, MeshStandardMaterial, PerspectiveCamera, PlaneGeometry, PointLight } from 'three';

/** Six walls of this many cells across have 12 million triangles. */
const CELLS = 1000;
const material = new MeshStandardMaterial({ color: 0xf0f0f0, metalness: 1, roughness: 0.1, side: DoubleSide });

/** @type {(number: number) => Mesh} */
function wall(number) {
  // They overlap at the edges, so that no ray gets out.
  const geometry = new PlaneGeometry(2.1, 2.1, CELLS, CELLS);
  const { position } = geometry.attributes;
  for (let i = 0; i < position.count; i++)
    position.setZ(i, 0.004 * Math.sin(50 * position.getX(i) + number) * Math.sin(60 * position.getY(i)) - 1);
  geometry.computeVertexNormals();
  const mesh = new Mesh(geometry, material);
  if (number < 4) mesh.rotateY((number * Math.PI) / 2);
  else mesh.rotateX(number === 4 ? Math.PI / 2 : -Math.PI / 2);
  return mesh;
}

const camera = new PerspectiveCamera(60);
camera.position.set(0.3, 0.2, 0.8);
const light = new PointLight(0xffffff, 1);
light.position.set(-0.3, 0.6, 0);

export default new Group().add(camera, light, ...[0, 1, 2, 3, 4, 5].map(wall));
